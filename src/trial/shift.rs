//! Warns where evaluation estimates do not look exchangeable with calibration estimates.
//!
//! It takes trials, so it sees no evaluation reference. The test is that of Kolmogorov and Smirnov,
//! on each group's mean estimate. Ties can only shrink its statistic, so they raise no false alarm.
//! Where groups depend on each other, their blocks must show the widest gap too.

use common::diagnostic::{Diagnostic, count};
use engine::Column;
use itertools::Itertools;

use super::dependent::chance_of_excess;
use super::judged::Trial;
use crate::evidence::{Sample, Strata};
use crate::study::Role;

/// The chance that a sound study is warned at all. It is shared out among the comparisons.
const FALSE_ALARMS: f64 = 0.01;
/// Of more groups than this in a role and stratum, evenly spaced ones are compared.
const MOST_GROUPS: usize = 4096;
/// The widest gap is the best of about so many independent tries.
const PLACES_TRIED: f64 = 10.0;
const MOST_NOTES: usize = 3;

/// One run's estimates of one contract in one stratum. Pairs hold calibration, then evaluation.
struct RoleComparison<'a> {
    trial: &'a Trial<'a>,
    stratum: usize,
    groups: [usize; 2],
    /// The estimate at which the two distributions are furthest apart.
    at: f64,
    /// How many groups lie at or below it.
    below: [usize; 2],
}

/// At most one warning for each object.
pub(crate) fn shifts(trials: &[&Trial]) -> Vec<Diagnostic> {
    // Weights declare a shift, and allow for it. All other standards of a claim have one estimate.
    let unweighted = trials.iter().copied().filter(|it| it.criterion.standard.reweight().is_none());
    let firsts = unweighted
        .unique_by(|trial| (trial.subject.id, trial.run.id, trial.criterion.coordinate_column))
        .collect_vec();
    let objects = firsts.chunk_by(|a, b| a.subject.id == b.subject.id);
    let by_object = objects.map(compare_all).collect_vec();
    let limit = FALSE_ALARMS / by_object.iter().map(Vec::len).sum::<usize>() as f64;
    by_object.iter().filter_map(|comparisons| warning(comparisons, limit)).collect()
}

/// Compares the roles in each stratum of each of one object's trials.
fn compare_all<'a>(trials: &[&'a Trial<'a>]) -> Vec<RoleComparison<'a>> {
    let mut comparisons = vec![];
    let column = |trial: &Trial<'a>| trial.contract.stratum();
    for first in trials.iter().unique_by(|trial| column(trial)) {
        let strata = first.strata;
        let samples = [first.subject.samples.of(Role::Calibration), first.samples()]
            .map(|samples| thinned(samples, strata));
        for &trial in trials.iter().filter(|trial| column(trial) == column(first)) {
            for stratum in 0..strata.names.len() {
                let estimates = trial.verdicts.predictions.estimates;
                let means = samples.each_ref().map(|role| means(&role[stratum], estimates));
                comparisons.extend(RoleComparison::new(trial, stratum, &means));
            }
        }
    }
    comparisons
}

/// For each stratum, the samples of at most [`MOST_GROUPS`] groups, in the order of their groups.
fn thinned(samples: &[Sample], strata: &Strata) -> Vec<Vec<Sample>> {
    let mut places = vec![None; strata.of_group.len()];
    let mut groups = vec![0_usize; strata.names.len()];
    for sample in samples {
        if places[sample.group].is_none() {
            let seen = &mut groups[strata.of_group[sample.group]];
            places[sample.group] = Some(*seen as u32);
            *seen += 1;
        }
    }
    let strides = groups.iter().map(|groups| groups.div_ceil(MOST_GROUPS) as u32).collect_vec();
    let mut kept = vec![vec![]; groups.len()];
    for &sample in samples {
        let stratum = strata.of_group[sample.group];
        if places[sample.group].is_some_and(|place| place % strides[stratum] == 0) {
            kept[stratum].push(sample);
        }
    }
    kept.iter_mut().for_each(|members| members.sort_by_key(|sample| sample.group));
    kept
}

/// Each group's mean estimate, ascending. The mean of an invalid group is infinite.
fn means(samples: &[Sample], estimates: Column) -> Vec<f64> {
    let mean = |group: &[Sample]| {
        let share =
            |sample: &Sample| estimates.get(sample.position).map(|e| e / group.len() as f64);
        group.iter().map(share).sum::<Result<f64, _>>().unwrap_or(f64::INFINITY)
    };
    let groups = samples.chunk_by(|a, b| a.group == b.group);
    groups.map(mean).sorted_unstable_by(f64::total_cmp).collect()
}

