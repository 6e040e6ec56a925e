//! The values that one radius might have had, from the luckiest to the unluckiest.
//!
//! A rung's coverage is turned into a radius in two ways: by the scores as they are, which keeps
//! their ties, gaps and infinities, and by a fitted tail, which goes beyond the largest and is not
//! fooled by a few that happen to lie close. The one further from the real radius counts.

use super::rungs::{Coverages, MIDDLE, RUNGS};
use crate::evidence::Calibration;

// These four constants were chosen by simulation; tests/winners/ measures what they achieve.

/// This root of the scores is taken to have an exponential tail, which makes the tail of the
/// scores themselves nearly a power law.
const ROOT: i32 = 4;
/// Taking the further of two radii overstates the luck, and this much of the fitted slope evens it.
const DAMPING: f64 = 0.9;
/// How many ranks on each side of the radius the tail is fitted to, in units of √n.
const FIT_REACH: f64 = 1.0;
/// How many ranks on each side of the radius a profile tells apart, in units of √n.
const PROFILE_REACH: f64 = 2.0;

pub(super) struct Ladder<'a> {
    calibration: &'a Calibration,
    sorted: Vec<f64>,
    /// The radius on each rung: ascending, and infinite where there would be no radius.
    radii: [f64; RUNGS],
}

impl<'a> Ladder<'a> {
    /// None if no calibration set of this size has a radius.
    pub fn new(calibration: &'a Calibration, coverages: &Coverages) -> Option<Self> {
        let (rank, groups) = (calibration.rank, calibration.scores.len());
        let coverages = coverages.of(calibration)?;
        let mut sorted = calibration.scores.clone();
        sorted.sort_unstable_by(f64::total_cmp);
        let (real, tail) = (sorted[rank - 1], Tail::fit(&sorted, rank));
        let radii = std::array::from_fn(|rung| {
            let seen = sorted[((coverages[rung] * groups as f64) as usize).min(groups - 1)];
            let rarer = (1.0 - coverages[MIDDLE]) / (1.0 - coverages[rung]);
            let fitted = tail.as_ref().map_or(real, |tail| tail.score(rarer));
            match rung {
                MIDDLE => real,
                ..MIDDLE => real.min(seen).min(fitted),
                _ => real.max(seen).max(fitted),
            }
        });
        Some(Self { calibration, sorted, radii })
    }

    /// On how many rungs, from the lowest, a sample is supported. Its real verdict settles a tie.
    pub fn rungs_supported(&self, critical_radius: f64, is_supported: bool) -> usize {
        let real = self.radii[MIDDLE];
        let limit = match is_supported {
            true => critical_radius.max(real.next_up()),
            false => critical_radius.min(real),
        };
        self.radii.partition_point(|&radius| radius < limit)
    }

    /// Where each group's score ranks against the radius, from −1 for well below to 1 for well
    /// above. Radii with like profiles are lucky together.
    pub fn profile(&self) -> Vec<f64> {
        let reach = PROFILE_REACH * (self.sorted.len() as f64).sqrt();
        let place = |score: &f64| {
            let below = self.sorted.partition_point(|other| other < score);
            let up_to = self.sorted.partition_point(|other| other <= score);
            let mid_rank = (below + 1 + up_to) as f64 / 2.0;
            ((mid_rank - self.calibration.rank as f64) / reach).clamp(-1.0, 1.0)
        };
        self.calibration.scores.iter().map(place).collect()
    }
}

/// A smooth tail through the real radius.
struct Tail {
    /// The least that a score can be.
    origin: f64,
    /// The radius's root.
    root: f64,
    /// How much the root grows as scores above it become e times rarer.
    slope: f64,
}

impl Tail {
    /// None if there is no radius, or the scores around it are all the same.
    fn fit(sorted: &[f64], rank: usize) -> Option<Self> {
        let groups = sorted.len();
        let valid = sorted.partition_point(|&score| score < f64::INFINITY);
        if rank > valid {
            return None;
        }
        let origin = sorted[0].min(0.0);
        let root = |rank: usize| match rank {
            0 => 0.0,
            _ => (sorted[rank - 1] - origin).powf(1.0 / f64::from(ROOT)),
        };
        let reach = (FIT_REACH * (groups as f64).sqrt()).ceil() as usize;
        let ranks = rank.saturating_sub(reach)..valid.min(rank + reach);
        // In an exponential tail, each gap times the number of scores above it has the same mean.
        let gaps = ranks.clone().map(|rank| (root(rank + 1) - root(rank)) * (groups - rank) as f64);
        let slope = DAMPING * gaps.sum::<f64>() / ranks.len() as f64;
        (slope > 0.0).then(|| Self { origin, root: root(rank), slope })
    }

    /// The score that is exceeded so many times more rarely than the radius.
    fn score(&self, rarer: f64) -> f64 {
        self.origin + (self.root + self.slope * rarer.ln()).max(0.0).powi(ROOT)
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn a_tail_is_recovered_from_its_expected_order_statistics() {
        let mut root = 0.0;
        let next = |above: usize| {
            root += 0.2 / above as f64;
            f64::powi(root, ROOT)
        };
        let sorted = (1..=99).rev().map(next).collect_vec();
        let tail = Tail::fit(&sorted, 95).unwrap();
        assert!((tail.slope - DAMPING * 0.2).abs() < 1e-12);
        assert!((tail.score(1.0) - sorted[94]).abs() < 1e-12);
    }
}
