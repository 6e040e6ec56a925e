//! What `design` finds, as `--format json` gives it.

use common::diagnostic::{Diagnostics, count};
use lang::contract::Unit;
use serde::Serialize;
use serde_json::{Value, json};

use super::format::FORMAT;
use crate::controls::Rate;
use crate::design::{Finding, Forecast, Outlook};

#[derive(Default, Serialize)]
#[serde(transparent)]
pub(crate) struct DesignResult {
    pub(super) claims: Vec<ForecastRecord>,
}

/// One stratum of one contract. With no validation groups, nothing is known of its truths.
#[derive(Serialize)]
pub(super) struct ForecastRecord {
    pub object: String,
    pub claim: String,
    pub stratum: String,
    pub evidence: String,
    pub validation_groups: usize,
    pub focal: Option<Rate>,
    pub complement: Option<f64>,
    pub neither: Option<f64>,
    pub half_radius: Option<f64>,
    pub calibration_groups: usize,
    pub calibration_groups_needed: usize,
    pub coverage_at_worst: Option<f64>,
    findings: Vec<&'static str>,
    pub methods: Vec<OutlookRecord>,
    /// Each finding in words, to follow the claim's name.
    #[serde(skip)]
    pub explanations: Vec<String>,
    #[serde(skip)]
    pub unit: Unit,
    #[serde(skip)]
    pub is_selection: bool,
}

#[derive(Serialize)]
pub(super) struct OutlookRecord {
    pub method: String,
    pub validation_groups: usize,
    /// Absent if the method has no valid prediction for a validation sample.
    pub support: Option<f64>,
    pub width: Option<f64>,
}

impl DesignResult {
    pub fn new(forecasts: &[Forecast]) -> Self {
        Self { claims: forecasts.iter().map(record).collect() }
    }
}

/// `result` is absent if the study has a fault.
pub(crate) fn design_json(result: Option<&DesignResult>, diagnostics: Diagnostics) -> Value {
    json!({
        "format": FORMAT,
        "ok": result.is_some(),
        "claims": result.unwrap_or(&DesignResult::default()),
        "diagnostics": diagnostics.records(),
    })
}

fn record(forecast: &Forecast) -> ForecastRecord {
    let (contract, truths, findings) =
        (forecast.contract, forecast.truths.as_ref(), forecast.findings());
    let outlook = |Outlook { method, expected }: &Outlook| OutlookRecord {
        method: method.name.clone(),
        validation_groups: expected.as_ref().map_or(0, |expected| expected.groups),
        support: expected.as_ref().map(|expected| expected.support),
        width: expected.as_ref().and_then(|expected| expected.width),
    };
    ForecastRecord {
        object: forecast.object.name.clone(),
        claim: contract.claim.clone(),
        stratum: forecast.stratum.to_owned(),
        evidence: contract.primary().to_string(),
        validation_groups: truths.map_or(0, |truths| truths.groups),
        focal: truths.map(|truths| truths.focal),
        complement: truths.map(|truths| truths.complement),
        neither: truths.map(|truths| truths.neither),
        half_radius: truths.and_then(|truths| truths.half_radius),
        calibration_groups: forecast.calibration_groups,
        calibration_groups_needed: forecast.groups_needed,
        coverage_at_worst: forecast.coverage_at_worst,
        findings: findings.iter().map(|finding| finding.name()).collect(),
        methods: forecast.outlooks.iter().map(outlook).collect(),
        explanations: findings.iter().map(|&finding| explain(finding, forecast)).collect(),
        unit: contract.coordinate.unit.clone(),
        is_selection: contract.primary().fdr().is_some(),
    }
}

fn explain(finding: Finding, forecast: &Forecast) -> String {
    let groups = count(forecast.truths.as_ref().map_or(0, |truths| truths.groups), "group");
    match finding {
        Finding::NoValidation => {
            "has no validation samples, so its support cannot be forecast.".into()
        }
        Finding::AlwaysTrue => format!(
            "looks vacuous, from {groups}: it is so nearly always true that a constant guess supports it."
        ),
        Finding::AlwaysFalse => format!(
            "looks vacuous, from {groups}: it is so rarely true that it cannot tell methods apart."
        ),
        Finding::InTheGap => format!(
            "looks undecidable, from {groups}: most truths lie in neither the focal set nor a complement."
        ),
        Finding::TooWide => {
            let focal =
                forecast.contract.resolved_sets().focal.show(&forecast.contract.coordinate.unit);
            format!(
                "looks undecidable: no method has a region that fits in its focal set, {focal}."
            )
        }
        Finding::TooFewGroups => format!(
            "can get no support until it has {}.",
            count(forecast.groups_needed - forecast.calibration_groups, "more calibration group")
        ),
    }
}
