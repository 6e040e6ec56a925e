//! The CF conventions for storing values as small integers, and for marking some as missing.

use std::ops::Range;

use common::{ReadResult, bail};

use crate::array::{ArrayReader, Attribute, Scalar};

pub struct Decoding {
    scale: f64,
    offset: f64,
    /// The stored values that mean "missing".
    missing: Vec<f64>,
    /// The integers that are meant, where `_Unsigned` says that they are not the stored type's.
    range: Option<Range<f64>>,
}

impl Decoding {
    /// Nothing if the values are meant as they are stored.
    pub fn of(array: &dyn ArrayReader, scalar: Scalar) -> ReadResult<Option<Self>> {
        let number = |name: &str| match array.attribute(name) {
            Some(Attribute::Numbers(numbers)) if numbers.len() == 1 => Ok(Some(numbers[0])),
            Some(_) => bail!("its `{name}` is not one number"),
            None => Ok(None),
        };
        let (scale, offset) = (number("scale_factor")?, number("add_offset")?);
        let mut missing = vec![];
        for name in ["_FillValue", "missing_value"] {
            if let Some(Attribute::Numbers(markers)) = array.attribute(name) {
                missing.extend(markers.into_iter().filter(|marker| !marker.is_nan()));
            }
        }
        if matches!(scalar, Scalar::Float(..=4)) {
            // The marker may be a double where the values are singles.
            missing.iter_mut().for_each(|marker| *marker = f64::from(*marker as f32));
        }
        let count = 2.0_f64.powi(8 * scalar.width() as i32);
        let unsigned_is = |word| matches!(array.attribute("_Unsigned"), Some(Attribute::Text(text)) if text.eq_ignore_ascii_case(word));
        let range = match scalar {
            Scalar::Signed(_) if unsigned_is("true") => Some(0.0..count),
            Scalar::Unsigned(_) if unsigned_is("false") => Some(-count / 2.0..count / 2.0),
            _ => None,
        };
        let is_plain = scale.or(offset).is_none() && missing.is_empty() && range.is_none();
        let (scale, offset) = (scale.unwrap_or(1.0), offset.unwrap_or(0.0));
        Ok((!is_plain).then_some(Self { scale, offset, missing, range }))
    }

    /// How far apart neighbouring integers decode. Nothing if values are not rescaled.
    pub fn step(&self) -> Option<f64> {
        (self.scale != 1.0 || self.offset != 0.0).then_some(self.scale.abs())
    }

    #[inline]
    pub fn decode(&self, stored: f64) -> f64 {
        let meant = match &self.range {
            Some(range) if stored < range.start => stored + (range.end - range.start),
            Some(range) if stored >= range.end => stored - (range.end - range.start),
            _ => stored,
        };
        match self.missing.iter().any(|&marker| marker == stored || marker == meant) {
            true => f64::NAN,
            false => meant * self.scale + self.offset,
        }
    }
}
