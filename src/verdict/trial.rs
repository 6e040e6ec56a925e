//! One run on one contract under one standard: its radii, and its evaluation estimates.

use std::sync::OnceLock;

use super::selection::{Finding, select};
use super::{Ruling, rule};
use crate::calibrate::{Calibration, Calibrator, Families};
use crate::contract::{Contract, Criterion, Sets};
use crate::measure::Table;
use crate::study::{Method, Role, Run, Sample, Strata, Study, Subject};

/// Verdicts are worked out as they are asked for, so a large study holds none in memory.
pub(crate) struct Trial<'a> {
    pub subject: &'a Subject,
    pub contract: &'a Contract,
    pub criterion: Criterion<'a>,
    pub sets: &'a Sets,
    pub method: &'a Method,
    pub run: &'a Run,
    pub strata: &'a Strata,
    /// By stratum.
    pub calibrations: Vec<Calibration>,
    pub families: Families<'a>,
    /// By group, under selection, which must judge a whole batch at once. They wait for the first
    /// verdict, since the calibration stage has no evaluation sample.
    findings: OnceLock<Vec<Finding>>,
}

/// The trials of one run, by contract, with each one's primary standard first. Those of the
/// native track come last.
pub(crate) fn trials<'a>(
    study: &'a Study,
    subject: &'a Subject,
    run: &'a Run,
    artifact: &'a Table,
    calibrator: &Calibrator,
) -> Vec<Trial<'a>> {
    let trial = |criterion: Criterion<'a>, families, calibrations| Trial {
        subject,
        contract: criterion.contract,
        criterion,
        sets: criterion.contract.resolved_sets(),
        method: &study.methods[run.method],
        run,
        strata: subject.samples.strata(criterion.contract),
        calibrations,
        families,
        findings: OnceLock::new(),
    };
    let mut trials = vec![];
    for own in subject.object.criteria() {
        trials.push(trial(own, Families::of(own, artifact), calibrator.by_stratum(own, artifact)));
    }
    for (place, own) in subject.object.native_criteria().into_iter().enumerate() {
        let families = Families::native(own, place, artifact);
        trials.extend(
            families.map(|families| trial(own, families, calibrator.natively(own, families))),
        );
    }
    trials
}

impl<'a> Trial<'a> {
    pub fn samples(&self) -> &'a [Sample] {
        self.subject.samples.of(Role::Evaluation)
    }

    pub fn is_native(&self) -> bool {
        self.criterion.standard.is_native
    }

    /// The canonical name of its standard.
    pub fn evidence(&self) -> String {
        self.criterion.standard.to_string()
    }

    pub fn calibration(&self, sample: &Sample) -> &Calibration {
        &self.calibrations[self.strata.of_group[sample.group]]
    }

    /// The radius above which a sample would not be supported, and below which it would.
    pub fn critical_radius(&self, sample: &Sample) -> f64 {
        self.families.critical_radius(sample.position, &self.sets.focal)
    }

    pub fn rule(&self, sample: &Sample) -> Ruling<'a> {
        match self.criterion.standard.fdr() {
            Some(fdr) => {
                let findings = self.findings.get_or_init(|| select(self, fdr));
                findings[sample.group].rule(self.families.estimates.get(sample.position))
            }
            None => rule(self.families.get(sample.position), self.calibration(sample), self.sets),
        }
    }
}
