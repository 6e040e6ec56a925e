//! What a group or an array says of itself, and what xarray takes that to mean.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use common::{ReadResult, bail, file_error};
use regex_lite::{Captures, Regex};
use serde_json::{Value, json};

use crate::array::Attribute;
use crate::item::{Item, ItemKind};

/// The files that hold metadata. All but the last make their folder a group or an array.
pub const DOCUMENTS: [&str; 4] = ["zarr.json", ".zarray", ".zgroup", ".zattrs"];

/// Zarr 2's attributes are joined to the rest, as Zarr 3 has them.
#[derive(Clone)]
pub(super) struct Metadata(pub Value);

impl Metadata {
    /// `read` gives the bytes of one of the [`DOCUMENTS`], if it is there.
    pub fn read(read: impl Fn(&str) -> ReadResult<Option<Vec<u8>>>) -> ReadResult<Option<Self>> {
        let document = |name: &str| read(name)?.map(|bytes| parse(name, &bytes)).transpose();
        let [newer, older @ .., attributes] = DOCUMENTS;
        if let Some(found) = document(newer)? {
            return Ok(Some(Self(found)));
        }
        let found = older.into_iter().find_map(|name| document(name).transpose()).transpose()?;
        let Some(mut found) = found else { return Ok(None) };
        found["attributes"] = document(attributes)?.unwrap_or(json!({}));
        Ok(Some(Self(found)))
    }

    /// Nothing if it is a group.
    pub fn shape(&self) -> ReadResult<Option<Vec<usize>>> {
        let shape = self.0.get("shape").map(|shape| serde_json::from_value(shape.clone()));
        shape.transpose().map_err(|_| file_error!("its shape is not a list of lengths"))
    }

    fn is_version_2(&self) -> bool {
        self.0["zarr_format"] == 2
    }

    /// Empty if it names none.
    pub fn dimensions(&self) -> Vec<String> {
        let names = self.0.get("dimension_names").filter(|names| !names.is_null());
        let names = names.unwrap_or(&self.0["attributes"]["_ARRAY_DIMENSIONS"]).as_array();
        let name = |name: &Value| name.as_str().unwrap_or_default().to_owned();
        names.into_iter().flatten().map(name).collect()
    }

    /// The values of an attribute, which may be a list.
    fn values(&self, name: &str) -> Option<&[Value]> {
        match &self.0["attributes"][name] {
            Value::Null => None,
            Value::Array(values) => Some(values),
            value => Some(std::slice::from_ref(value)),
        }
    }

    pub fn texts(&self, name: &str) -> Option<Vec<String>> {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        Some(self.values(name)?.iter().map(text).collect())
    }

    pub fn attribute(&self, name: &str) -> Option<Attribute> {
        if let Some(fill) = self.fill_as_missing().filter(|_| name == "_FillValue") {
            return Some(Attribute::Numbers(vec![fill]));
        }
        let numbers = match self.values(name)? {
            [Value::String(text)] if name == "_FillValue" => {
                encoded_double(text).map(|it| vec![it])
            }
            values => values.iter().map(Value::as_f64).collect(),
        };
        numbers.map(Attribute::Numbers).or(Some(Attribute::Text(self.texts(name)?.join(" "))))
    }

    /// xarray takes Zarr 2's fill value as missing. It cannot open an array that names no
    /// dimensions, and there a 0 is merely zarr-python's default.
    pub fn fill_as_missing(&self) -> Option<f64> {
        let fill = self.0["fill_value"].as_f64().filter(|_| self.is_version_2())?;
        (fill != 0.0 || !self.dimensions().is_empty()).then_some(fill)
    }

    /// The type of an array's values once decoded. Nothing if they are texts of any length.
    pub fn item(&self) -> ReadResult<Option<Item>> {
        let Some(numpy) = self.numpy_type() else { return Ok(None) };
        let Ok(stored) = numpy.parse() else {
            bail!("it has the type {numpy:.60}; save it with `.astype(np.float64)`")
        };
        Ok(Some(Item { is_swapped: false, ..Item::of_numpy(&stored, "it")? }))
    }

    /// The type as NumPy spells it, which is how Zarr 2 has it.
    fn numpy_type(&self) -> Option<String> {
        let stored = &self.0[if self.is_version_2() { "dtype" } else { "data_type" }];
        let Some(name) = stored.get("name").unwrap_or(stored).as_str() else {
            return Some(stored.to_string());
        };
        let settings = &stored["configuration"];
        let length = settings["length_bytes"].as_u64().unwrap_or(0);
        let step = match (settings["scale_factor"].as_u64(), settings["unit"].as_str()) {
            (Some(1), Some(unit)) => unit.replace('μ', "u"),
            _ => settings.to_string(),
        };
        let kind = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let width = name[kind.len()..].parse::<usize>().unwrap_or(0) / 8;
        Some(match kind {
            "|O" | "string" | "bytes" | "variable_length_bytes" => return None,
            "bool" => "|b1".to_owned(),
            "float" | "int" | "uint" | "complex" => format!("<{}{width}", &kind[..1]),
            "numpy.datetime" => format!("<M8[{step}]"),
            "numpy.timedelta" => format!("<m8[{step}]"),
            "fixed_length_utf" => format!("<U{}", length / 4),
            "null_terminated_bytes" => format!("|S{length}"),
            _ => name.to_owned(),
        })
    }

    /// The document for zarrs, with the types that it lacks given as others of their size.
    pub fn for_zarrs(&self, item: Option<&Item>) -> Value {
        let mut document = self.0.clone();
        document["attributes"] = json!({});
        match (item, self.is_version_2()) {
            (Some(Item { kind: ItemKind::Bytes, width, .. }), is_version_2) => {
                match is_version_2 {
                    true => document["dtype"] = json!(format!("|V{width}")),
                    false => document["data_type"] = json!(format!("r{}", 8 * width)),
                }
                document["fill_value"] = json!(vec![0; *width]);
            }
            // xarray gives texts no fill value.
            (Some(Item { kind: ItemKind::Unicode, .. }), true) => {
                document["fill_value"] = json!("")
            }
            (Some(Item { unit: Some(_), .. }), true) => {
                let order = self.0["dtype"].as_str().unwrap_or_default();
                document["dtype"] = json!(format!("{order:.1}i8"));
                if document["fill_value"] == "NaT" {
                    document["fill_value"] = json!(i64::MIN);
                }
            }
            _ => {}
        }
        document
    }
}

/// Python writes NaN and the infinities as bare words, which JSON lacks. They become texts.
fn parse(name: &str, bytes: &[u8]) -> ReadResult<Value> {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"("(?:[^"\\]|\\.)*")|NaN|-?Infinity"#).expect("the pattern is sound")
    });
    let quote = |word: &Captures| match word.get(1) {
        Some(text) => text.as_str().to_owned(),
        None => format!("\"{}\"", &word[0]),
    };
    let quoted =
        |_| serde_json::from_str(&WORDS.replace_all(&String::from_utf8_lossy(bytes), quote));
    let members = serde_json::from_slice(bytes).or_else(quoted);
    members.map(Value::Object).map_err(|cause| file_error!("its {name} is damaged ({cause})"))
}

/// In Zarr 3, xarray writes a `_FillValue` of floats as the Base64 of a little-endian double.
fn encoded_double(text: &str) -> Option<f64> {
    Some(f64::from_le_bytes(BASE64_STANDARD.decode(text).ok()?.try_into().ok()?))
}
