//! Calibration samples to a radius. Strata are never pooled, and no group is ever dropped.

use std::collections::HashSet;
use std::hash::Hash;

use engine::{Column, Table};
use itertools::Itertools;
use lang::contract::{Conformal, Criterion, Guarantee, Interval};

use super::{Predictions, Scores, worst_by_group};
use crate::study::{Role, Sample, Strata, Subject};

/// What one stratum's calibration groups say. For selection it has no scores, rank 0 and no radius.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Calibration {
    groups: usize,
    /// One for each group, in the order in which the groups first appear. An invalid one is infinite.
    pub scores: Vec<f64>,
    pub rank: usize,
    /// Absent if the rank is beyond the groups, or falls on an invalid one.
    pub radius: Option<f64>,
    /// For selection: the doubt of each group that has a truth outside the focal set, ascending.
    outsiders: Vec<f64>,
}

impl Calibration {
    /// From each sample's group and score.
    pub fn new<G: Hash + Eq + Copy>(
        conformal: &Conformal,
        samples: impl IntoIterator<Item = (G, f64)>,
    ) -> Self {
        let scores = worst_by_group(samples).into_iter().map(|(_, score)| score).collect_vec();
        let (groups, rank) = (scores.len(), conformal.rank(scores.len()));
        let radius = (rank <= groups)
            .then(|| *scores.clone().select_nth_unstable_by(rank - 1, f64::total_cmp).1)
            .filter(|radius| radius.is_finite());
        Self { groups, scores, rank, radius, outsiders: vec![] }
    }

    fn for_selection(
        samples: &[Sample],
        families: Predictions,
        truths: Column,
        focal: &Interval,
    ) -> Self {
        let is_outside = |sample: &&Sample| !focal.contains(&truths.truth(sample.position));
        let outside: HashSet<_> = samples.iter().filter(is_outside).map(|own| own.group).collect();
        let doubts = worst_by_group(
            samples.iter().map(|own| (own.group, families.doubt(own.position, focal))),
        );
        let outsiders = doubts.iter().filter(|(group, _)| outside.contains(group));
        let outsiders = outsiders.map(|&(_, doubt)| doubt).sorted_by(f64::total_cmp).collect();
        Self { groups: doubts.len(), outsiders, ..Self::default() }
    }

    pub fn groups(&self) -> usize {
        self.groups
    }

    /// How many groups that have a truth outside the focal set look no more doubtful than this.
    pub fn outsiders_within(&self, doubt: f64) -> usize {
        self.outsiders.partition_point(|&outsider| outsider <= doubt)
    }
}

/// An object's reference, of which nothing comes out but calibrations.
pub(crate) struct Calibrator<'a> {
    subject: &'a Subject,
    reference: &'a Table,
}

impl<'a> Calibrator<'a> {
    /// Only the calibration rows of `reference` are read.
    pub fn new(subject: &'a Subject, reference: &'a Table) -> Self {
        Self { subject, reference }
    }

    /// One for each of the contract's strata.
    pub fn by_stratum(&self, criterion: Criterion, artifact: &Table) -> Vec<Calibration> {
        let samples = &self.subject.samples;
        let members = divide(samples.of(Role::Calibration), samples.strata(criterion.contract));
        members.iter().map(|own| self.calibrate(criterion, artifact, own)).collect()
    }

    /// The same for a native criterion.
    pub fn natively(&self, criterion: Criterion, families: Predictions) -> Vec<Calibration> {
        let (samples, truths) =
            (&self.subject.samples, self.reference.column(criterion.coordinate_column));
        let conformal = criterion.standard.conformal().expect("a native standard is conformal");
        let score =
            |own: &Sample| (own.group, families.score(own.position, truths.truth(own.position)));
        let members = divide(samples.of(Role::Calibration), samples.strata(criterion.contract));
        members.iter().map(|own| Calibration::new(conformal, own.iter().map(score))).collect()
    }

    fn calibrate(&self, criterion: Criterion, artifact: &Table, samples: &[Sample]) -> Calibration {
        match &criterion.standard.guarantee {
            Guarantee::Conformal(conformal) => {
                let scores = Scores::new(&self.subject.object, criterion, artifact, self.reference);
                let scores = samples.iter().map(|own| (own.group, scores.get(own.position)));
                Calibration::new(conformal, scores)
            }
            Guarantee::Selection { .. } => Calibration::for_selection(
                samples,
                Predictions::of(criterion, artifact),
                self.reference.column(criterion.coordinate_column),
                &criterion.contract.resolved_sets().focal,
            ),
        }
    }
}

/// The samples of each stratum.
pub(crate) fn divide(samples: &[Sample], strata: &Strata) -> Vec<Vec<Sample>> {
    let mut members = vec![vec![]; strata.names.len()];
    for &sample in samples {
        members[strata.of_group[sample.group]].push(sample);
    }
    members
}
