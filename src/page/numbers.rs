//! Numbers for readers. One that is missing, and so NaN, gives no text.

use common::diagnostic::decimal;
use serde_json::Value;

use super::json::Json;

/// With a true minus sign.
pub(super) fn typeset(number: &str) -> String {
    number.replace('-', "−")
}

pub(super) fn fixed(value: f64, decimals: usize) -> String {
    match value {
        _ if value.is_nan() => String::new(),
        _ if value.abs() >= 1e5 => typeset(&format!("{value:.2e}")),
        _ => typeset(&format!("{:.decimals$}", value + 0.0)),
    }
}

/// To three significant digits.
pub(super) fn rough(value: f64) -> String {
    match format!("{value:.2e}").parse() {
        Ok(rounded) if !value.is_nan() => typeset(&decimal(rounded)),
        _ => String::new(),
    }
}

pub(super) fn percent(share: f64) -> String {
    if share.is_nan() { String::new() } else { format!("{:.1}%", 100.0 * share) }
}

/// Of an object with `lower` and `upper`.
pub(super) fn interval(estimate: &Value, decimals: usize) -> String {
    match ["lower", "upper"].map(|end| fixed(estimate[end].number(), decimals)) {
        [lower, upper] if lower.is_empty() || upper.is_empty() => String::new(),
        [lower, upper] => format!("[{lower}, {upper}]"),
    }
}

/// Its `value`, and then its interval.
pub(super) fn estimate(estimate: &Value, decimals: usize) -> String {
    let value = fixed(estimate["value"].number(), decimals);
    format!("{value} {}", interval(estimate, decimals)).trim().to_owned()
}
