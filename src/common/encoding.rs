//! How a stored number comes to stand for a value in the schema's unit.

use half::f16;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Encoding {
    pub stored: StoredType,
    /// From the stored number to the file's unit.
    pub packing: Linear,
    /// From the file's unit to the schema's.
    pub conversion: Linear,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StoredType {
    Half,
    Single,
    #[default]
    Double,
    Integer,
}

/// x × times / over + plus. Dividing by 100 rounds once, where multiplying by 0.01 rounds twice.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Linear {
    pub times: f64,
    pub over: f64,
    pub plus: f64,
}

impl Default for Linear {
    fn default() -> Self {
        Self { times: 1.0, over: 1.0, plus: 0.0 }
    }
}

impl Linear {
    pub fn is_identity(&self) -> bool {
        *self == Self::default()
    }

    #[inline]
    pub fn apply(&self, x: f64) -> f64 {
        x * self.times / self.over + self.plus
    }

    fn invert(&self, y: f64) -> f64 {
        (y - self.plus) * self.over / self.times
    }

    pub fn slope(&self) -> f64 {
        (self.times / self.over).abs()
    }
}

impl Encoding {
    pub fn of(stored: StoredType) -> Self {
        Self { stored, ..Self::default() }
    }

    /// What would be read if this constant had been stored. A stored 0.1 is then neither above nor
    /// below the 0.1 of a claim, whatever its type.
    pub fn as_read(&self, constant: f64) -> f64 {
        let mut meant = self.conversion.invert(constant);
        if !self.conversion.is_identity() {
            // In the file's unit too, it was a short decimal.
            meant = format!("{meant:.14e}").parse().unwrap_or(meant);
        }
        let exact = self.packing.invert(meant);
        let stored = match self.stored {
            StoredType::Half => f16::from_f64(exact).into(),
            StoredType::Single => f64::from(exact as f32),
            StoredType::Double => exact,
            StoredType::Integer if (exact.round() - exact).abs() <= self.doubt(exact) => {
                exact.round()
            }
            StoredType::Integer => return constant,
        };
        let read = self.conversion.apply(self.packing.apply(stored));
        if read.is_finite() { read } else { constant }
    }

    /// How far the rounding of the packing's own two numbers moves this integer.
    fn doubt(&self, integer: f64) -> f64 {
        let Linear { times, plus, .. } = self.packing;
        let is_single = |number: f64| f64::from(number as f32) == number;
        let are_single = !self.packing.is_identity() && is_single(times) && is_single(plus);
        let precision = if are_single { f32::EPSILON.into() } else { 4.0 * f64::EPSILON };
        precision * (integer.abs() + (plus / times).abs())
    }

    /// How far storing may have moved a value of this size, with a few roundings before it.
    pub fn rounding(&self, value: f64) -> f64 {
        let size = (value - self.conversion.plus).abs();
        match self.stored {
            StoredType::Half => f64::from(f16::EPSILON) * size,
            StoredType::Single => 4.0 * f64::from(f32::EPSILON) * size,
            StoredType::Integer if !self.packing.is_identity() => {
                self.packing.slope() * self.conversion.slope() / 2.0
            }
            _ => 4.0 * f64::EPSILON * size,
        }
    }
}
