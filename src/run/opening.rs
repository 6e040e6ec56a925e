//! Opens a study and tries everything that can stop it cheaply, before any artifact is measured.

use std::path::Path;

use super::{Shard, Watcher, Workshop, artifacts, locking, pilots};
use crate::diagnostic::{Diagnostic, Diagnostics, Reported, listing};
use crate::leaderboard::{self, Scope};
use crate::protocol::{Lock, Protocol};
use crate::study::Study;

/// A study whose pilots are resolved, and which is still the one that was frozen, if it was.
pub(super) struct Prepared<'w> {
    pub study: Study,
    /// The study's own, or an exploratory one.
    pub lock: Lock,
    pub workshop: Workshop<'w>,
}

/// Measurements are kept in `out`, if there is one. No artifact is opened yet.
pub(super) fn prepare<'w>(
    path: &Path,
    out: Option<&Path>,
    shard: Option<Shard>,
    watcher: &'w dyn Watcher,
    diagnostics: &mut Diagnostics,
) -> Result<Prepared<'w>, Reported> {
    let lock = diagnostics.keep(Lock::of_study(path))?;
    let mut study = open(path, diagnostics)?;
    let workshop = diagnostics.keep(Workshop::new(out, shard, watcher))?;
    let frozen = lock.as_ref().map(|lock| &lock.protocol);
    pilots::resolve_all(&mut study, frozen, &workshop, diagnostics)?;
    let protocol = Protocol::of(&study);
    if let Some(lock) = &lock {
        locking::refuse_drift(path, &protocol, lock, diagnostics)?;
    }
    Ok(Prepared { study, lock: lock.unwrap_or_else(|| Lock::exploratory(protocol)), workshop })
}

pub(super) fn open(path: &Path, diagnostics: &mut Diagnostics) -> Result<Study, Reported> {
    let study = Study::open(path, diagnostics)?;
    check_scopes(&study, diagnostics).map(|()| study)
}

pub(super) fn check_scopes(study: &Study, diagnostics: &mut Diagnostics) -> Result<(), Reported> {
    for scope in leaderboard::scopes(study).iter().filter(|scope| !scope.is_secondary) {
        check_scope(study, scope, diagnostics);
    }
    diagnostics.gate()
}

/// Stops at a method none of whose files has the right headers.
pub(super) fn check_headers(study: &Study, diagnostics: &mut Diagnostics) -> Result<(), Reported> {
    let header_fault = |subject: usize, run: usize| {
        let subject = &study.subjects[subject];
        artifacts::header_fault(subject, &subject.runs[run])
    };
    artifacts::check_readable(study, header_fault, diagnostics);
    diagnostics.gate()
}

fn check_scope(study: &Study, scope: &Scope, diagnostics: &mut Diagnostics) {
    let name = &scope.name;
    let left_out =
        listing(scope.left_out(study).map(|subject| format!("`{}`", subject.object.name)));
    let rule = "A leaderboard uses only the objects that all its methods are entered for.";
    if scope.subjects.is_empty() {
        let title = format!("the methods of leaderboard `{name}` have no object in common");
        let fault = Diagnostic::error("no-common-object", title);
        diagnostics.push(fault.note(rule).help("rank them in separate studies"));
    } else if !left_out.is_empty() {
        let title = format!("leaderboard `{name}` leaves out {left_out}");
        diagnostics.push(Diagnostic::remark("left-out", title).note(rule));
    }
}
