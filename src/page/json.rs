//! Reads result documents by key. What an earlier release did not write is empty.

use serde_json::Value;

use crate::document::figure::DotRow;
use crate::document::numbers;

pub(super) trait Json {
    fn text(&self) -> &str;
    /// NaN if there is none, which is shown as nothing.
    fn number(&self) -> f64;
    fn whole(&self) -> usize;
    fn items(&self) -> &[Value];
    fn texts(&self) -> Vec<&str>;
    fn entries(&self) -> impl Iterator<Item = (&String, &Value)>;
}

impl Json for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn number(&self) -> f64 {
        self.as_f64().unwrap_or(f64::NAN)
    }

    fn whole(&self) -> usize {
        self.as_u64().unwrap_or(0) as usize
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn texts(&self) -> Vec<&str> {
        self.items().iter().map(Json::text).collect()
    }

    fn entries(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.as_object().into_iter().flatten()
    }
}

/// Of an object with `lower` and `upper`.
pub(super) fn interval(estimate: &Value, decimals: usize) -> String {
    numbers::interval(estimate["lower"].number(), estimate["upper"].number(), decimals)
}

/// Of an object with `value`, `lower` and `upper`.
pub(super) fn estimate(estimate: &Value, decimals: usize) -> String {
    let [value, lower, upper] = ["value", "lower", "upper"].map(|key| estimate[key].number());
    numbers::estimate(value, lower, upper, decimals)
}

/// Of an object with `value`, `lower` and `upper`.
pub(super) fn dot_row(name: &str, estimate: &Value, remark: String) -> DotRow {
    DotRow::new(name, estimate["value"].as_f64(), remark)
        .within(estimate["lower"].number(), estimate["upper"].number())
}
