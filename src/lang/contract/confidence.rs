//! The rank whose coverage reaches a level for most calibration sets, and not just on average.
//!
//! The k-th of n scores covers with a chance that is Beta(k, n + 1 - k). That reaches the level
//! exactly when fewer than k of n trials succeed, each with the level as its chance.

use num_bigint::BigInt;
use num_traits::Pow;

use super::Level;

/// Floating point settles a comparison unless its sides are this close, relatively. Its own error
/// is some 1e-16 for each step from the likeliest count.
const TOO_CLOSE: f64 = 1e-10;
/// The longest integers with which a close comparison is settled. Beyond them the higher rank is taken.
const MOST_BITS: u64 = 1 << 17;

/// The least k with P(Binomial(groups, level) < k) ≥ confidence. It is at most `groups + 1`.
pub(super) fn rank(level: &Level, confidence: &Level, groups: usize) -> usize {
    let (least, weights) = binomial_weights(level, groups);
    // Each tail is summed from its own end, so both keep their precision however small they are.
    let mut tails = vec![0.0; weights.len()];
    for index in (1..weights.len()).rev() {
        tails[index - 1] = tails[index] + weights[index];
    }
    let (hit, miss) = (confidence.value(), confidence.complement().value());
    let mut head = 0.0;
    for (index, (weight, tail)) in weights.iter().zip(tails).enumerate() {
        head += weight;
        let (rank, have, need) = (least + index + 1, head * miss, tail * hit);
        let is_close = have >= need * (1.0 - TOO_CLOSE);
        if have > need * (1.0 + TOO_CLOSE)
            || is_close && surely_reaches(level, confidence, groups, rank)
        {
            return rank;
        }
    }
    groups + 1
}

/// The least n with 1 - level^n ≥ confidence.
pub(super) fn groups_needed(level: &Level, confidence: &Level) -> usize {
    let guess = confidence.complement().ln() / level.ln();
    // No study is this large, so the last digit does not matter.
    if !(0.0..1e12).contains(&guess) {
        return guess.abs() as usize;
    }
    let mut groups = (guess as usize).saturating_sub(1);
    while rank(level, confidence, groups) > groups {
        groups += 1;
    }
    groups
}

/// The chances of each count of successes, relative to the likeliest, from the least count whose
/// chance is not negligible. The incomplete beta function of statrs stops short for large counts.
fn binomial_weights(level: &Level, trials: usize) -> (usize, Vec<f64>) {
    let odds = level.value() / level.complement().value();
    let step_up = |count: usize| odds * (trials - count) as f64 / (count + 1) as f64;
    let likeliest = level.rank(trials) - 1;
    let mut weights = vec![1.0];
    extend(&mut weights, (0..likeliest).rev().map(|count| step_up(count).recip()));
    let least = likeliest + 1 - weights.len();
    weights.reverse();
    extend(&mut weights, (likeliest..trials).map(step_up));
    (least, weights)
}

fn extend(weights: &mut Vec<f64>, ratios: impl Iterator<Item = f64>) {
    for ratio in ratios {
        let next = weights[weights.len() - 1] * ratio;
        if !next.is_normal() {
            return;
        }
        weights.push(next);
    }
}

/// Whether a rank reaches the level with this confidence, worked out in whole numbers.
fn surely_reaches(level: &Level, confidence: &Level, trials: usize, rank: usize) -> bool {
    // By symmetry, the middle rank reaches a level of one half exactly half the time.
    if *level == level.complement() && 2 * rank == trials + 1 {
        return confidence.exact() <= level.exact();
    }
    let (success, whole) = (level.exact().numer(), level.exact().denom());
    if whole.bits().saturating_mul(trials as u64) > MOST_BITS {
        return false;
    }
    let failure = whole - success;
    let (mut term, mut sum) = (Pow::pow(&failure, trials), BigInt::ZERO);
    for count in 0..rank {
        sum += &term;
        term = term * (success * (trials - count)) / (&failure * (count + 1));
    }
    sum * confidence.exact().denom() >= Pow::pow(whole, trials) * confidence.exact().numer()
}
