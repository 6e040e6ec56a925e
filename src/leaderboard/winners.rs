//! Simultaneous intervals, ranks and winner sets.

use itertools::Itertools;
use serde::Serialize;

use super::bootstrap::Means;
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

pub(super) fn standings(
    endpoint: Endpoint,
    methods: &[usize],
    estimates: &Means,
    draws: &[Means],
) -> Vec<Standing> {
    let of = |means: &Means, method: usize| means[methods[method]][endpoint as usize];
    let noise = |a: usize, b: usize| ROUNDING * of(estimates, a).abs().max(of(estimates, b).abs());
    let lead = |means: &Means, (a, b): (usize, usize)| of(means, a) - of(means, b);
    let everyone = 0..methods.len();
    let pairs =
        everyone.clone().cartesian_product(everyone.clone()).filter(|(a, b)| a != b).collect_vec();

    let widths = half_widths(methods.len(), of, |method| noise(method, method), estimates, draws);
    let lead_widths = half_widths(
        pairs.len(),
        |means, pair| lead(means, pairs[pair]),
        |pair| noise(pairs[pair].0, pairs[pair].1),
        estimates,
        draws,
    );
    let [least, most] = match endpoint {
        Endpoint::Q => [f64::NEG_INFINITY, 0.0],
        Endpoint::S => [0.0, 1.0],
    };
    let standing = |method: usize| {
        let rivals = || pairs.iter().zip(&lead_widths).filter(|((_, behind), _)| *behind == method);
        let leads_by =
            |&(a, b): &(usize, usize), width: f64| lead(estimates, (a, b)) - width > noise(a, b);
        let value = of(estimates, method);
        Standing {
            value,
            lower: (value - widths[method]).clamp(least, most),
            upper: (value + widths[method]).clamp(least, most),
            rank: 1 + rivals().filter(|(pair, _)| leads_by(pair, 0.0)).count(),
            degenerate: widths[method] == 0.0,
            wins: !rivals().any(|(pair, &width)| leads_by(pair, width)),
        }
    };
    everyone.map(standing).collect()
}

/// c·sd for each of `n` statistics, with c the 95% quantile of the largest standardised deviation.
fn half_widths(
    n: usize,
    statistic: impl Fn(&Means, usize) -> f64,
    noise: impl Fn(usize) -> f64,
    estimates: &Means,
    draws: &[Means],
) -> Vec<f64> {
    let deviation = |which: usize| {
        let estimate = statistic(estimates, which);
        let errors = || draws.iter().map(|draw| statistic(draw, which) - estimate);
        let mean = errors().sum::<f64>() / draws.len() as f64;
        let sd =
            (errors().map(|error| (error - mean).powi(2)).sum::<f64>() / draws.len() as f64).sqrt();
        (estimate, if sd > noise(which) { sd } else { 0.0 })
    };
    let deviations = (0..n).map(deviation).collect_vec();
    let largest = |draw: &Means| {
        let varying = deviations.iter().enumerate().filter(|(_, (_, sd))| *sd > 0.0);
        varying
            .map(|(which, (estimate, sd))| (statistic(draw, which) - estimate).abs() / sd)
            .fold(0.0, f64::max)
    };
    let c = quantile(draws.iter().map(|draw| (largest(draw), 1.0)), CONFIDENCE);
    deviations.iter().map(|(_, sd)| c * sd).collect()
}
