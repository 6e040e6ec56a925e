//! Calibration samples to a radius. Strata are never pooled, and no group is ever dropped.

use std::collections::HashMap;
use std::hash::Hash;

use itertools::Itertools;

use crate::contract::{Contract, Level};
use crate::measure::Column;
use crate::study::{Role, Samples};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Calibration {
    pub groups: usize,
    pub rank: usize,
    /// Absent if the rank is beyond the groups, or falls on an invalid one.
    pub radius: Option<f64>,
}

impl Calibration {
    /// From each sample's group, estimate (none if it is invalid) and truth.
    pub fn new<G: Hash + Eq>(
        level: &Level,
        samples: impl IntoIterator<Item = (G, Option<f64>, f64)>,
    ) -> Self {
        let mut scores: HashMap<G, f64> = HashMap::new();
        for (group, estimate, truth) in samples {
            let score = scores.entry(group).or_default();
            *score =
                score.max(estimate.map_or(f64::INFINITY, |estimate| residual(estimate, truth)));
        }
        let mut scores = scores.into_values().collect_vec();
        let (groups, rank) = (scores.len(), level.rank(scores.len()));
        let radius =
            (rank <= groups).then(|| *scores.select_nth_unstable_by(rank - 1, f64::total_cmp).1);
        Self { groups, rank, radius: radius.filter(|radius| radius.is_finite()) }
    }

    /// One for each of a contract's strata.
    pub fn by_stratum(
        contract: &Contract,
        samples: &Samples,
        estimates: Column,
        truths: Column,
    ) -> Vec<Self> {
        let strata = samples.strata(contract);
        let mut members = vec![vec![]; strata.names.len()];
        for sample in samples.of(Role::Calibration) {
            let (estimate, truth) =
                (estimates.get(sample.position).ok(), truths.truth(sample.position));
            members[strata.of_group[sample.group]].push((sample.group, estimate, truth));
        }
        members.into_iter().map(|members| Self::new(&contract.level, members)).collect()
    }
}

pub(crate) fn residual(estimate: f64, truth: f64) -> f64 {
    (estimate - truth).abs()
}
