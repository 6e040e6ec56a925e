//! The forecast for each claim, and the reasons to reconsider it.

use common::diagnostic::count;
use itertools::Itertools;
use lang::contract::{Contract, Standard, Unit};
use serde::Serialize;

use super::support::{MethodForecast, ValidationRows};
use super::truths::TruthShares;
use crate::controls::{RISK, coverage_at_worst};
use crate::evidence::{as_region, count_groups, effective_groups};
use crate::study::{Role, Study, Subject};

/// One stratum of one contract, under its primary standard.
#[derive(Serialize)]
pub(crate) struct Forecast {
    pub object: String,
    pub claim: String,
    pub stratum: String,
    pub evidence: String,
    #[serde(flatten)]
    pub truths: TruthShares,
    pub calibration_groups: usize,
    pub calibration_groups_needed: usize,
    /// Under `reweight`: what the calibration groups are worth, if they weigh as the validation groups do.
    pub effective_groups: Option<f64>,
    /// What one draw of the calibration groups in twenty falls below, if they give a region.
    pub coverage_at_worst: Option<f64>,
    findings: Vec<Concern>,
    pub methods: Vec<MethodForecast>,
    /// Each finding in words, to follow the claim's name.
    #[serde(skip)]
    pub explanations: Vec<String>,
    #[serde(skip)]
    pub unit: Unit,
    #[serde(skip)]
    pub standard: Standard,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
enum Concern {
    NoValidation,
    AlwaysTrue,
    AlwaysFalse,
    InTheGap,
    TooWide,
    TooFewGroups,
}

/// The forecasts by contract, and then by stratum. A stratum with nothing to judge is left out.
pub(crate) fn forecasts(study: &Study, subject: &Subject, rows: &ValidationRows) -> Vec<Forecast> {
    let mut forecasts = vec![];
    for criterion in subject.object.criteria().into_iter().filter(|found| found.is_primary) {
        let (contract, standard) = (criterion.contract, criterion.standard);
        let truths = rows.measured.reference.column(criterion.coordinate_column);
        let strata = subject.samples.strata(contract);
        let [validating, calibrating, judged] =
            [Role::Validation, Role::Calibration, Role::Evaluation]
                .map(|role| strata.divide(subject.samples.unshifted(role)));
        for stratum in judged.iter().positions(|samples| !samples.is_empty()) {
            let (samples, groups) = (&validating[stratum], count_groups(&calibrating[stratum]));
            let has_enough = groups >= standard.groups_needed();
            let region = standard.conformal().filter(|it| has_enough && it.reweight.is_none());
            let methods = subject.runs.iter().map(|run| run.method).unique().map(|method| {
                let forecast = rows.forecast(study, subject, method, criterion, (samples, groups));
                let support = forecast.support.map(|share| if has_enough { share } else { 0.0 });
                MethodForecast { support, ..forecast }
            });
            let mut forecast = Forecast {
                object: subject.object.name.clone(),
                claim: contract.claim.clone(),
                stratum: strata.names[stratum].clone(),
                evidence: standard.to_string(),
                truths: TruthShares::of(
                    &subject.samples,
                    samples,
                    truths,
                    contract.resolved_sets(),
                ),
                calibration_groups: groups,
                calibration_groups_needed: standard.groups_needed(),
                effective_groups: criterion.weight_column.filter(|_| !samples.is_empty()).map(
                    |column| {
                        let (column, firsts) = (
                            rows.measured.reference.column(column),
                            samples.iter().unique_by(|it| it.group),
                        );
                        let weights = firsts.map(|it| column.truth(it.position)).collect_vec();
                        effective_groups(&weights) * groups as f64 / weights.len() as f64
                    },
                ),
                coverage_at_worst: region.map(|region| coverage_at_worst(region, groups, RISK)),
                findings: vec![],
                methods: methods.collect(),
                explanations: vec![],
                unit: contract.coordinate.unit.clone(),
                standard: standard.clone(),
            };
            (forecast.findings, forecast.explanations) =
                forecast.concerns(contract).into_iter().unzip();
            forecasts.push(forecast);
        }
    }
    forecasts
}

impl Forecast {
    /// Each concern that holds, with its explanation.
    fn concerns(&self, contract: &Contract) -> Vec<(Concern, String)> {
        let (truths, focal) = (&self.truths, &contract.resolved_sets().focal);
        let level = as_region(contract.primary()).level.value();
        let groups = count(truths.validation_groups, "group");
        let mut found = vec![];
        if truths.validation_groups == 0 {
            let words = "has no validation samples, so its support cannot be forecast.";
            found.push((Concern::NoValidation, words.to_owned()));
        }
        // The region of a constant guess must hold the level's share of the truths, so it can fit
        // in the focal set exactly when that set does.
        if truths.focal.is_some_and(|rate| rate.value >= level) {
            let why = "it is so nearly always true that a constant guess supports it";
            found.push((Concern::AlwaysTrue, format!("looks vacuous, from {groups}: {why}.")));
        }
        if truths.outside.is_some_and(|share| share >= level) {
            let why = "it is so rarely true that it cannot tell methods apart";
            found.push((Concern::AlwaysFalse, format!("looks vacuous, from {groups}: {why}.")));
        }
        if truths.neither.is_some_and(|share| share > 0.5) {
            let why = "most truths lie in neither the focal set nor a complement";
            found.push((Concern::InTheGap, format!("looks undecidable, from {groups}: {why}.")));
        }
        let narrowest = self.methods.iter().filter_map(|method| method.width).reduce(f64::min);
        // Regions that vary in width may fit now and then, so the support must be 0 as well.
        if narrowest.is_some_and(|width| width > focal.upper.at - focal.lower.at)
            && self.methods.iter().filter_map(|method| method.support).all(|share| share == 0.0)
        {
            let why = "no method has a region that fits in its focal set";
            let words = format!("looks undecidable: {why}, {}.", focal.show(&self.unit));
            found.push((Concern::TooWide, words));
        }
        let lacking = self.calibration_groups_needed.saturating_sub(self.calibration_groups);
        if lacking > 0 {
            let more = count(lacking, "more calibration group");
            found.push((Concern::TooFewGroups, format!("can get no support until it has {more}.")));
        } else if let Some(effective) = self.effective_groups
            && effective < self.calibration_groups_needed as f64
        {
            let words = format!(
                "will often get no region: its weights leave about {effective:.1} effective groups."
            );
            found.push((Concern::TooFewGroups, words));
        }
        found
    }
}
