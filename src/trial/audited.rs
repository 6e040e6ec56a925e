//! A trial, with what only the evaluation references can tell.

use common::diagnostic::Diagnostic;
use engine::{Column, Measured, MeasurementTable};
use itertools::Itertools;

use super::coverage::{self, CoverageTest, coverage_tests};
use super::judged::{Trial, trials};
use crate::evidence::{Audit, Ruling, Sample, Scores, audit};
use crate::study::{Method, Run, Study, Subject};

pub(crate) struct Audited<'a> {
    pub trial: Trial<'a>,
    pub truths: Column<'a>,
    /// Holds the accuracy of each sample.
    pub artifact: &'a MeasurementTable,
    pub scores: Scores<'a>,
    /// The tests that its radii fail, on shifted samples too. Only [`audit_all`] finds them, since it knows how many there are.
    pub failures: Vec<CoverageTest>,
}

/// Calibrates, judges and audits each run on the rows that `rows_of` gives it, if any. `measured`
/// has the truths of each subject.
pub(crate) fn audit_all<'a>(
    study: &'a Study,
    measured: &'a [Measured],
    rows_of: impl Fn(&Subject, &Run) -> Option<&'a MeasurementTable>,
) -> Vec<Audited<'a>> {
    let mut audited = vec![];
    for (subject, Measured { reference, .. }) in study.subjects.iter().zip(measured) {
        for run in &subject.runs {
            let Some(artifact) = rows_of(subject, run) else { continue };
            let trials = trials(study, subject, run, artifact, reference).into_iter();
            audited.extend(trials.map(|trial| Audited::new(trial, artifact, reference)));
        }
    }
    let tests =
        audited.iter().map(|audited| coverage_tests(&audited.trial, &audited.scores)).collect_vec();
    // Neither secondary methods nor shifted samples count against the rest, whose results they
    // must not change.
    let all = audited.iter().zip(&tests).flat_map(|(audited, tests)| {
        tests.iter().map(|test| (audited.trial.method.is_secondary, test.shifted.clone()))
    });
    let counts = all.counts();
    for (audited, mut tests) in audited.iter_mut().zip(tests) {
        tests.retain(|test| {
            let rivals = [false, audited.trial.method.is_secondary].into_iter().dedup();
            test.fails_among(
                rivals.filter_map(|kind| counts.get(&(kind, test.shifted.clone()))).sum(),
            )
        });
        audited.failures = tests;
    }
    audited
}

/// One warning for each method whose guarantee has failed.
pub(crate) fn failed_guarantees(study: &Study, audited: &[Audited]) -> Vec<Diagnostic> {
    let of_method = |(index, method): (usize, &Method)| {
        let trials = audited.iter().filter(|audited| audited.trial.run.method == index);
        coverage::warning(&method.name, trials.flat_map(|audited| audited.failures_on(None)))
    };
    study.methods.iter().enumerate().filter_map(of_method).collect()
}

impl<'a> Audited<'a> {
    pub fn new(
        trial: Trial<'a>,
        artifact: &'a MeasurementTable,
        reference: &'a MeasurementTable,
    ) -> Self {
        let (object, criterion) = (&trial.subject.object, trial.criterion);
        let scores = Scores::new(object, criterion, artifact, reference);
        let truths = reference.column(criterion.coordinate_column);
        Self { trial, truths, artifact, scores, failures: vec![] }
    }

    /// Its failures on the samples with this `shift`, or on those with none.
    pub fn failures_on(&self, shift: Option<&str>) -> impl Iterator<Item = &CoverageTest> {
        self.failures.iter().filter(move |test| test.shifted.as_deref() == shift)
    }

    pub fn radius_for(&self, sample: &Sample) -> Option<f64> {
        self.trial.calibration(sample).radius_at(self.scores.weight(sample.position)).ok()
    }

    /// For a joint region: whether all its claims are covered on this sample.
    pub fn jointly_covered(&self, sample: &Sample) -> Option<bool> {
        let score =
            self.trial.criterion.standard.joint().map(|_| self.scores.get(sample.position))?;
        Some(self.radius_for(sample).is_some_and(|radius| score <= radius))
    }

    pub fn audit(&self, sample: &Sample) -> (Ruling<'a>, Audit) {
        let ruling = self.trial.ruling(sample);
        (ruling, audit(&ruling, self.truths.truth(sample.position), self.trial.sets))
    }
}
