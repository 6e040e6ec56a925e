//! Calibration samples to a radius. Strata are never pooled, and no group is ever dropped.

use std::collections::HashMap;
use std::hash::Hash;

use crate::contract::{Contract, Level};
use crate::measure::Column;
use crate::study::{Role, Samples};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Calibration {
    /// One for each group, in the order in which the groups first appear. An invalid one is infinite.
    pub scores: Vec<f64>,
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
        let (mut places, mut scores) = (HashMap::new(), Vec::<f64>::new());
        for (group, estimate, truth) in samples {
            let place = *places.entry(group).or_insert(scores.len());
            scores.resize(places.len(), 0.0);
            let score = &mut scores[place];
            *score =
                score.max(estimate.map_or(f64::INFINITY, |estimate| residual(estimate, truth)));
        }
        let rank = level.rank(scores.len());
        let radius = (rank <= scores.len())
            .then(|| *scores.clone().select_nth_unstable_by(rank - 1, f64::total_cmp).1);
        Self { scores, rank, radius: radius.filter(|radius| radius.is_finite()) }
    }

    pub fn groups(&self) -> usize {
        self.scores.len()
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
