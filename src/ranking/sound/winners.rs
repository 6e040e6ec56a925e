//! Drops the methods that another is clearly ahead of, until none is left to drop.

use std::collections::HashMap;

use itertools::Itertools;

use super::estimates::Estimates;
use crate::ranking::standing::Standing;

/// The chance of dropping any of the best methods, and of any interval missing its value.
pub(in crate::ranking) const RISK: f64 = 0.05;

/// The standings of these `methods`, of which only the `eligible` can win or beat another. A lead
/// counts if it passes the t test and then the `second_test`, which gives a p-value.
pub(in crate::ranking) fn standings(
    estimates: &Estimates,
    methods: &[usize],
    eligible: &[usize],
    second_test: impl Fn([usize; 2]) -> f64,
) -> Vec<Standing> {
    let interval = |&method: &usize| {
        (
            estimates.value(method),
            estimates.half_width(method, None, false, RISK / (2 * methods.len()) as f64),
        )
    };
    let mut standings =
        Standing::of_all(estimates.endpoint, &methods.iter().map(interval).collect_vec());
    let best_first = eligible
        .iter()
        .copied()
        .sorted_by(|&a, &b| estimates.value(b).total_cmp(&estimates.value(a)));
    let (best_first, mut p_values) = (best_first.collect_vec(), HashMap::new());
    let mut left = best_first.clone();
    while left.len() > 1 {
        let (before, risk) = (left.len(), RISK / (left.len() * (eligible.len() - 1)) as f64);
        let mut beats = |pair| {
            estimates.leads(pair, risk)
                && *p_values.entry(pair).or_insert_with(|| second_test(pair)) <= risk
        };
        left.retain(|&method| !best_first.iter().any(|&other| beats([other, method])));
        if left.len() == before {
            break;
        }
    }
    for (standing, method) in standings.iter_mut().zip(methods) {
        standing.wins = left.contains(method);
    }
    standings
}
