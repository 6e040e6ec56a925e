//! The CF conventions for storing values as small integers, and for marking some as missing.

use std::ops::{Range, RangeInclusive};

use common::{Encoding, Linear, ReadResult, StoredType, bail, ensure};
use half::f16;
use itertools::Itertools;

use crate::array::{Attribute, Buffer, Scalar};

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

    pub fn decode(&self, mut values: Buffer) {
        let Encoding { packing, conversion, .. } = self.encoding;
        let is_scaled = !(packing.is_identity() && conversion.is_identity());
        if !is_scaled && self.missing.is_empty() && self.valid.is_none() && self.integers.is_none()
        {
            return;
        }
        values.update(|_, stored| match self.meant(stored) {
            meant if self.missing.contains(&meant) || !self.is_valid(meant) => f64::NAN,
            meant if is_scaled => conversion.apply(packing.apply(meant)),
            meant => meant,
        });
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
    decoding.decode(Buffer::Double(values));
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
