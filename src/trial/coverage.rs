//! Tests whether a radius covers too few evaluation groups to be put down to chance.
//!
//! If the roles are exchangeable, the k-th of n scores covers a beta-binomial number of m new groups,
//! with the shapes k and n + 1 − k. Ties can only add to that number, so they raise no false alarm.

use common::diagnostic::{Diagnostic, count};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use statrs::function::factorial::ln_binomial;

use super::judged::Trial;
use crate::evidence::{Scores, worst_by_group};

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
    pub groups: usize,
    pub covered: usize,
    /// The share that such a radius covers on average.
    pub promised: f64,
    /// The chance of covering no more than this.
    pub p_value: f64,
}

/// One test for each stratum that has a region and something to cover.
pub(super) fn coverage_tests(trial: &Trial, scores: &Scores) -> Vec<CoverageTest> {
    let strata = itertools::izip!(
        &trial.strata.names,
        trial.strata.divide(trial.samples()),
        &trial.verdicts.calibrations
    );
    let tests = strata.filter_map(|(stratum, samples, calibration)| {
        let radius = calibration.radius.filter(|_| !samples.is_empty())?;
        let groups = worst_by_group(
            samples.iter().map(|sample| (sample.group, scores.get(sample.position))),
        );
        let covered = groups.iter().filter(|&&(_, score)| score <= radius).count();
        Some(CoverageTest {
            object: trial.subject.object.name.clone(),
            claim: trial.contract.claim.clone(),
            evidence: trial.evidence(),
            seed: trial.run.seed,
            stratum: stratum.clone(),
            groups: groups.len(),
            covered,
            promised: calibration.rank as f64 / (calibration.groups() + 1) as f64,
            p_value: chance_of_at_most(
                covered,
                groups.len(),
                calibration.rank,
                calibration.groups(),
            ),
        })
    });
    tests.collect()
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
        format!(
            "`{claim}` on `{object}`{seed}{stratum}: its regions cover {covered} of {groups}, not about {promised:.0}%"
        )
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
    let title = format!("the regions of `{method}` cover too few evaluation groups");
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
