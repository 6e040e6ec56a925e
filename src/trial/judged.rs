//! One run on one contract under one standard: its radii, and its verdicts.

use std::borrow::Cow;

use engine::{Measured, MeasurementTable};
use itertools::Itertools;
use lang::contract::{Contract, Criterion, Sets, Standard};

use crate::evidence::{
    Calibration, Predictions, Rule, Ruling, Sample, Scores, Strata, Verdicts, calibrate, judge,
};
use crate::study::{Method, Role, Run, Study, Subject};

/// It holds no truth, so nothing that is written from trials can depend on an evaluation reference.
pub(crate) struct Trial<'a> {
    pub subject: &'a Subject,
    pub contract: &'a Contract,
    pub criterion: Criterion<'a>,
    pub sets: &'a Sets,
    pub method: &'a Method,
    pub run: &'a Run,
    pub strata: &'a Strata,
    pub verdicts: Verdicts<'a>,
}

/// The trials of every run. `measured` has the tables of each subject.
pub(crate) fn judge_all<'a>(study: &'a Study, measured: &'a [Measured]) -> Vec<Trial<'a>> {
    let mut all = vec![];
    for (subject, tables) in study.subjects.iter().zip(measured) {
        for (run, artifact) in subject.runs.iter().zip(&tables.artifacts) {
            all.extend(trials(study, subject, run, artifact, &tables.reference));
        }
    }
    all
}

/// The trials of one run, by contract, with each one's primary standard first. The native track
/// comes last, if the artifact has a spread.
pub(crate) fn trials<'a>(
    study: &'a Study,
    subject: &'a Subject,
    run: &'a Run,
    artifact: &'a MeasurementTable,
    reference: &MeasurementTable,
) -> Vec<Trial<'a>> {
    let native = artifact.spread().map(|_| subject.object.native_criteria());
    let criteria = subject.object.criteria().into_iter().chain(native.into_iter().flatten());
    criteria
        .map(|criterion| {
            Trial::new(subject, &study.methods[run.method], run, criterion, artifact, reference)
        })
        .collect()
}

impl<'a> Trial<'a> {
    /// Calibrates the run, and judges it. Of `reference`, only the calibration rows are read.
    fn new(
        subject: &'a Subject,
        method: &'a Method,
        run: &'a Run,
        criterion: Criterion<'a>,
        artifact: &'a MeasurementTable,
        reference: &MeasurementTable,
    ) -> Self {
        let (contract, samples) = (criterion.contract, &subject.samples);
        let rule = Rule::new(criterion, samples.strata(contract));
        let scores = Scores::new(&subject.object, criterion, artifact, reference);
        let calibrations = calibrate(rule, &scores, samples.of(Role::Calibration));
        let predictions = Predictions::of(criterion, artifact);
        let verdicts = judge(rule, predictions, calibrations, &samples.batches());
        Self {
            subject,
            contract,
            criterion,
            sets: rule.sets,
            method,
            run,
            strata: rule.strata,
            verdicts,
        }
    }

    /// The same run, calibrated and judged afresh under another criterion or on other rows.
    pub fn again<'t>(
        &self,
        criterion: Criterion<'t>,
        artifact: &'t MeasurementTable,
        reference: &MeasurementTable,
    ) -> Trial<'t>
    where
        'a: 't,
    {
        Trial::new(self.subject, self.method, self.run, criterion, artifact, reference)
    }

    /// The evaluation samples that the guarantee holds for.
    pub fn samples(&self) -> &'a [Sample] {
        self.subject.samples.ranked(None)
    }

    /// All that get a verdict, the shifted ones too.
    pub fn judged(&self) -> &'a [Sample] {
        self.subject.samples.of(Role::Evaluation)
    }

    /// One of these samples for each verdict: under a claim on groups, the first of each group.
    pub fn by_verdict(&self, samples: &'a [Sample]) -> Cow<'a, [Sample]> {
        match self.contract.is_of_group() {
            true => samples.iter().copied().unique_by(|sample| sample.group).collect(),
            false => samples.into(),
        }
    }

    /// What a sample's verdict goes under.
    pub fn id(&self, sample: &Sample) -> &'a str {
        match self.contract.is_of_group() {
            true => &self.subject.samples.groups[sample.group],
            false => &self.subject.reference.ids[sample.position],
        }
    }

    pub fn is_native(&self) -> bool {
        self.criterion.standard.is_native
    }

    /// The canonical name of its standard.
    pub fn evidence(&self) -> String {
        self.criterion.standard.to_string()
    }

    pub fn calibration(&self, sample: &Sample) -> &Calibration {
        self.verdicts.calibration(sample)
    }

    /// The radius above which a sample would not be supported, and below which it would.
    pub fn critical_radius(&self, sample: &Sample) -> f64 {
        self.verdicts.predictions.critical_radius(sample.position, &self.sets.focal)
    }

    pub fn ruling(&self, sample: &Sample) -> Ruling<'a> {
        self.verdicts.ruling(sample)
    }
}

/// What these trials promise, where that is not plain coverage of independent groups.
pub(crate) fn promises<'a>(trials: impl Iterator<Item = &'a Trial<'a>> + Clone) -> Vec<String> {
    let mut promises = Standard::promises(trials.clone().map(|trial| trial.criterion.standard));
    promises.extend(
        trials.filter_map(|trial| trial.subject.samples.caveat()).take(1).map(str::to_owned),
    );
    promises
}
