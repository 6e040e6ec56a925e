//! Drops the methods that another is clearly ahead of, until none is left to drop.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use itertools::Itertools;

use super::estimates::{Estimates, RISK};

/// Remembers what the tests have shown of each pair, for the winners among other methods.
pub(in crate::ranking) struct PairTests {
    pub estimates: Estimates,
    known: Mutex<HashMap<[usize; 2], Known>>,
}

#[derive(Clone, Copy, Default)]
struct Known {
    /// The least risk at which the t test has passed, and the greatest at which it has failed.
    passed: Option<f64>,
    failed: f64,
    p_value: Option<f64>,
}

impl PairTests {
    pub fn new(estimates: Estimates) -> Self {
        Self { estimates, known: Mutex::default() }
    }

    fn known(&self) -> MutexGuard<'_, HashMap<[usize; 2], Known>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn beats(&self, pair: [usize; 2], risk: f64, second_test: impl Fn([usize; 2]) -> f64) -> bool {
        let mut known = self.known().get(&pair).copied().unwrap_or_default();
        let leads = known.passed.is_some_and(|passed| passed <= risk)
            || risk > known.failed && self.estimates.leads(pair, risk);
        match leads {
            true => known.passed = Some(known.passed.map_or(risk, |passed| passed.min(risk))),
            false => known.failed = known.failed.max(risk),
        }
        let beats = leads && *known.p_value.get_or_insert_with(|| second_test(pair)) <= risk;
        self.known().insert(pair, known);
        beats
    }

    /// The winners among the `eligible`, ascending. A lead counts if it passes the t test and then
    /// the `second_test`, which gives a p-value.
    pub fn winners(
        &self,
        eligible: &[usize],
        second_test: impl Fn([usize; 2]) -> f64,
    ) -> Vec<usize> {
        let values = eligible.iter().map(|&method| (method, self.estimates.value(method)));
        let best_first = values.sorted_by(|a, b| b.1.total_cmp(&a.1)).collect_vec();
        let mut left = best_first.clone();
        while left.len() > 1 {
            let (before, risk) = (left.len(), RISK / (left.len() * (eligible.len() - 1)) as f64);
            left.retain(|&(method, value)| {
                let mut ahead = best_first.iter().filter(|(_, other)| *other > value);
                !ahead.any(|&(other, _)| self.beats([other, method], risk, &second_test))
            });
            if left.len() == before {
                break;
            }
        }
        left.into_iter().map(|(method, _)| method).sorted().collect()
    }
}
