//! Holds a study to a lock.

use std::path::Path;

use common::diagnostic::{Diagnostic, Diagnostics};

use super::log::Log;
use super::pilots::adopt_pilots;
use crate::protocol::{Drift, Lock, Protocol};
use crate::study::Study;

/// Fails if the study at `path`, which now has this `protocol`, has changed since it was frozen.
pub(crate) fn refuse_drift(
    path: &Path,
    protocol: &Protocol,
    lock: &Lock,
    log: &Log,
) -> Result<(), Diagnostics> {
    let since = format!("{} froze the study", Lock::path_beside(path).display());
    let amend = format!("claimc freeze {} --amend \"the reason\"", path.display());
    refuse_changes(protocol, lock, &since, &format!("put it on record with `{amend}`"), log)
}

/// `since` is the event that fixed the `earlier` protocol, and `remedy` how to accept a change.
pub(crate) fn refuse_changes(
    protocol: &Protocol,
    earlier: &Lock,
    since: &str,
    remedy: &str,
    log: &Log,
) -> Result<(), Diagnostics> {
    let error = |Drift { what, details }| {
        let error = Diagnostic::error("drift", format!("{what} since {since}"));
        details
            .into_iter()
            .fold(error, Diagnostic::note)
            .help(format!("undo the change, or {remedy}"))
    };
    log.check(protocol.changes_since(&earlier.protocol).into_iter().map(error))
}

/// A study's protocol, with the pilots' values from the lock. The references are opened only for
/// their sample ids and grids, and the study's warnings are left for other commands to give.
pub(crate) fn unmeasured_protocol(
    path: &Path,
    lock: &Lock,
    log: &Log,
) -> Result<Protocol, Diagnostics> {
    if let Ok(mut study) = Study::open(path, &mut Diagnostics::default()) {
        adopt_pilots(study.subjects.iter_mut().map(|subject| &mut subject.object), lock, log);
        lock.restore_study(&mut study);
        return Ok(Protocol::of(&study));
    }
    let mut found = Diagnostics::default();
    let mut outline = Study::outline(path, &mut found).map_err(|_| found)?;
    lock.restore_defaults(&mut outline.bootstrap, outline.objects.iter_mut());
    let objects = outline.objects.iter_mut().filter(|object| object.waits_for.is_empty());
    adopt_pilots(objects, lock, log);
    let title = "the references cannot be opened, so the lock is only partly checked";
    let note = "Roles that a split deals, and contracts on a grid that is read from a file, \
                wait for `claimc run`.";
    log.warn([Diagnostic::remark("lock-waits-for-data", title).note(note)]);
    Ok(Protocol::of_outline(&outline, &lock.protocol))
}
