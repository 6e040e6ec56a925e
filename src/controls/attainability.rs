//! Whether a near-exact artifact can decide a contract both ways, and abstains at its boundaries.

use common::diagnostic::count;
use itertools::Itertools;
use lang::contract::Contract;
use serde::{Deserialize, Serialize};

use super::artifact::Control;
use super::binomial::{Counts, RISK};
use super::oracle::{ContractTest, Regime};
use super::pool::ReferencePool;
use crate::document::numbers::rounded;
use crate::evidence::as_region;

/// The least share of each side's separated cases that the oracle must resolve, in percent.
const RESOLVED: usize = 95;

/// A sound oracle leaves near cases unknown a little less often than its level. This is how many
/// points it may fall below, which allows for the chance in 48 cases and in its radius.
const NEAR_SLACK: usize = 25;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Attainment {
    Attained,
    Missed,
    Unreachable,
    Untested,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct AttainabilityRecord {
    pub object: String,
    pub claim: String,
    pub outcome: Attainment,
    calibration_cases: usize,
    radius: Option<f64>,
    pub focal: SideRecord,
    pub complement: SideRecord,
    pub near: NearRecord,
    unreached_complements: Vec<String>,
    controls: Vec<ControlRecord>,
    /// Where the test fell short, and why. They are only printed.
    #[serde(skip)]
    pub remarks: Vec<String>,
}

/// The cases that lie clearly inside the focal set, or clearly inside a complement.
#[derive(Serialize, Deserialize)]
pub(crate) struct SideRecord {
    pub cases: usize,
    pub constructed: usize,
    pub groups: usize,
    pub correct: usize,
    /// A bound on the chance that a new source's cases are all resolved. Absent with no cases.
    pub lower: Option<f64>,
}

/// The cases that lie near a boundary.
#[derive(Serialize, Deserialize)]
pub(crate) struct NearRecord {
    pub cases: usize,
    pub constructed: usize,
    groups: usize,
    pub unknown: usize,
}

#[derive(Serialize, Deserialize)]
struct ControlRecord {
    control: Control,
    radius: Option<f64>,
    correct: usize,
}

impl AttainabilityRecord {
    /// `contracts` is the number of contracts that share the risk of the bounds.
    pub(super) fn new(
        pool: &ReferencePool,
        contract: &Contract,
        test: &ContractTest,
        contracts: usize,
    ) -> Self {
        let misses = misses(contract, test);
        let outcome = if pool.sources.is_empty() {
            Attainment::Untested
        } else if test.focal.counts.is_empty() || !test.unreached.is_empty() {
            Attainment::Unreachable
        } else if misses.is_empty() {
            Attainment::Attained
        } else {
            Attainment::Missed
        };
        let side = |Regime { counts, constructed }: &Regime| SideRecord {
            cases: counts.records(),
            constructed: *constructed,
            groups: counts.groups(),
            correct: counts.hits(),
            lower: (!counts.is_empty()).then(|| simultaneous_bound(counts, contracts)),
        };
        let SideRecord { cases, constructed, groups, correct: unknown, .. } = side(&test.near);
        let controls = test.controls.iter().map(|&(control, radius, ref counts)| ControlRecord {
            control,
            radius,
            correct: counts.hits(),
        });
        let remarks = [limits(contract, test), misses].concat();
        Self {
            object: pool.subject.object.name.clone(),
            claim: contract.claim.clone(),
            outcome,
            calibration_cases: test.calibration_cases,
            radius: test.oracle_radius,
            focal: side(&test.focal),
            complement: side(&test.complement),
            near: NearRecord { cases, constructed, groups, unknown },
            unreached_complements: test.unreached.clone(),
            controls: controls.collect(),
            remarks: if outcome == Attainment::Untested { vec![] } else { remarks },
        }
    }
}

/// What the test could not try.
fn limits(contract: &Contract, test: &ContractTest) -> Vec<String> {
    let (standard, mut found) = (contract.primary(), vec![]);
    let has_terms = standard.scale().or(standard.reweight()).is_some();
    if !standard.has_regions() || has_terms || standard.joint().is_some() {
        found.push(format!("it is tested with a plain region, in place of {standard}"));
    }
    if test.focal.counts.is_empty() {
        found.push("no case was found clearly inside the focal set".to_owned());
    }
    if !test.unreached.is_empty() {
        let names = test.unreached.iter().map(|name| format!("`{name}`")).join(" or ");
        found.push(format!("no case was found clearly inside {names}"));
    }
    if test.near.counts.is_empty() {
        found.push("no case was found near a boundary, so abstention is untested".to_owned());
    }
    found
}

/// Where the oracle falls short of what is asked of it.
fn misses(contract: &Contract, test: &ContractTest) -> Vec<String> {
    let is_under =
        |Regime { counts, .. }: &Regime, percent| 100 * counts.hits() < percent * counts.records();
    let mut found = vec![];
    if is_under(&test.focal, RESOLVED) || is_under(&test.complement, RESOLVED) {
        let cases = count(test.calibration_cases, "calibration case");
        let cause = test.oracle_radius.map_or(format!("{cases} gave it no radius"), |radius| {
            format!("its radius is {}", contract.coordinate.unit.show(rounded(radius, 3)))
        });
        found.push(format!("the oracle resolves under {RESOLVED}% of a side; {cause}"));
    }
    let level = 100.0 * as_region(contract.primary()).level.value();
    let least = (level.round() as usize).saturating_sub(NEAR_SLACK);
    if is_under(&test.near, least) {
        found.push(format!("the oracle leaves under {least}% of the near cases unknown"));
    }
    found
}

/// The risk is shared among both sides of every contract.
fn simultaneous_bound(side: &Counts, contracts: usize) -> f64 {
    side.flawless_at_least(RISK / (2 * contracts) as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_papers_counts_give_its_bounds() {
        let side = Counts::of_singles(96, 96);
        let percent = |contracts| format!("{:.1}", 100.0 * simultaneous_bound(&side, contracts));
        assert_eq!([percent(70), percent(34)], ["92.1", "92.8"]);
    }
}
