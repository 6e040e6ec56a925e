//! Warns where rounding, not evidence, decided a verdict.

use itertools::Itertools;

use crate::diagnostic::{Diagnostic, count};
use crate::study::Sample;
use crate::verdict::Trial;

/// A few roundings, relative to the numbers involved.
const ROUNDING: f64 = 1e-14;

/// One warning for each contract on which a region's end all but equals a set's. A fraction of
/// few cells or a time on a grid, with a round threshold, does that often.
pub(super) fn near_ties(trials: &[&Trial]) -> Vec<Diagnostic> {
    let ties = trials.iter().map(|trial| {
        (trial, trial.samples().iter().filter(|sample| is_near_tie(trial, sample)).count())
    });
    let by_contract = ties
        .filter(|&(_, ties)| ties > 0)
        .into_group_map_by(|(trial, _)| (&trial.subject.object.name, &trial.contract.claim));
    let warn = |((object, claim), trials): ((&String, &String), Vec<(&&Trial, usize)>)| {
        let ties = count(trials.iter().map(|(_, ties)| ties).sum(), "verdict");
        Diagnostic::warning(
            "rounding",
            format!("rounding may have decided {ties} of `{claim}` on `{object}`"),
        )
        .at(
            &trials[0].0.contract.written.focal.span,
            "a region ends within rounding of a threshold",
        )
        .note("In binary, 0.2 - 0.05 is not exactly 0.15, so such a tie can fall either way.")
        .help("put thresholds between the values that the coordinate can take, not on them")
    };
    by_contract.into_iter().sorted_by_key(|(key, _)| *key).map(warn).collect()
}

fn is_near_tie(trial: &Trial, sample: &Sample) -> bool {
    let Some(region) = trial.rule(sample).region else { return false };
    let slack = ROUNDING * region.ends[0].abs().max(region.ends[1].abs());
    let sets = trial.sets.complements.iter().map(|(_, set)| set).chain([&trial.sets.focal]);
    sets.flat_map(|set| set.room(region.ends)).any(|room| room != 0.0 && room.abs() <= slack)
}
