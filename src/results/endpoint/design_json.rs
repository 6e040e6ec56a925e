//! `design --format json`.

use common::diagnostic::Diagnostics;
use itertools::Itertools;
use serde_json::{Value, json};

use super::rate;
use crate::design::{Forecast, Outlook};
use crate::results::FORMAT;

pub(crate) fn forecasts_json(forecasts: &[Forecast]) -> Vec<Value> {
    forecasts.iter().map(forecast).collect()
}

/// `forecasts` is absent if the study has a fault.
pub(crate) fn design_json(forecasts: Option<&Vec<Value>>, diagnostics: Diagnostics) -> Value {
    json!({
        "format": FORMAT,
        "ok": forecasts.is_some(),
        "claims": forecasts.unwrap_or(&vec![]),
        "diagnostics": diagnostics.records(),
    })
}

fn forecast(forecast: &Forecast) -> Value {
    let truths = forecast.truths.as_ref();
    json!({
        "object": forecast.object.name,
        "claim": forecast.contract.claim,
        "stratum": forecast.stratum,
        "evidence": forecast.contract.primary().to_string(),
        "validation_groups": truths.map_or(0, |truths| truths.groups),
        "focal": truths.map(|truths| rate(truths.focal)),
        "complement": truths.map(|truths| truths.complement),
        "neither": truths.map(|truths| truths.neither),
        "half_radius": truths.and_then(|truths| truths.half_radius),
        "calibration_groups": forecast.calibration_groups,
        "calibration_groups_needed": forecast.groups_needed,
        "coverage_at_worst": forecast.coverage_at_worst,
        "findings": forecast.findings().iter().map(|finding| finding.name()).collect_vec(),
        "methods": forecast.outlooks.iter().map(outlook).collect_vec(),
    })
}

fn outlook(outlook: &Outlook) -> Value {
    let expected = outlook.expected.as_ref();
    json!({
        "method": outlook.method.name,
        "validation_groups": expected.map_or(0, |expected| expected.groups),
        "support": expected.map(|expected| expected.support),
        "width": expected.and_then(|expected| expected.width),
    })
}
