//! Whether a near-exact artifact can decide a contract both ways, and abstains at its boundaries.

use lang::contract::{Contract, Object};
use serde::{Deserialize, Serialize};

use super::binomial::RISK;
use super::evidence::Demand;
use super::probe::{Probe, Regime};

/// The least share of each side's separated cases that the oracle must resolve, in percent.
pub(crate) const RESOLVED: usize = 95;

/// A sound oracle leaves near cases unknown a little less often than its level. This is how many
/// points it may fall below, which allows for the chance in 48 cases and in its radius.
const NEAR_SLACK: usize = 25;

pub(crate) struct Attainability<'a> {
    pub object: &'a Object,
    pub contract: &'a Contract,
    pub probe: Probe,
    pub has_sources: bool,
    /// How many contracts share the risk of the bounds.
    pub among: usize,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Outcome {
    Attained,
    Missed,
    Unreachable,
    Untested,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Attained => "attained",
            Self::Missed => "missed",
            Self::Unreachable => "unreachable",
            Self::Untested => "untested",
        }
    }
}

impl Attainability<'_> {
    pub fn outcome(&self) -> Outcome {
        let Probe { focal, complement, near, unreached, .. } = &self.probe;
        if !self.has_sources {
            Outcome::Untested
        } else if focal.is_empty() || !unreached.is_empty() {
            Outcome::Unreachable
        } else if focal.reaches(RESOLVED)
            && complement.reaches(RESOLVED)
            && near.reaches(self.least_unknown())
        {
            Outcome::Attained
        } else {
            Outcome::Missed
        }
    }

    /// The share of the near cases that the oracle must leave unknown, in percent.
    pub fn least_unknown(&self) -> usize {
        let level = 100.0 * Demand::of(self.contract.primary()).level();
        (level.round() as usize).saturating_sub(NEAR_SLACK)
    }

    /// For one side: the chance that a new source's cases are all resolved is at least this.
    pub fn lower_bound(&self, side: &Regime) -> f64 {
        simultaneous_bound(side, self.among)
    }
}

impl Regime {
    pub fn is_empty(&self) -> bool {
        self.counts.records() == 0
    }

    pub fn reaches(&self, percent: usize) -> bool {
        100 * self.counts.hits() >= percent * self.counts.records()
    }
}

/// The risk is shared among both sides of every contract.
fn simultaneous_bound(side: &Regime, contracts: usize) -> f64 {
    side.counts.flawless_at_least(RISK / (2 * contracts) as f64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::controls::Counts;

    #[test]
    fn the_papers_counts_give_its_bounds() {
        let side = Regime { counts: Counts::of_singles(96, 96), constructed: 0 };
        let percent = |contracts| format!("{:.1}", 100.0 * simultaneous_bound(&side, contracts));
        assert_eq!([percent(70), percent(34)], ["92.1", "92.8"]);
    }
}
