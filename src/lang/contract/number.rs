//! Constants, kept exact for as long as possible: 0.3 - 0.1 is 0.2, and 110 cm is 1.1 m.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive, Zero};

use super::{Binary, Unary, truth};

/// Fractions beyond this size are rounded, so that `9^9^9` cannot fill the memory.
const MOST_BITS: u64 = 8192;

#[derive(Clone, Debug)]
pub struct Number {
    /// Infinities, NaN and very long fractions have no exact form.
    exact: Option<BigRational>,
    value: f64,
}

impl Number {
    /// Reads a decimal such as `1.5e-3`, unless it is beyond the range of an f64.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.replace('_', "").to_lowercase();
        let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let exponent = exponent
            .parse::<i16>()
            .ok()
            .filter(|e| e.unsigned_abs() < 400 && mantissa.len() < 400)?;
        let digits: BigInt = format!("{whole}{fraction}").parse().ok()?;
        let scale =
            BigRational::from_integer(10.into()).pow(i32::from(exponent) - fraction.len() as i32);
        Some(Self::from(scale * &digits))
            .filter(|number| number.value.is_finite() && (number.value != 0.0 || digits.is_zero()))
    }

    pub fn value(&self) -> f64 {
        self.value
    }

    pub fn exact(&self) -> Option<&BigRational> {
        self.exact.as_ref()
    }

    pub fn whole(&self) -> Option<usize> {
        self.exact().filter(|exact| exact.is_integer())?.to_usize()
    }

    pub fn unary(&self, operator: Unary) -> Number {
        match (operator, self.exact()) {
            (Unary::Negate, Some(a)) => (-a).into(),
            (Unary::Abs, Some(a)) => a.abs().into(),
            _ => operator.apply(self.value).into(),
        }
    }

    pub fn binary(&self, operator: Binary, other: &Number) -> Number {
        let exact = self.exact().zip(other.exact()).and_then(|(a, b)| match operator {
            Binary::Add => Some((a + b).into()),
            Binary::Subtract => Some((a - b).into()),
            Binary::Multiply => Some((a * b).into()),
            Binary::Divide if !b.is_zero() => Some((a / b).into()),
            Binary::Power if b.is_integer() && !a.is_zero() => {
                b.to_i8().map(|exponent| a.pow(exponent.into()).into())
            }
            Binary::Less => Some(truth(a < b).into()),
            Binary::LessOrEqual => Some(truth(a <= b).into()),
            Binary::Equal => Some(truth(a == b).into()),
            Binary::NotEqual => Some(truth(a != b).into()),
            _ => None,
        });
        exact.unwrap_or_else(|| operator.apply(self.value, other.value).into())
    }
}

impl From<BigRational> for Number {
    fn from(exact: BigRational) -> Self {
        let value = exact.to_f64().unwrap_or(f64::NAN);
        let small = exact.numer().bits().max(exact.denom().bits()) <= MOST_BITS;
        if small && value.is_finite() { Self { exact: Some(exact), value } } else { value.into() }
    }
}

impl From<f64> for Number {
    fn from(value: f64) -> Self {
        Self { exact: BigRational::from_float(value), value }
    }
}

macro_rules! arithmetic {
    ($($trait:ident $method:ident $operator:ident),*) => {$(
        impl std::ops::$trait for &Number {
            type Output = Number;
            fn $method(self, other: Self) -> Number {
                self.binary(Binary::$operator, other)
            }
        }
    )*};
}
arithmetic!(Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide);

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self.exact(), other.exact()) {
            (Some(a), Some(b)) => a.partial_cmp(b),
            _ => self.value.partial_cmp(&other.value),
        }
    }
}
