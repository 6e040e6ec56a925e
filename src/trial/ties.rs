//! Warns where rounding, not evidence, decided a verdict.

use std::collections::BTreeMap;

use common::diagnostic::{Diagnostic, count};

use super::judged::Trial;
use crate::evidence::Sample;

/// A few roundings, relative to the numbers involved.
const ROUNDING: f64 = 1e-14;

/// One warning for each contract on which a region's end all but equals a set's. A fraction of
/// few cells or a time on a grid, with a round threshold, does that often.
pub(super) fn near_ties(trials: &[&Trial]) -> Vec<Diagnostic> {
    let mut by_contract = BTreeMap::new();
    for &trial in trials {
        let ties = trial.samples().iter().filter(|sample| is_near_tie(trial, sample)).count();
        if ties > 0 {
            let names = (&trial.subject.object.name, &trial.contract.claim);
            let (_, total) = by_contract.entry(names).or_insert((trial, 0));
            *total += ties;
        }
    }
    by_contract.into_values().map(|(trial, ties)| warning(trial, ties)).collect()
}

fn warning(trial: &Trial, ties: usize) -> Diagnostic {
    let (object, claim) = (&trial.subject.object.name, &trial.contract.claim);
    let verdicts = count(ties, "verdict");
    let title = format!("rounding may have decided {verdicts} of `{claim}` on `{object}`");
    Diagnostic::warning("rounding", title)
        .at(&trial.contract.written.focal.span, "a region ends within rounding of a threshold")
        .note("In binary, 0.2 - 0.05 is not exactly 0.15, so such a tie can fall either way.")
        .help("put thresholds between the values that the coordinate can take, not on them")
}

fn is_near_tie(trial: &Trial, sample: &Sample) -> bool {
    let Some(region) = trial.ruling(sample).region else { return false };
    let slack = ROUNDING * region.ends[0].abs().max(region.ends[1].abs());
    let sets = trial.sets.complements.iter().map(|(_, set)| set).chain([&trial.sets.focal]);
    sets.flat_map(|set| set.room(region.ends)).any(|room| room != 0.0 && room.abs() <= slack)
}
