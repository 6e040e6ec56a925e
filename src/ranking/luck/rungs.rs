//! Degrees of luck, and the share of new groups that a radius covers with each.
//!
//! For the k-th of n scores that share follows Beta(k, n + 1 − k), whatever their distribution.

use std::collections::HashMap;

use itertools::Itertools;
use statrs::distribution::{Beta, ContinuousCDF, Normal};

use crate::evidence::Calibration;

/// The rungs stand at standard normal deviates from −4 to 4. The middle one is the real radius.
pub(super) const RUNGS: usize = 2 * MIDDLE + 1;
pub(super) const MIDDLE: usize = 32;
const STEP: f64 = 0.125;

/// With this many groups on both sides of the rank the share is normal, and statrs less exact.
const MANY: f64 = 2000.0;

/// The nearest rung to a standard normal deviate.
pub(super) fn rung_at(deviate: f64) -> usize {
    ((deviate / STEP + MIDDLE as f64 + 0.5) as usize).min(RUNGS - 1)
}

fn deviate(rung: usize) -> f64 {
    (rung as f64 - MIDDLE as f64) * STEP
}

/// The share covered on each rung, by rank and number of groups. Most radii have these in common.
pub(super) struct Coverages(HashMap<(usize, usize), [f64; RUNGS]>);

impl Coverages {
    pub fn new<'a>(calibrations: impl Iterator<Item = &'a Calibration>) -> Self {
        let sizes = calibrations.map(|calibration| (calibration.rank, calibration.scores.len()));
        Self(sizes.unique().filter_map(|(k, n)| Some(((k, n), coverages(k, n)?))).collect())
    }

    /// None if the calibration's rank is not that of a score.
    pub fn of(&self, calibration: &Calibration) -> Option<&[f64; RUNGS]> {
        self.0.get(&(calibration.rank, calibration.scores.len()))
    }
}

fn coverages(rank: usize, groups: usize) -> Option<[f64; RUNGS]> {
    let total = (groups + 1) as f64;
    let (below, above) = (rank as f64, total - rank as f64);
    let share = Beta::new(below, above).ok()?;
    Some(std::array::from_fn(|rung| {
        if below.min(above) < MANY {
            quantile(&share, Normal::standard().cdf(deviate(rung)))
        } else {
            (below + deviate(rung) * (below * above / total).sqrt()) / total
        }
    }))
}

/// Bisection always ends, and its quantiles ascend. The inverse in statrs runs until it converges.
fn quantile(share: &Beta, chance: f64) -> f64 {
    let (mut low, mut high) = (0.0_f64, 1.0);
    for _ in 0..48 {
        let middle = low.midpoint(high);
        if share.cdf(middle) < chance { low = middle } else { high = middle }
    }
    low
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_of_n_scores_covers_the_nth_root_of_a_uniform_share() {
        for groups in [1, 19, 5000, 100_000] {
            for (rung, share) in coverages(groups, groups).unwrap().into_iter().enumerate() {
                let expected = Normal::standard().cdf(deviate(rung)).powf(1.0 / groups as f64);
                let missed = (1.0 - share) / (1.0 - expected);
                assert!((missed - 1.0).abs() < 1e-3, "{groups} groups, rung {rung}: {missed}");
            }
        }
    }

    #[test]
    fn the_coverage_of_many_groups_is_normal() {
        for (level, groups) in [(0.5, 3_000.0), (0.9, 19_000.0), (0.95, 500_000.0_f64)] {
            let rank = (level * groups) as usize;
            let sd = (level * (1.0 - level) / groups).sqrt();
            for (rung, share) in coverages(rank, groups as usize - 1).unwrap().iter().enumerate() {
                let found = (share - level) / sd;
                assert!((found - deviate(rung)).abs() < STEP, "{groups}, {rung}: {found}");
            }
        }
    }

    #[test]
    fn a_rank_beyond_the_groups_has_no_ladder() {
        for (rank, groups) in [(19, 18), (1, 0), (0, 0), (usize::MAX, 5)] {
            assert!(coverages(rank, groups).is_none(), "rank {rank} of {groups}");
        }
    }
}
