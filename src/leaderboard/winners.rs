//! Simultaneous intervals, ranks and winner sets.

use itertools::Itertools;
use serde::Serialize;

use super::panel::Endpoint;
use crate::contract::quantile;

const CONFIDENCE: f64 = 0.95;
/// Equal means can differ by the rounding of their sums. This much, relative, counts as none.
const ROUNDING: f64 = 1e-12;

/// One method on one endpoint.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Standing {
    pub value: f64,
    pub lower: f64,
    pub upper: f64,
    /// Methods that tie share the better rank.
    pub rank: usize,
    /// Every draw gave the same value, so the interval says nothing about uncertainty.
    pub degenerate: bool,
    pub wins: bool,
}

impl Standing {
    /// No more certain than `other`, which has the same value and fewer sources of doubt.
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

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Comparison {
    Disjoint,
    Match,
    Unresolved,
    /// A method has no Q.
    Unavailable,
}

impl Comparison {
    /// From whether each method wins on Q and on S.
    pub(super) fn of(wins: &[(bool, bool)]) -> Self {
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
struct Series {
    estimate: f64,
    errors: Vec<f64>,
}

/// `estimates` holds the endpoints of each method in turn, and `draws` the same for each draw.
pub(super) fn standings(
    endpoint: Endpoint,
    methods: &[usize],
    estimates: &[f64],
    draws: &[f64],
) -> Vec<Standing> {
    let series = |&method: &usize| {
        let column = Endpoint::COUNT * method + endpoint as usize;
        let errors = draws.chunks(estimates.len()).map(|draw| draw[column] - estimates[column]);
        Series { estimate: estimates[column], errors: errors.collect() }
    };
    let all = methods.iter().map(series).collect_vec();
    // A method's own interval is that of its difference from zero.
    let zero = Series { estimate: 0.0, errors: vec![0.0; draws.len() / estimates.len()] };
    let widths = half_widths(&all.iter().map(|series| [series, &zero]).collect_vec());
    let pairs = (0..all.len()).array_combinations().collect_vec();
    let lead_widths = half_widths(&pairs.iter().map(|&[a, b]| [&all[a], &all[b]]).collect_vec());

    let [least, most] = match endpoint {
        Endpoint::Q => [f64::NEG_INFINITY, 0.0],
        Endpoint::S | Endpoint::Recalibrated => [0.0, 1.0],
    };
    let standing = |(series, width): (&Series, f64)| Standing {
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

fn noise([a, b]: [&Series; 2]) -> f64 {
    ROUNDING * a.estimate.abs().max(b.estimate.abs())
}

/// c·sd for each difference, with c the 95% quantile of the largest standardised deviation.
fn half_widths(differences: &[[&Series; 2]]) -> Vec<f64> {
    let draws = differences.first().map_or(0, |[a, _]| a.errors.len());
    let mut largest = vec![0.0_f64; draws];
    let deviation = |&[a, b]: &[&Series; 2]| {
        let errors = || a.errors.iter().zip(&b.errors).map(|(a, b)| a - b);
        let mean = errors().sum::<f64>() / draws as f64;
        // The squares of a diverged model's errors could overflow.
        let scale = errors().fold(1.0, |scale, error| error.abs().max(scale));
        let squares = errors().map(|error| ((error - mean) / scale).powi(2));
        let sd = scale * (squares.sum::<f64>() / draws as f64).sqrt();
        if sd <= noise([a, b]) {
            return 0.0;
        }
        for (largest, error) in largest.iter_mut().zip(errors()) {
            *largest = largest.max(error.abs() / sd);
        }
        sd
    };
    let deviations = differences.iter().map(deviation).collect_vec();
    let c = quantile(largest.into_iter().map(|largest| (largest, 1.0)), CONFIDENCE);
    deviations.into_iter().map(|sd| c * sd).collect()
}
