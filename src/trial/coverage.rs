//! Tests whether a radius covers too few evaluation groups to be put down to chance.
//!
//! If the roles are exchangeable, the k-th of n scores covers a beta-binomial number of m new groups,
//! with the shapes k and n + 1 − k. Ties can only add to that number, so they raise no false alarm.
//! With weights no such law is exact. [`as_unweighted`] gives the nearest. Where groups depend on each
//! other, their blocks must show the shortfall too.

use common::diagnostic::{Diagnostic, count};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use statrs::function::factorial::ln_binomial;

use super::dependent::chance_of_excess;
use super::judged::Trial;
use crate::evidence::{Calibration, Sample, Scores, worst_by_group};
use crate::study::Role;

/// The chance that any guarantee of a sound study is said to have failed.
const FALSE_ALARMS: f64 = 0.01;
const MOST_NOTES: usize = 3;

/// One radius, held against the evaluation groups of its stratum.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct CoverageTest {
    pub object: String,
    pub claim: String,
    pub evidence: String,
    pub seed: Option<u64>,
    pub stratum: String,
    /// The entry of `shifted` that the groups have, if any.
    #[serde(default)]
    pub shifted: Option<String>,
    #[serde(default, rename = "decision")]
    pub is_decision: bool,
    pub groups: usize,
    /// The groups whose score is within the radius.
    pub covered: usize,
    /// The share that such a radius covers on average.
    pub promised: f64,
    /// The chance of covering no more than this.
    pub p_value: f64,
}

/// One test for each stratum that has a radius and something to cover, and as many for each shift.
pub(super) fn coverage_tests(trial: &Trial, scores: &Scores) -> Vec<CoverageTest> {
    let (Some(conformal), samples) = (trial.criterion.standard.conformal(), &trial.subject.samples)
    else {
        return vec![];
    };
    let calibrating = trial.strata.divide(samples.of(Role::Calibration));
    let test = |shift: Option<&str>, stratum: usize, samples: &[Sample]| {
        let calibration = &trial.verdicts.calibrations[stratum];
        if samples.is_empty() || calibration.radius.is_none() && calibration.weighted.is_none() {
            return None;
        }
        // A group that is too heavy for any radius gets no verdict, and so is no miss.
        let weight_if_missed = |sample: &Sample| {
            let (score, weight) = (scores.get(sample.position), scores.weight(sample.position));
            let is_missed = calibration.radius_at(weight).is_ok_and(|radius| score > radius);
            (sample.group, if is_missed { weight } else { 0.0 })
        };
        let groups = worst_by_group(samples.iter().map(weight_if_missed));
        let missed = groups.iter().map(|&(_, weight)| weight).filter(|&it| it > 0.0).collect_vec();
        let (covered, level) = (groups.len() - missed.len(), conformal.level.value());
        let [rank, n] = as_unweighted(calibration, level, &missed);
        let roles = [&calibrating[stratum], samples];
        let by_blocks =
            chance_of_excess(&trial.subject.samples, roles, |it| weight_if_missed(it).1 > 0.0);
        Some(CoverageTest {
            object: trial.subject.object.name.clone(),
            claim: trial.contract.claim.clone(),
            evidence: trial.evidence(),
            seed: trial.run.seed,
            stratum: trial.strata.names[stratum].clone(),
            shifted: shift.map(str::to_owned),
            is_decision: conformal.is_decision,
            groups: groups.len(),
            covered,
            promised: conformal.reweight.as_ref().map_or(rank as f64 / (n + 1) as f64, |_| level),
            p_value: chance_of_at_most(covered, groups.len(), rank, n)
                .max(by_blocks.unwrap_or(0.0)),
        })
    };
    let of_shift = |shift| {
        let strata = trial.strata.divide(samples.ranked(shift)).into_iter().enumerate();
        strata.filter_map(move |(stratum, samples)| test(shift, stratum, &samples))
    };
    [None].into_iter().chain(samples.shifts().map(Some)).flat_map(of_shift).collect()
}

