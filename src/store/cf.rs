//! The CF conventions for storing values as small integers, and for marking some as missing.

use std::ops::{Range, RangeInclusive};

use common::{Encoding, Linear, ReadResult, StoredType, bail, ensure};
use half::f16;
use itertools::Itertools;

use crate::array::{Attribute, Precision, Scalar};

/// This many values stay in the nearest cache of the processor.
const TILE: usize = 2048;

type Attributes<'a> = &'a dyn Fn(&str) -> Option<Attribute>;

pub struct Decoding {
    pub encoding: Encoding,
    /// The stored values outside this are missing.
    pub valid: Option<RangeInclusive<f64>>,
    /// The stored values that mean "missing".
    missing: Vec<f64>,
    /// The integers that are meant, where `_Unsigned` says that they are not the stored type's.
    integers: Option<Range<f64>>,
}

impl Decoding {
    pub fn of(attribute: Attributes, scalar: Scalar) -> ReadResult<Self> {
        let exactly = |name: &str, count: usize, what: &str| match numbers(attribute, name) {
            Some(numbers) if numbers.len() != count => bail!("its `{name}` is not {what}"),
            numbers => Ok(numbers),
        };
        let number = |name: &str| exactly(name, 1, "one number").map(|all| all.map(|all| all[0]));
        let packing = Linear {
            times: number("scale_factor")?.unwrap_or(1.0),
            plus: number("add_offset")?.unwrap_or(0.0),
            ..Linear::default()
        };
        let stored = match scalar {
            Scalar::Float(2) => StoredType::Half,
            Scalar::Float(4) => StoredType::Single,
            Scalar::Float(_) => StoredType::Double,
            _ => StoredType::Integer,
        };
        let count = 2.0_f64.powi(8 * scalar.width() as i32);
        let unsigned_is = |word| matches!(attribute("_Unsigned"), Some(Attribute::Text(text)) if text.eq_ignore_ascii_case(word));
        let integers = match scalar {
            Scalar::Signed(_) if unsigned_is("true") => Some(0.0..count),
            Scalar::Unsigned(_) if unsigned_is("false") => Some(-count / 2.0..count / 2.0),
            _ => None,
        };
        let encoding = Encoding { packing, ..Encoding::of(stored) };
        let decoding = Self { encoding, valid: None, missing: vec![], integers };

        // An attribute may be a double where the values are narrower.
        let as_stored = |number: f64| match stored {
            StoredType::Half => f16::from_f64(number).into(),
            StoredType::Single => f64::from(number as f32),
            _ if number.is_finite() => decoding.meant(number),
            _ => number,
        };
        let markers =
            ["_FillValue", "missing_value"].iter().flat_map(|name| numbers(attribute, name));
        let missing = markers.flatten().filter(|marker| !marker.is_nan()).map(as_stored).collect();
        let ends = match exactly("valid_range", 2, "two numbers")? {
            Some(ends) => [Some(ends[0]), Some(ends[1])],
            None => [number("valid_min")?, number("valid_max")?],
        };
        let [least, most] = ends.map(|end| end.filter(|end| !end.is_nan()).map(as_stored));
        let valid = least.unwrap_or(f64::NEG_INFINITY)..=most.unwrap_or(f64::INFINITY);
        Ok(Self { valid: least.or(most).map(|_| valid), missing, ..decoding })
    }

    #[inline]
    fn meant(&self, stored: f64) -> f64 {
        match &self.integers {
            Some(range) if stored < range.start => stored + (range.end - range.start),
            Some(range) if stored >= range.end => stored - (range.end - range.start),
            _ => stored,
        }
    }

    #[inline]
    fn is_valid(&self, meant: f64) -> bool {
        self.valid.as_ref().is_none_or(|valid| valid.contains(&meant))
    }

    /// Each step is a loop of its own, which the compiler can give vector instructions.
    pub fn decode<T: Precision>(&self, values: &mut [T]) {
        let Encoding { packing, conversion, .. } = self.encoding;
        let unless = |is_missing, value| if is_missing { f64::NAN } else { value };
        for tile in values.chunks_mut(TILE) {
            if self.integers.is_some() {
                update(tile, |stored| self.meant(stored));
            }
            for &marker in &self.missing {
                update(tile, |meant| unless(meant == marker, meant));
            }
            if let Some(valid) = self.valid.clone() {
                update(tile, |meant| unless(!valid.contains(&meant), meant));
            }
            for linear in [packing, conversion].into_iter().filter(|it| !it.is_identity()) {
                match linear.over {
                    // The division would change nothing, and take most of the time.
                    1.0 => update(tile, |value| Linear { over: 1.0, ..linear }.apply(value)),
                    _ => update(tile, |value| linear.apply(value)),
                }
            }
        }
    }

    /// Refuses a valid range that excludes most of these stored values, as one in the wrong unit does.
    /// One code for land or for cloud may well cover most of a map, so it is left out of the count.
    pub fn check_range(&self, owner: &str, stored: &[f64]) -> ReadResult<()> {
        let Some(range) = &self.valid else { return Ok(()) };
        let values = stored.iter().map(|&value| self.meant(value));
        let values = values.filter(|value| !value.is_nan() && !self.missing.contains(value));
        let (valid, excluded): (Vec<_>, Vec<_>) = values.partition(|&value| self.is_valid(value));
        let repeats = excluded.iter().counts_by(|value| value.to_bits()).into_values().max();
        let of_code = repeats.filter(|&repeats| repeats > 1 && !valid.is_empty()).unwrap_or(0);
        ensure!(
            excluded.len() - of_code <= valid.len(),
            "the `valid_range`, `valid_min` or `valid_max` of `{owner}` allows {} to {}, which \
             excludes most of its stored values; correct the attribute, or remove it",
            range.start(),
            range.end()
        );
        Ok(())
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn update<T: Precision>(values: &mut [T], new: impl Fn(f64) -> f64) {
    values.iter_mut().for_each(|value| *value = T::of(new((*value).into())));
}

/// What netCDF writes for a masked value where there is no `_FillValue`. Bytes have none.
pub fn default_fill(scalar: Scalar) -> Option<f64> {
    Some(match scalar {
        Scalar::Float(4 | 8) => 9.969_209_968_386_869e36,
        Scalar::Signed(2) => -32_767.0,
        Scalar::Signed(4) => -2_147_483_647.0,
        Scalar::Signed(8) => -9_223_372_036_854_775_806.0,
        Scalar::Unsigned(2) => 65_535.0,
        Scalar::Unsigned(4) => 4_294_967_295.0,
        Scalar::Unsigned(8) => 18_446_744_073_709_551_614.0,
        _ => return None,
    })
}

/// Decodes and converts values that a program holds as they were stored.
pub fn decode(
    owner: &str,
    values: &mut [f64],
    scalar: Scalar,
    attributes: Attributes,
    conversion: Linear,
) -> ReadResult<Encoding> {
    let mut decoding = Decoding::of(attributes, scalar)?;
    decoding.encoding.conversion = conversion;
    decoding.check_range(owner, values)?;
    decoding.decode(values);
    Ok(decoding.encoding)
}

/// An attribute's numbers, which some programs write as text.
fn numbers(attribute: Attributes, name: &str) -> Option<Vec<f64>> {
    Some(match attribute(name)? {
        Attribute::Numbers(numbers) => numbers,
        Attribute::Text(text) => {
            let words = text.split([',', ' ', '[', ']']).filter(|word| !word.is_empty());
            words.flat_map(|word| word.trim_end_matches(['f', 's', 'b']).parse()).collect()
        }
        Attribute::Other => vec![],
    })
}
