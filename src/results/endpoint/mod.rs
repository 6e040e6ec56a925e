//! What `controls` and `design` print and write.

mod controls_json;
mod controls_text;
mod design_json;
mod design_text;

pub(crate) use controls_json::controls_json;
pub(crate) use controls_text::controls_text;
pub(crate) use design_json::{design_json, forecasts_json};
pub(crate) use design_text::design_text;
use itertools::Itertools;
use lang::contract::Unit;
use serde_json::{Value, json};

use super::text::{BOLD, Row, line, table};
use crate::controls::Rate;

/// A table with `left` columns of words, and some lines under it.
fn part(title: &str, rows: &[Row], left: usize, notes: &[String]) -> String {
    let notes = notes.iter().map(|note| line(note)).join("");
    let gap = if notes.is_empty() { "" } else { "\n" };
    format!("{BOLD}{title}{BOLD:#}\n\n{}{gap}{notes}", table(rows, left))
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// To three digits.
fn rough(value: f64, unit: &Unit) -> String {
    unit.show(format!("{value:.2e}").parse().unwrap_or(value))
}

fn rate(Rate { value, lower, upper }: Rate) -> Value {
    json!({ "value": value, "lower": lower, "upper": upper })
}
