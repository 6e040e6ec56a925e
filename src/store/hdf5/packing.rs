//! netCDF's conventions for storing values as small integers, and for marking some as missing.

use hdf5::plist::DatasetCreate;
use hdf5::plist::dataset_create::FillValue;

use super::attributes::Attributes;
use crate::Fault;
use crate::container::Scalar;

pub(super) struct Packing {
    pub scale: f64,
    offset: f64,
    /// As stored.
    missing: Vec<f64>,
    /// The integers that are meant, where `_Unsigned` says that they are not the stored type's.
    range: Option<std::ops::Range<f64>>,
}

impl Packing {
    /// Nothing if the values are as they are stored.
    pub fn of(
        attributes: &Attributes,
        properties: &DatasetCreate,
        scalar: Scalar,
    ) -> Result<Option<Self>, Fault> {
        let number = |name: &str| match attributes.numbers(name).as_deref() {
            Some(&[number]) => Ok(Some(number)),
            _ if attributes.has(name) => Err(format!("its `{name}` is not one number")),
            _ => Ok(None),
        };
        let (scale, offset) = (number("scale_factor")?, number("add_offset")?);
        let mut missing = attributes
            .numbers("_FillValue")
            .unwrap_or_else(|| default_fill(properties, scalar).into_iter().collect());
        missing.extend(attributes.numbers("missing_value").unwrap_or_default());
        missing.retain(|marker| !marker.is_nan());
        if matches!(scalar, Scalar::Float(..=4)) {
            // The marker may be a double where the values are singles.
            missing.iter_mut().for_each(|marker| *marker = f64::from(*marker as f32));
        }
        let count = 2.0_f64.powi(8 * scalar.width() as i32);
        let unsigned = attributes.text("_Unsigned").map(|text| text.to_lowercase());
        let range = match (scalar, unsigned.as_deref()) {
            (Scalar::Signed(_), Some("true")) => Some(0.0..count),
            (Scalar::Unsigned(_), Some("false")) => Some(-count / 2.0..count / 2.0),
            _ => None,
        };
        let is_plain = scale.or(offset).is_none() && missing.is_empty() && range.is_none();
        let (scale, offset) = (scale.unwrap_or(1.0), offset.unwrap_or(0.0));
        Ok((!is_plain).then_some(Self { scale, offset, missing, range }))
    }

    /// Whether values are only ever marked as missing, and otherwise stay as they are.
    pub fn keeps_values(&self) -> bool {
        self.scale == 1.0 && self.offset == 0.0
    }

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

/// With no `_FillValue`, netCDF puts a value of its own wherever one is masked or not written, and
/// records it as HDF5's fill value. By convention, bytes have none.
fn default_fill(properties: &DatasetCreate, scalar: Scalar) -> Option<f64> {
    let default = match scalar {
        Scalar::Float(4 | 8) => 9.969_209_968_386_869e36,
        Scalar::Signed(2) => -32_767.0,
        Scalar::Signed(4) => -2_147_483_647.0,
        Scalar::Signed(8) => -9_223_372_036_854_775_806.0,
        Scalar::Unsigned(2) => 65_535.0,
        Scalar::Unsigned(4) => 4_294_967_295.0,
        Scalar::Unsigned(8) => 18_446_744_073_709_551_614.0,
        _ => return None,
    };
    let is_set = properties.fill_value_defined() == FillValue::UserDefined;
    (is_set && properties.fill_value_as::<f64>() == Some(default)).then_some(default)
}
