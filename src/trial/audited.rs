//! A trial, with what only the evaluation references can tell.

use engine::{Column, Measured, MeasurementTable};

use super::judged::{Trial, trials};
use crate::evidence::{Audit, Ruling, Sample, Scores, audit};
use crate::study::{Run, Study, Subject};

pub(crate) struct Audited<'a> {
    pub trial: Trial<'a>,
    pub truths: Column<'a>,
    /// Holds the accuracy of each sample.
    pub artifact: &'a MeasurementTable,
    joint_scores: Option<Scores<'a>>,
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
    audited
}

impl<'a> Audited<'a> {
    pub fn new(
        trial: Trial<'a>,
        artifact: &'a MeasurementTable,
        reference: &'a MeasurementTable,
    ) -> Self {
        let (object, criterion) = (&trial.subject.object, trial.criterion);
        let joint_scores =
            criterion.standard.joint().map(|_| Scores::new(object, criterion, artifact, reference));
        let truths = reference.column(criterion.coordinate_column);
        Self { trial, truths, artifact, joint_scores }
    }

    /// For a joint region: whether all its claims are covered on this sample.
    pub fn jointly_covered(&self, sample: &Sample) -> Option<bool> {
        let score = self.joint_scores.as_ref()?.get(sample.position);
        Some(self.trial.verdicts.radius_for(sample).is_some_and(|radius| score <= radius))
    }

    pub fn audit(&self, sample: &Sample) -> (Ruling<'a>, Audit) {
        let ruling = self.trial.ruling(sample);
        (ruling, audit(&ruling, self.truths.truth(sample.position), self.trial.sets))
    }
}
