//! Calibration samples to a radius. Strata are never pooled, and no group is ever dropped.

use std::collections::HashSet;

use itertools::Itertools;
use lang::contract::{Conformal, Guarantee, Interval};

use super::rule::Rule;
use super::sample::{Sample, worst_by_group};
use super::scores::Scores;

/// One calibration for each stratum. Only the truths of `samples` are read, and none is kept.
pub(crate) fn calibrate(rule: Rule, scores: &Scores, samples: &[Sample]) -> Vec<Calibration> {
    let of_stratum = |members: &Vec<Sample>| match rule.guarantee {
        Guarantee::Conformal(conformal) => {
            let scores = members.iter().map(|sample| (sample.group, scores.get(sample.position)));
            Calibration::new(conformal, scores)
        }
        Guarantee::Selection { .. } => {
            Calibration::for_selection(members, scores, &rule.sets.focal)
        }
    };
    rule.strata.divide(samples).iter().map(of_stratum).collect()
}

/// What one stratum's calibration groups say. For selection it has no scores, rank 0 and no radius.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Calibration {
    groups: usize,
    /// One for each group, in the order in which the groups first appear. An invalid one is infinite.
    pub scores: Vec<f64>,
    pub rank: usize,
    /// Absent if the rank is beyond the groups, or falls on an invalid one.
    pub radius: Option<f64>,
    /// For selection: the nonconformity of each group that has a truth outside the focal set, ascending.
    outsiders: Vec<f64>,
}

impl Calibration {
    /// From each sample's group and score.
    pub fn new(conformal: &Conformal, samples: impl IntoIterator<Item = (usize, f64)>) -> Self {
        let scores = worst_by_group(samples).into_iter().map(|(_, score)| score).collect_vec();
        let (groups, rank) = (scores.len(), conformal.rank(scores.len()));
        let radius = (rank <= groups)
            .then(|| *scores.clone().select_nth_unstable_by(rank - 1, f64::total_cmp).1)
            .filter(|radius| radius.is_finite());
        Self { groups, scores, rank, radius, outsiders: vec![] }
    }

    fn for_selection(samples: &[Sample], scores: &Scores, focal: &Interval) -> Self {
        let (predictions, truths) = scores.claim;
        let is_outside = |sample: &&Sample| !focal.contains(&truths.truth(sample.position));
        let outside: HashSet<_> =
            samples.iter().filter(is_outside).map(|sample| sample.group).collect();
        let nonconformities = predictions.nonconformities(samples, focal);
        let outsiders = nonconformities.iter().filter(|(group, _)| outside.contains(group));
        let outsiders =
            outsiders.map(|&(_, nonconformity)| nonconformity).sorted_by(f64::total_cmp).collect();
        Self { groups: nonconformities.len(), outsiders, ..Self::default() }
    }

    /// Where the groups are too few for the level, takes their largest score as the radius. That
    /// is a forecast, with no guarantee.
    pub fn or_largest_score(mut self) -> Self {
        if self.rank > self.groups {
            let largest = self.scores.iter().copied().reduce(f64::max);
            (self.rank, self.radius) = (self.groups, largest.filter(|score| score.is_finite()));
        }
        self
    }

    pub fn groups(&self) -> usize {
        self.groups
    }

    /// How many groups that have a truth outside the focal set have no greater nonconformity than this.
    pub fn outsiders_within(&self, nonconformity: f64) -> usize {
        self.outsiders.partition_point(|&outsider| outsider <= nonconformity)
    }
}