/// The rank and the number of groups of an unweighted calibration whose coverage varies as much.
/// What counts is the weight of the groups near the radius, which the `missed` ones show.
fn as_unweighted(calibration: &Calibration, level: f64, missed: &[f64]) -> [usize; 2] {
    let Some(weighted) = &calibration.weighted else {
        return [calibration.rank, calibration.groups()];
    };
    let typical = missed.iter().map(|&it| weighted.relative(it) / missed.len() as f64).sum::<f64>();
    let n = ((weighted.total() / typical) as usize).min(calibration.groups()).max(1);
    [(((n + 1) as f64 * level) as usize).clamp(1, n), n]
}

impl CoverageTest {
    /// Whether it fails, if the study makes so many `tests`.
    pub(super) fn fails_among(&self, tests: usize) -> bool {
        self.p_value <= FALSE_ALARMS / tests as f64
    }

    /// As in "`warm` on `rod`, seed 2: 14 of 200 groups are covered, where 95% were promised".
    pub fn describe(&self) -> String {
        let Self { claim, object, covered, .. } = self;
        let seed = self.seed.map_or(String::new(), |seed| format!(", seed {seed}"));
        let stratum =
            if self.stratum.is_empty() { "" } else { &format!(", in `{}`", self.stratum) };
        let (groups, promised) = (count(self.groups, "group"), 100.0 * self.promised);
        let outcome = match self.is_decision {
            true => format!(
                "{} of {groups} have a wrong or invalid verdict, not at most about {:.0}%",
                self.groups - covered,
                100.0 - promised
            ),
            false => format!("its regions cover {covered} of {groups}, not about {promised:.0}%"),
        };
        format!("`{claim}` on `{object}`{seed}{stratum}: {outcome}")
    }

    /// What has gone wrong in all these `failures` of some `methods`, as a clause.
    pub fn sum_up<'a>(methods: &str, mut failures: impl Iterator<Item = &'a Self>) -> String {
        match failures.all(|failure| failure.is_decision) {
            true => format!(
                "the verdicts of {methods} are wrong or invalid in too many evaluation groups"
            ),
            false => format!("the regions of {methods} cover too few evaluation groups"),
        }
    }
}

/// Of all the orders of the n + m scores, the share in which at most so many of the m new ones come
/// before the calibration's score of this `rank`.
fn chance_of_at_most(covered: usize, m: usize, rank: usize, n: usize) -> f64 {
    let orders = |new: usize, old: usize| ln_binomial((new + old) as u64, old as u64);
    let all = orders(m, n);
    let exactly =
        |before: usize| (orders(before, rank - 1) + orders(m - before, n - rank) - all).exp();
    (0..=covered).map(exactly).sum::<f64>().min(1.0)
}

/// The warning for a method that has these `failures`, if it has any.
pub(super) fn warning<'a>(
    method: &str,
    failures: impl Iterator<Item = &'a CoverageTest>,
) -> Option<Diagnostic> {
    let failures = failures.sorted_by(|a, b| a.p_value.total_cmp(&b.p_value)).collect_vec();
    let notes = failures.iter().map(|failure| failure.describe() + ".").unique().collect_vec();
    let more = notes.len().checked_sub(MOST_NOTES).filter(|&more| more > 0);
    let more = more.map(|more| format!("`leaderboard.json` lists {more} more."));
    let title = CoverageTest::sum_up(&format!("`{method}`"), failures.iter().copied());
    let warning = notes
        .into_iter()
        .take(MOST_NOTES)
        .chain(more)
        .fold(Diagnostic::warning("coverage-failed", title), Diagnostic::note);
    let effect = "That is beyond chance, so its guarantee has failed there, and its verdicts may well be wrong.";
    let help = "look for what sets the evaluation samples apart: a later time, another regime, or \
                calibration samples that the method was trained on";
    (!failures.is_empty()).then(|| warning.note(effect).help(help))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chance_is_the_share_of_all_orders() {
        let (n, m) = (5, 4);
        let orders = (0..n + m).combinations(n).collect_vec();
        for (rank, covered) in (1..=n).cartesian_product(0..=m) {
            let as_few = orders.iter().filter(|places| places[rank - 1] - (rank - 1) <= covered);
            let expected = as_few.count() as f64 / orders.len() as f64;
            assert!((chance_of_at_most(covered, m, rank, n) - expected).abs() < 1e-12);
        }
    }
}
