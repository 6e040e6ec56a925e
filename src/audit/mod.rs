//! Joins the evaluation references to verdicts that are already fixed.

use crate::calibrate::Scores;
use crate::contract::Sets;
use crate::measure::{Column, Table};
use crate::study::Sample;
use crate::verdict::{Ruling, Trial, Verdict};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Audit {
    pub truth: f64,
    /// Absent under selection, which promises no region.
    pub covered: Option<bool>,
    /// For a supported or refuted verdict: whether the truth lies in the set that it names.
    pub correct: Option<bool>,
    /// The margin is `clearance + directed_error` less the region's reach from the estimate.
    pub clearance: Option<f64>,
    pub directed_error: Option<f64>,
}

pub(crate) fn audit(ruling: &Ruling, truth: f64, sets: &Sets) -> Audit {
    let named = match ruling.verdict {
        Verdict::Supported => Some(&sets.focal),
        _ => ruling.complement.map(|index| &sets.complements[index].1),
    };
    let correct = named.map(|set| set.contains(&truth));
    let Some((estimate, region)) = ruling.estimate.zip(ruling.region) else {
        let covered = ruling.p_value.is_none().then_some(false);
        return Audit { truth, covered, correct, clearance: None, directed_error: None };
    };
    let [below, above] = sets.focal.room(region.ends);
    let (sign, boundary) =
        if below <= above { (1.0, sets.focal.lower.at) } else { (-1.0, sets.focal.upper.at) };
    Audit {
        truth,
        covered: Some(region.covers(truth)),
        correct,
        clearance: Some(sign * (truth - boundary)),
        directed_error: Some(sign * (estimate - truth)),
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
