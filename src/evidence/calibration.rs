//! Calibration samples to a radius. Strata are never pooled, and no group is ever dropped.

use std::collections::HashSet;

use itertools::Itertools;
use lang::contract::{Conformal, Guarantee, Interval};

use super::rule::Rule;
use super::sample::{Sample, worst_by_group};
use super::scores::Scores;
use super::weights::{WeightedScores, effective_groups};

/// One calibration for each stratum. Only the truths of `samples` are read, and none is kept.
pub(crate) fn calibrate(rule: Rule, scores: &Scores, samples: &[Sample]) -> Vec<Calibration> {
    let of_stratum = |members: &Vec<Sample>| match rule.guarantee {
        Guarantee::Conformal(conformal) => {
            let by_group = |of: &dyn Fn(usize) -> f64| {
                let values = members.iter().map(|sample| (sample.group, of(sample.position)));
                worst_by_group(values).into_iter().map(|(_, value)| value).collect()
            };
            let weights = conformal.reweight.as_ref().map(|_| by_group(&|at| scores.weight(at)));
            Calibration::new(conformal, by_group(&|at| scores.get(at)), weights)
        }
        Guarantee::Selection { .. } => {
            Calibration::for_selection(members, scores, &rule.sets.focal)
        }
    };
    rule.strata.divide(samples).iter().map(of_stratum).collect()
}

/// What one stratum's calibration groups say. Under selection or with weights, it has rank 0 and
/// no one radius.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Calibration {
    groups: usize,
    /// One for each group, in the order in which the groups first appear. An invalid one is infinite.
    pub scores: Vec<f64>,
    pub rank: usize,
    /// Absent if the rank is beyond the groups, or falls on an invalid one.
    pub radius: Option<f64>,
    pub weighted: Option<WeightedScores>,
    /// For selection: the nonconformity of each group that has a truth outside the focal set, ascending.
    outsiders: Vec<f64>,
}

impl Calibration {
    /// From each group's score, and its weight if the standard has any.
    pub fn new(conformal: &Conformal, scores: Vec<f64>, weights: Option<Vec<f64>>) -> Self {
        let groups = scores.len();
        if let Some(weights) = weights {
            let weighted = Some(WeightedScores::new(conformal.level.value(), &scores, weights));
            return Self { groups, scores, weighted, ..Self::default() };
        }
        let rank = conformal.rank(groups);
        let radius = (rank <= groups)
            .then(|| *scores.clone().select_nth_unstable_by(rank - 1, f64::total_cmp).1)
            .filter(|radius| radius.is_finite());
        Self { groups, scores, rank, radius, ..Self::default() }
    }

    /// The radius for a new group of this weight, or why there is none.
    pub fn radius_at(&self, weight: f64) -> Result<f64, &'static str> {
        let radius = match &self.weighted {
            Some(weighted) => {
                Some(weighted.quantile(weight).ok_or("too few calibration groups for its weight")?)
            }
            None if self.rank > self.groups => return Err("too few calibration groups"),
            None => self.radius,
        };
        radius.filter(|radius| radius.is_finite()).ok_or("too many invalid calibration groups")
    }

    /// What a group of this weight counts for in [`Self::needed`].
    pub fn counts(&self, weight: f64) -> f64 {
        self.weighted.as_ref().map_or(1.0, |weighted| weighted.relative(weight))
    }

    /// How much of calibration groups that count for `total` the radius must cover, for a new group
    /// that `counts` so much.
    pub fn needed(&self, total: f64, counts: f64) -> f64 {
        match &self.weighted {
            Some(weighted) => weighted.needed(total, counts),
            None => (self.rank as f64 * total / self.groups as f64).max(1.0),
        }
    }

    pub fn effective_groups(&self) -> Option<f64> {
        self.weighted.as_ref().map(|weighted| effective_groups(&weighted.weights))
    }

    /// Multiplies every radius.
    pub(super) fn widen(&mut self, factor: f64) {
        let scores = self.weighted.iter_mut().flat_map(|weighted| &mut weighted.sums);
        scores.map(|(score, _)| score).chain(&mut self.radius).for_each(|radius| *radius *= factor);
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

    /// Stands in for a calibration on so many `groups`, with no guarantee. Where its own are too few
    /// for the level, their largest score is the radius.
    pub fn into_forecast(mut self, groups: usize) -> Self {
        if let Some(weighted) = &mut self.weighted {
            weighted.unit *= groups as f64 / self.groups as f64;
        }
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
