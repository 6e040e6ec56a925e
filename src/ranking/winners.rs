//! Simultaneous intervals, ranks and winner sets.

use itertools::Itertools;
use lang::contract::quantile;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::panel::Endpoint;
use crate::document::numbers::nan_if_null;

const CONFIDENCE: f64 = 0.95;
/// Equal means can differ by the rounding of their sums. This much, relative, counts as none.
const ROUNDING: f64 = 1e-12;

/// One method on one endpoint.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Standing {
    #[serde(deserialize_with = "nan_if_null")]
    pub value: f64,
    #[serde(deserialize_with = "nan_if_null")]
    pub lower: f64,
    #[serde(deserialize_with = "nan_if_null")]
    pub upper: f64,
    /// Methods that tie share the better rank.
    pub rank: usize,
    /// Every draw gave the same value, so the interval says nothing about uncertainty.
    pub degenerate: bool,
    /// It is not written, since a leaderboard lists its winners by name.
    #[serde(skip)]
    pub wins: bool,
}

impl Standing {
    /// No more certain than `other`, which has the same value and fewer sources of uncertainty.
    pub(super) fn widened_to(self, other: Self) -> Self {
        Self {
            lower: self.lower.min(other.lower),
            upper: self.upper.max(other.upper),
            degenerate: self.degenerate && other.degenerate,
            wins: self.wins || other.wins,
            ..self
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Comparison {
    Disjoint,
    Match,
    #[default]
    Unresolved,
    /// A method has no Q.
    Unavailable,
}

impl Comparison {
    pub const ALL: [Self; 4] = [Self::Disjoint, Self::Match, Self::Unresolved, Self::Unavailable];

    pub fn name(self) -> &'static str {
        match self {
            Self::Disjoint => "disjoint",
            Self::Match => "match",
            Self::Unresolved => "unresolved",
            Self::Unavailable => "unavailable",
        }
    }

    /// Compares the winner sets, given each method's Q, if it has one, and its S.
    pub(super) fn of_standings(all: impl Iterator<Item = (Option<Standing>, Standing)>) -> Self {
        let wins: Option<Vec<_>> = all.map(|(q, s)| Some((q?.wins, s.wins))).collect();
        wins.map_or(Self::Unavailable, |wins| Self::of(&wins))
    }

    /// Compares the winner sets, given whether each method wins on Q and on S.
    fn of(wins: &[(bool, bool)]) -> Self {
        if wins.iter().all(|(q, s)| q == s) {
            Self::Match
        } else if wins.iter().any(|&(q, s)| q && s) {
            Self::Unresolved
        } else {
            Self::Disjoint
        }
    }
}

/// One method's estimate, and how far each draw fell from it.
struct Deviations {
    estimate: f64,
    errors: Vec<f64>,
}

impl Deviations {
    fn of(endpoint: Endpoint, method: usize, estimates: &[f64], draws: &[f64]) -> Self {
        let column = Endpoint::COUNT * method + endpoint as usize;
        let errors = draws.chunks(estimates.len()).map(|draw| draw[column] - estimates[column]);
        Self { estimate: estimates[column], errors: errors.collect() }
    }
}

/// One method's endpoint less another's, with its paired 95% interval.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Lead {
    #[serde(deserialize_with = "nan_if_null")]
    pub value: f64,
    #[serde(deserialize_with = "nan_if_null")]
    pub lower: f64,
    #[serde(deserialize_with = "nan_if_null")]
    pub upper: f64,
}

/// Where an interval lies against a band around 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reading {
    Within,
    Beyond,
    Unresolved,
}

impl Lead {
    pub fn against(self, band: f64) -> Reading {
        if -band <= self.lower && self.upper <= band {
            Reading::Within
        } else if self.lower > band || self.upper < -band {
            Reading::Beyond
        } else {
            Reading::Unresolved
        }
    }
}

pub(super) fn lead(endpoint: Endpoint, pair: [usize; 2], estimates: &[f64], draws: &[f64]) -> Lead {
    let [a, b] = pair.map(|method| Deviations::of(endpoint, method, estimates, draws));
    let (value, width) = (a.estimate - b.estimate, half_widths(&[[&a, &b]])[0]);
    Lead { value, lower: value - width, upper: value + width }
}

