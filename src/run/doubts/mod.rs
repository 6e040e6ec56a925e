//! Signs that the data are not what the study takes them for.
//!
//! A doubt is only ever a warning. It changes no result, and what it cannot read it passes over.

mod blanks;
mod copies;
mod duplicates;
mod identical;
mod probe;
mod relation;
mod scale;

use common::ReadError;
use common::diagnostic::{Diagnostic, listing};
use engine::Measured;

use super::Workshop;
use super::truth::Truth;
use crate::cache::Memo;
use crate::data::Files;
use crate::study::{Role, Run, Study};

/// The warnings about one object, whose samples of `roles` have just been `measured`. Those of
/// earlier roles may be looked at too, but never those of a later one. `artifacts` go by run.
pub(super) fn find(
    study: &Study,
    truth: &Truth,
    artifacts: &[Result<Files, ReadError>],
    measured: &Measured,
    roles: &[Role],
    workshop: &Workshop,
) -> Vec<Diagnostic> {
    // A shard has only some of the rows. The run that gathers the shards looks at the whole.
    if workshop.shard.is_some() {
        return vec![];
    }
    let last = Role::ALL.iter().rposition(|role| roles.contains(role)).unwrap_or(0);
    let mut warnings = Vec::from_iter(duplicates::warning(truth, &Role::ALL[..=last], workshop));
    if roles.contains(&Role::Calibration) {
        warnings.extend(scale::warnings(study, truth, artifacts, workshop));
    }
    if roles.contains(&Role::Evaluation) {
        warnings.extend(copies::warnings(study, truth.subject, measured));
        warnings.extend(blanks::warnings(truth.subject, artifacts, measured, workshop));
    }
    warnings
}

/// Keeps nothing if the command has no folder.
fn memo(workshop: &Workshop, describes: &[&str]) -> Option<Memo> {
    Some(workshop.ledgers.as_ref()?.memo(describes))
}

/// The files of some runs, as in "a.h5 and b.h5".
fn paths<'a>(runs: impl IntoIterator<Item = &'a Run>) -> String {
    listing(runs.into_iter().map(|run| run.path.display()))
}
