//! One run on one contract under one standard: its radii, and its evaluation estimates.

use std::sync::OnceLock;

use engine::{Column, Table};
use lang::contract::{Contract, Criterion, Sets};

use crate::evidence::selection::{Finding, select};
use crate::evidence::{Audit, Calibration, Calibrator, Predictions, Ruling, Scores, audit, rule};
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
    pub predictions: Predictions<'a>,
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
        predictions: families,
        findings: OnceLock::new(),
    };
    let mut trials = vec![];
    for own in subject.object.criteria() {
        trials.push(trial(
            own,
            Predictions::of(own, artifact),
            calibrator.by_stratum(own, artifact),
        ));
    }
    for (place, own) in subject.object.native_criteria().into_iter().enumerate() {
        let families = Predictions::native(own, place, artifact);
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
        self.predictions.critical_radius(sample.position, &self.sets.focal)
    }

    pub fn rule(&self, sample: &Sample) -> Ruling<'a> {
        match self.criterion.standard.fdr() {
            Some(fdr) => {
                let findings = self.findings.get_or_init(|| select(self, fdr));
                findings[sample.group].rule(self.predictions.estimates.get(sample.position))
            }
            None => {
                rule(self.predictions.get(sample.position), self.calibration(sample), self.sets)
            }
        }
    }
}

/// A trial, with what only the evaluation references can tell.
pub(crate) struct Audited<'a> {
    pub trial: Trial<'a>,
    pub truths: Column<'a>,
    /// Holds the accuracy of each sample.
    pub artifact: &'a Table,
    joint_scores: Option<Scores<'a>>,
}

impl<'a> Audited<'a> {
    pub fn new(trial: Trial<'a>, artifact: &'a Table, reference: &'a Table) -> Self {
        let (object, criterion) = (&trial.subject.object, trial.criterion);
        let joint_scores =
            criterion.standard.joint().map(|_| Scores::new(object, criterion, artifact, reference));
        let truths = reference.column(criterion.coordinate_column);
        Self { trial, truths, artifact, joint_scores }
    }

    /// For a joint region: whether all its claims are covered on this sample.
    pub fn jointly_covered(&self, sample: &Sample) -> Option<bool> {
        let score = self.joint_scores.as_ref()?.get(sample.position);
        Some(self.trial.calibration(sample).radius.is_some_and(|radius| score <= radius))
    }

    pub fn audit(&self, sample: &Sample) -> (Ruling<'a>, Audit) {
        let ruling = self.trial.rule(sample);
        (ruling, audit(&ruling, self.truths.truth(sample.position), self.trial.sets))
    }
}
