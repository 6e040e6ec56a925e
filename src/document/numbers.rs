//! Numbers for readers. One that is missing, and so NaN, gives no text.

use std::fmt::Display;

use common::diagnostic::decimal;
use serde::{Deserialize, Deserializer};

/// Gives a number a true minus sign.
pub(crate) fn typeset(number: &str) -> String {
    number.replace('-', "−")
}

pub(crate) fn fixed(value: f64, decimals: usize) -> String {
    match value {
        _ if value.is_nan() => String::new(),
        _ if value.abs() >= 1e5 => typeset(&format!("{value:.2e}")),
        _ => typeset(&format!("{:.decimals$}", value + 0.0)),
    }
}

/// A number to three significant digits.
pub(crate) fn rough(value: f64) -> String {
    if value.is_nan() { String::new() } else { typeset(&decimal(rounded(value, 3))) }
}

pub(crate) fn percent(share: f64) -> String {
    if share.is_nan() { String::new() } else { format!("{:.1}%", 100.0 * share) }
}

pub(crate) fn percent_interval(lower: f64, upper: f64) -> String {
    format!("[{}, {}]", percent(lower), percent(upper))
}

/// Gives no text if an end is missing.
pub(crate) fn interval(lower: f64, upper: f64, decimals: usize) -> String {
    match lower.is_nan() || upper.is_nan() {
        true => String::new(),
        false => format!("[{}, {}]", fixed(lower, decimals), fixed(upper, decimals)),
    }
}

/// A value, and then its interval.
pub(crate) fn estimate(value: f64, lower: f64, upper: f64, decimals: usize) -> String {
    format!("{} {}", fixed(value, decimals), interval(lower, upper, decimals)).trim().to_owned()
}

/// The name of an axis.
pub(crate) fn with_unit(name: &str, unit: Option<impl Display>) -> String {
    unit.map_or(name.to_owned(), |unit| format!("{name} ({unit})"))
}

/// Rounds to so many significant digits.
pub(crate) fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

/// For `deserialize_with`, since JSON has only null for a number that is not finite.
pub(crate) fn nan_if_null<'de, D: Deserializer<'de>>(number: D) -> Result<f64, D::Error> {
    Ok(Option::deserialize(number)?.unwrap_or(f64::NAN))
}
