//! What a method says that it cost. A part that is not declared is unknown, never zero.

use std::fmt;

use common::diagnostic::decimal;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Budget {
    train: Option<Cost>,
    infer: Option<Cost>,
    sim: Option<Cost>,
    cal: Option<Cost>,
    verify: Option<Cost>,
}

impl Budget {
    pub const PARTS: [&str; 5] = ["train", "infer", "sim", "cal", "verify"];

    /// The cost of each part, in the order of [`Self::PARTS`].
    pub fn costs(&self) -> [Option<&Cost>; 5] {
        [&self.train, &self.infer, &self.sim, &self.cal, &self.verify].map(Option::as_ref)
    }

    pub fn declared(&self) -> impl Iterator<Item = (&'static str, &Cost)> {
        Self::PARTS.into_iter().zip(self.costs()).filter_map(|(part, cost)| Some((part, cost?)))
    }
}

/// A number in a unit that the study's methods share, or text such as "12 GPU-hours".
#[derive(Clone, Debug, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, try_from = "toml::Value")]
#[cfg_attr(test, schemars(!try_from))]
pub(crate) enum Cost {
    Number(f64),
    Text(String),
}

impl TryFrom<toml::Value> for Cost {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        match value {
            toml::Value::Integer(number @ 0..) => Ok(Self::Number(number as f64)),
            toml::Value::Float(number @ 0.0..f64::INFINITY) => Ok(Self::Number(number)),
            toml::Value::String(text) if !text.trim().is_empty() => Ok(Self::Text(text)),
            _ => Err("not a cost"),
        }
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => f.write_str(&decimal(*number)),
            Self::Text(text) => f.write_str(text),
        }
    }
}
