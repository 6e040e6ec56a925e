//! Rates, with confidence bounds that count independent groups and never their records.

use std::collections::BTreeMap;
use std::f64::consts::E;

use lang::contract::Conformal;
use serde::{Deserialize, Serialize};
use statrs::function::beta::beta_reg;

/// The chance that any bound of one table is wrong. The table's bounds share it equally.
pub(crate) const RISK: f64 = 0.05;

/// The exact (Clopper-Pearson) lower bound, which is wrong with a chance of at most `risk`.
fn lower_bound(hits: usize, trials: usize, risk: f64) -> f64 {
    if hits == 0 {
        return 0.0;
    }
    // By bisection, since the inverse that statrs has stops short for a million trials.
    let tail = |chance| beta_reg(hits as f64, (trials - hits + 1) as f64, chance);
    let (mut low, mut high) = (0.0, hits as f64 / trials as f64);
    for _ in 0..f64::MANTISSA_DIGITS {
        let middle = high.midpoint(low);
        if tail(middle) <= risk { low = middle } else { high = middle }
    }
    low
}

fn upper_bound(hits: usize, trials: usize, risk: f64) -> f64 {
    1.0 - lower_bound(trials - hits, trials, risk)
}

/// The coverage that a radius from so many groups falls below with a chance of `risk`.
pub(crate) fn coverage_at_worst(region: &Conformal, groups: usize, risk: f64) -> f64 {
    let rank = region.rank(groups);
    // That coverage has the beta distribution whose quantile is the binomial bound.
    if rank > groups { 0.0 } else { lower_bound(rank, groups, risk) }
}

/// An object's place in the study, and a group's place in the object.
pub(crate) type GroupId = (usize, usize);

/// How many of each group's records have some property.
#[derive(Clone, Default)]
pub(crate) struct Counts(BTreeMap<GroupId, GroupCount>);

#[derive(Clone, Copy, Default)]
struct GroupCount {
    hits: usize,
    records: usize,
}

/// A value with its confidence interval.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Estimate {
    pub value: f64,
    pub lower: f64,
    pub upper: f64,
}

impl Counts {
    pub fn add(&mut self, group: GroupId, is_hit: bool) {
        let count = self.0.entry(group).or_default();
        count.hits += usize::from(is_hit);
        count.records += 1;
    }

    pub fn absorb(&mut self, other: &Counts) {
        for (&group, more) in &other.0 {
            let count = self.0.entry(group).or_default();
            count.hits += more.hits;
            count.records += more.records;
        }
    }

    pub fn hits(&self) -> usize {
        self.0.values().map(|count| count.hits).sum()
    }

    pub fn records(&self) -> usize {
        self.0.values().map(|count| count.records).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn groups(&self) -> usize {
        self.0.len()
    }

    /// A lower bound on the chance that all the records of a group are hits.
    pub fn flawless_at_least(&self, risk: f64) -> f64 {
        let flawless = self.0.values().filter(|count| count.hits == count.records).count();
        lower_bound(flawless, self.groups(), risk)
    }

    /// The mean of the groups' shares of hits. There is at least one record.
    pub fn share(&self) -> f64 {
        self.sum_of_shares() / self.groups() as f64
    }

    fn sum_of_shares(&self) -> f64 {
        self.0.values().map(|count| count.hits as f64 / count.records as f64).sum()
    }

    /// The mean of the groups' shares, with bounds. Each end is wrong with a chance of at most `risk`.
    pub fn rate(&self, risk: f64) -> Estimate {
        let (groups, sum) = (self.groups(), self.sum_of_shares());
        // A group of several records gives a share, not a yes or no. By Bentkus's inequality the
        // tail of a sum of shares is at most e times the binomial's, however the records depend.
        let risk = if self.records() == groups { risk } else { risk / E };
        Estimate {
            value: self.share(),
            lower: lower_bound(sum.floor() as usize, groups, risk),
            upper: upper_bound(sum.ceil() as usize, groups, risk),
        }
    }
}

impl Estimate {
    pub fn within(self, least: f64, most: f64) -> Self {
        Self { lower: self.lower.max(least), upper: self.upper.min(most), ..self }
    }

    pub fn minus(self, other: Estimate) -> Estimate {
        Estimate {
            value: self.value - other.value,
            lower: self.lower - other.upper,
            upper: self.upper - other.lower,
        }
    }
}

/// How a rate stands to its threshold.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ThresholdOutcome {
    Met,
    Missed,
    TooFewGroups,
    /// There was no case to take a rate from.
    Untested,
}

impl ThresholdOutcome {
    pub fn new(is_met: bool, is_missed: bool) -> Self {
        match (is_met, is_missed) {
            (true, _) => Self::Met,
            (_, true) => Self::Missed,
            _ => Self::TooFewGroups,
        }
    }
}

#[cfg(test)]
impl Counts {
    /// Groups of one record each.
    pub fn of_singles(hits: usize, groups: usize) -> Self {
        let mut counts = Self::default();
        (0..groups).for_each(|group| counts.add((0, group), group < hits));
        counts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The chance of at least `hits`, summed term by term in logarithms.
    fn tail(hits: usize, trials: usize, p: f64) -> f64 {
        let (mut log_term, mut sum) = (trials as f64 * p.ln(), 0.0);
        for k in (hits..=trials).rev() {
            sum += log_term.exp();
            log_term += (k as f64 / (trials - k + 1) as f64 * (1.0 - p) / p).ln();
        }
        sum
    }

    #[test]
    fn a_lower_bound_leaves_its_risk_in_the_tail() {
        let large = [(950_000, 1_000_000), (3, 1_000_000), (999_999, 1_000_000)];
        for (hits, trials) in [(1, 1), (1, 9), (38, 39), (958, 13_440)].into_iter().chain(large) {
            for risk in [0.05, 1e-3, 1e-6] {
                let tail = tail(hits, trials, lower_bound(hits, trials, risk));
                assert!((tail / risk - 1.0).abs() < 1e-3, "{hits} of {trials}: {tail} for {risk}");
            }
        }
    }

    #[test]
    fn copies_do_not_narrow_a_bound() {
        let (once, mut often) = (Counts::of_singles(15, 20), Counts::default());
        (0..50).for_each(|_| often.absorb(&once));
        assert_eq!((often.records(), often.groups()), (1000, 20));
        assert_eq!(often.flawless_at_least(RISK), once.flawless_at_least(RISK));
        let (once, often) = (once.rate(RISK), often.rate(RISK));
        assert!(often.value == 0.75 && often.lower < once.lower && often.upper > once.upper);
    }
}
