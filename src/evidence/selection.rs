//! Conformal selection: a p-value for each group, and Benjamini-Hochberg over a stratum's groups.
//!
//! The hypothesis is that some truth of the group lies outside the focal set. With the clipped
//! score of Jin and Candès (arXiv:2210.01408), only calibration groups of which that is true can
//! count against a new one.

use itertools::Itertools;
use lang::contract::Level;

use super::calibration::Calibration;
use super::prediction::Predictions;
use super::rule::Rule;
use super::ruling::{Ruling, Verdict};
use super::sample::Sample;

/// What selection found for one group.
#[derive(Clone, Copy, Default)]
pub(super) struct GroupSelection {
    p_value: f64,
    is_selected: bool,
    /// Why it could not have been selected.
    obstacle: Option<&'static str>,
}

impl GroupSelection {
    pub fn ruling<'a>(self, estimate: Result<f64, &'a str>) -> Ruling<'a> {
        let verdict = match estimate {
            Err(_) => Verdict::Invalid,
            Ok(_) if self.is_selected => Verdict::Supported,
            Ok(_) => Verdict::Unknown,
        };
        Ruling {
            verdict,
            estimate: estimate.ok(),
            reach: None,
            is_error_bar: false,
            complement: None,
            p_value: Some(self.p_value),
            reason: estimate.err().or(self.obstacle),
        }
    }
}

/// What is found for each group. Each stratum's part of a batch is judged together, invalid groups too.
pub(super) fn select(
    rule: Rule,
    fdr: &Level,
    predictions: Predictions,
    calibrations: &[Calibration],
    batches: &[&[Sample]],
) -> Vec<GroupSelection> {
    let mut by_group = vec![GroupSelection::default(); rule.strata.of_group.len()];
    let parts =
        batches.iter().flat_map(|batch| rule.strata.divide(batch).into_iter().zip(calibrations));
    for (batch, calibration) in parts {
        let nonconformities = predictions.nonconformities(&batch, &rule.sets.focal);
        let counts = nonconformities
            .iter()
            .map(|&(_, nonconformity)| count(nonconformity, calibration))
            .collect_vec();
        let whole = calibration.groups() + 1;
        let cutoff = benjamini_hochberg(&counts, whole, fdr);
        let shortage = fdr.is_below(1, whole as u128).then_some("too few calibration groups");
        for ((group, nonconformity), count) in nonconformities.into_iter().zip(counts) {
            let invalid =
                (nonconformity == f64::INFINITY).then_some("a sample of its group is invalid");
            by_group[group] = GroupSelection {
                p_value: count as f64 / whole as f64,
                is_selected: count <= cutoff,
                obstacle: invalid.or(shortage),
            };
        }
    }
    by_group
}

/// The p-value times n + 1. A tie counts against the group, and an invalid group's p-value is 1.
fn count(nonconformity: f64, calibration: &Calibration) -> usize {
    if nonconformity == f64::INFINITY {
        return calibration.groups() + 1;
    }
    calibration.outsiders_within(nonconformity) + 1
}

/// Of p-values `count / whole`, the largest count that is selected, or 0. That is the k-th least of
/// the m, for the largest k at which it is at most fdr × k / m.
fn benjamini_hochberg(counts: &[usize], whole: usize, fdr: &Level) -> usize {
    let (batch, mut place) = (counts.len() as u128, counts.len() as u128);
    for (equal, &count) in counts.iter().sorted_unstable().rev().dedup_with_count() {
        if !fdr.is_below(count as u128 * batch, whole as u128 * place) {
            return count;
        }
        place -= equal as u128;
    }
    0
}