/// `estimates` holds the endpoints of each method in turn, and `draws` the same for each draw.
pub(super) fn standings(
    endpoint: Endpoint,
    methods: &[usize],
    estimates: &[f64],
    draws: &[f64],
) -> Vec<Standing> {
    let all = methods
        .iter()
        .map(|&method| Deviations::of(endpoint, method, estimates, draws))
        .collect_vec();
    // A method's own interval is that of its difference from zero.
    let zero = Deviations { estimate: 0.0, errors: vec![0.0; draws.len() / estimates.len()] };
    let pairs = (0..all.len()).array_combinations().collect_vec();
    let (widths, lead_widths) = rayon::join(
        || half_widths(&all.iter().map(|series| [series, &zero]).collect_vec()),
        || half_widths(&pairs.iter().map(|&[a, b]| [&all[a], &all[b]]).collect_vec()),
    );

    let [least, most] = match endpoint {
        Endpoint::Q => [f64::NEG_INFINITY, 0.0],
        Endpoint::S | Endpoint::Recalibrated => [0.0, 1.0],
    };
    let standing = |(series, width): (&Deviations, f64)| Standing {
        value: series.estimate,
        lower: (series.estimate - width).clamp(least, most),
        upper: (series.estimate + width).clamp(least, most),
        rank: 1,
        degenerate: width == 0.0,
        wins: true,
    };
    let mut standings = all.iter().zip(widths).map(standing).collect_vec();
    for ([a, b], width) in pairs.into_iter().zip(lead_widths) {
        let lead = all[a].estimate - all[b].estimate;
        let noise = noise([&all[a], &all[b]]);
        let behind = &mut standings[if lead > 0.0 { b } else { a }];
        behind.rank += usize::from(lead.abs() > noise);
        behind.wins &= lead.abs() - width <= noise;
    }
    standings
}

fn noise([a, b]: [&Deviations; 2]) -> f64 {
    ROUNDING * a.estimate.abs().max(b.estimate.abs())
}

/// c·sd for each difference, with c the 95% quantile of the largest standardised deviation.
fn half_widths(differences: &[[&Deviations; 2]]) -> Vec<f64> {
    let deviations: Vec<_> = differences.par_iter().map(|&pair| deviation(pair)).collect();
    let mut largest = vec![0.0_f64; differences.first().map_or(0, |[a, _]| a.errors.len())];
    for (&pair, &sd) in differences.iter().zip(&deviations).filter(|&(_, &sd)| sd != 0.0) {
        for (largest, error) in largest.iter_mut().zip(errors(pair)) {
            *largest = largest.max(error.abs() / sd);
        }
    }
    let c = quantile(largest.into_iter().map(|largest| (largest, 1.0)), CONFIDENCE);
    deviations.into_iter().map(|sd| c * sd).collect()
}

/// How far each draw's difference fell from the estimated one.
fn errors([a, b]: [&Deviations; 2]) -> impl Iterator<Item = f64> {
    a.errors.iter().zip(&b.errors).map(|(a, b)| a - b)
}

/// The sd of a difference over the draws, or 0 if it is only rounding.
fn deviation(pair: [&Deviations; 2]) -> f64 {
    let draws = pair[0].errors.len() as f64;
    // The squares of a diverged model's errors could overflow, hence the scale.
    let (sum, scale) = errors(pair).fold((0.0, 1.0), |(sum, scale), error| {
        (sum + error, if error.abs() > scale { error.abs() } else { scale })
    });
    let mean = sum / draws;
    let squares = errors(pair).map(|error| ((error - mean) / scale).powi(2));
    let sd = scale * (squares.sum::<f64>() / draws).sqrt();
    if sd <= noise(pair) { 0.0 } else { sd }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::Comparison;

    /// The Q and S winners of the paper's 16 records (appendix B.2), one letter to a method.
    #[test]
    fn the_papers_records_are_9_disjoint_4_matching_and_3_unresolved() {
        let records = "O:V O:V F:F F:FP U:U U:U S:E S:C S:E S:S SE:SEC SE:C RD:E RD:G RDG:GE RDG:E";
        let compare = |record: &str| {
            let (q, s) = record.split_once(':').unwrap();
            let wins = "OVFPUSECRDG".chars().map(|method| (q.contains(method), s.contains(method)));
            Comparison::of(&wins.collect_vec()).name()
        };
        let counts = records.split(' ').map(compare).counts();
        assert_eq!((counts["disjoint"], counts["match"], counts["unresolved"]), (9, 4, 3));
    }
}
