//! The study's `[analysis]` table.

use std::collections::BTreeMap;

use lang::contract::{Level, Number};
use serde::Deserialize;

use super::budget::Budget;

#[derive(Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Analysis {
    /// Accuracies that differ by less than this are equivalent.
    pub q_band: Positive,
    /// The least difference in support that matters.
    pub least_s: Positive,
    /// How far a claim's boundary is moved, in standard deviations of its validation truths.
    pub boundary_shift: Positive,
    /// The other levels that are tried.
    pub levels: Vec<OtherLevel>,
    /// Each is a frontier: the most that a method may cost in some parts of its budget.
    pub budgets: Vec<Frontier>,
    /// The factor by which the evidence is widened.
    pub widening: Positive,
}

impl Default for Analysis {
    fn default() -> Self {
        Self {
            q_band: Positive(0.003),
            least_s: Positive(0.05),
            boundary_shift: Positive(0.1),
            levels: OtherLevel::try_from(0.9).into_iter().collect(),
            budgets: vec![],
            widening: Positive(1.5),
        }
    }
}

#[derive(Clone, Copy, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "f64")]
pub(crate) struct Positive(pub f64);

impl TryFrom<f64> for Positive {
    type Error = &'static str;

    fn try_from(value: f64) -> Result<Self, Self::Error> {
        (value > 0.0 && value.is_finite()).then_some(Self(value)).ok_or("not positive")
    }
}

#[derive(Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "f64")]
pub(crate) struct OtherLevel(#[cfg_attr(test, schemars(with = "f64"))] pub Level);

impl TryFrom<f64> for OtherLevel {
    type Error = &'static str;

    /// It goes by way of the decimals, so that 0.9 is nine tenths.
    fn try_from(value: f64) -> Result<Self, Self::Error> {
        let exact = Number::parse(&value.to_string()).and_then(|number| number.exact().cloned());
        exact.and_then(Level::new).map(Self).ok_or("not a level")
    }
}

/// The most that a method may cost, by the part of its budget.
#[derive(Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "BTreeMap<String, f64>")]
pub(crate) struct Frontier(pub BTreeMap<String, f64>);

impl TryFrom<BTreeMap<String, f64>> for Frontier {
    type Error = &'static str;

    fn try_from(caps: BTreeMap<String, f64>) -> Result<Self, Self::Error> {
        let is_sound =
            |(part, cap): (&String, &f64)| Budget::PARTS.contains(&&**part) && *cap >= 0.0;
        (!caps.is_empty() && caps.iter().all(is_sound))
            .then_some(Self(caps))
            .ok_or("not a frontier")
    }
}