impl<'a> RoleComparison<'a> {
    /// Nothing if a role has no group.
    fn new(trial: &'a Trial<'a>, stratum: usize, means: &[Vec<f64>; 2]) -> Option<Self> {
        let groups = means.each_ref().map(Vec::len);
        if groups.contains(&0) {
            return None;
        }
        let (mut widest, mut below) =
            (Self { trial, stratum, groups, at: 0.0, below: [0; 2] }, [0; 2]);
        for &at in means[0].iter().merge(&means[1]).dedup() {
            for (role, below) in means.iter().zip(&mut below) {
                *below += role[*below..].iter().take_while(|&&mean| mean <= at).count();
            }
            let here = Self { at, below, ..widest };
            if here.gap() > widest.gap() {
                widest = here;
            }
        }
        Some(widest)
    }

    /// The statistic, times both numbers of groups.
    fn gap(&self) -> usize {
        (self.below[0] * self.groups[1]).abs_diff(self.below[1] * self.groups[0])
    }

    fn p_value(&self) -> f64 {
        tail_bound(self.gap(), self.groups)
    }

    fn holds_by_blocks(&self, limit: f64) -> bool {
        let Self { trial, groups, below, .. } = *self;
        let all = &trial.subject.samples;
        let [before, after] = [all.of(Role::Calibration), trial.samples()]
            .map(|samples| trial.strata.divide(samples).swap_remove(self.stratum));
        let has_fallen = below[1] * groups[0] > below[0] * groups[1];
        let is_beyond = |sample: &Sample| {
            let estimate = trial.verdicts.predictions.estimates.get(sample.position);
            estimate.is_ok_and(|it| it <= self.at) == has_fallen
        };
        chance_of_excess(all, [&before, &after], is_beyond)
            .is_none_or(|p| 2.0 * PLACES_TRIED * p <= limit)
    }

    fn describe(&self) -> String {
        let Self { trial, groups, below, .. } = self;
        let seed = trial.run.seed.map_or(String::new(), |seed| format!(", seed {seed}"));
        let stratum = match trial.strata.names[self.stratum].as_str() {
            "" => String::new(),
            name => format!(", in `{name}`"),
        };
        format!(
            "`{}` by `{}`{seed}{stratum}: {} of {} calibration groups have an estimate of at most \
             {}, but {} of {} evaluation groups.",
            trial.contract.claim,
            trial.method.name,
            below[0],
            groups[0],
            trial.contract.coordinate.unit.show(self.at),
            below[1],
            groups[1],
        )
    }
}

/// At least the chance of so wide a gap. The limiting distribution has 2 in place of e, which is
/// slightly too little for small samples of equal size.
fn tail_bound(gap: usize, groups: [usize; 2]) -> f64 {
    let [n, m] = groups.map(|groups| groups as f64);
    (1.0 - 2.0 * (gap as f64).powi(2) / (n * m * (n + m))).exp()
}

fn warning(comparisons: &[RoleComparison], limit: f64) -> Option<Diagnostic> {
    let moved = comparisons.iter().filter(|it| it.p_value() <= limit && it.holds_by_blocks(limit));
    let moved = moved.sorted_by(|a, b| a.p_value().total_cmp(&b.p_value())).collect_vec();
    let object = &moved.first()?.trial.subject.object.name;
    let title =
        format!("the evaluation estimates of `{object}` do not look like its calibration's");
    let mut warning = Diagnostic::warning("shift", title);
    for comparison in moved.iter().take(MOST_NOTES) {
        warning = warning.note(comparison.describe());
    }
    if moved.len() > MOST_NOTES {
        let all = count(comparisons.len(), "comparison");
        warning = warning.note(format!("In all, {} of {all} differ beyond chance.", moved.len()));
    }
    let effect = "The guarantees need the groups of both roles to be exchangeable. If they are not, \
                  verdicts may be wrong more often than their standard allows.";
    let help = "calibrate on cases like those that you will judge, and each regime on its own with \
                `stratum by`; if the samples are in time order, keep the roles in that order, since \
                dealing them at random would only hide the shift";
    Some(warning.note(effect).help(help))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The share of all orders of the n + m groups in which the gap gets this wide.
    fn exact_tail(gap: usize, [n, m]: [usize; 2]) -> f64 {
        let mut chances = vec![vec![0.0; m + 2]; n + 2];
        chances[0][0] = 1.0;
        let mut tail = 0.0;
        for (i, j) in (0..=n).cartesian_product(0..=m) {
            let (chance, left) = (chances[i][j], (n + m - i - j).max(1) as f64);
            if (i * m).abs_diff(j * n) >= gap {
                tail += chance;
            } else {
                chances[i + 1][j] += chance * (n - i) as f64 / left;
                chances[i][j + 1] += chance * (m - j) as f64 / left;
            }
        }
        tail
    }

    #[test]
    fn the_bound_is_above_the_exact_chance() {
        assert!((exact_tail(9, [3, 3]) - 2.0 / 20.0).abs() < 1e-12);
        let sizes = [1, 2, 5, 9, 19, 20, 39, 60, 200];
        for (n, m) in sizes.into_iter().cartesian_product(sizes).filter(|(n, m)| n <= m) {
            for gap in (1..=n * m).rev().step_by((n * m / 40).max(1)) {
                assert!(exact_tail(gap, [n, m]) <= tail_bound(gap, [n, m]), "{gap} of {n} × {m}");
            }
        }
    }
}
