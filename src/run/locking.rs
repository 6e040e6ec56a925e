//! `claimc freeze`, and holding a study to its lock.

use std::io::Write;
use std::path::Path;

use common::diagnostic::{Diagnostic, Diagnostics, Reported, count, sentence};
use itertools::Itertools;

use super::{Progress, Workshop, pilots};
use crate::document::Report;
use crate::folder::PROTOCOL;
use crate::protocol::{Amendment, Drift, Lock, Protocol};
use crate::study::Study;

/// Writes the study's lock, and returns what to print. Of all the arrays it reads only the grid,
/// and the validation references if there are pilots.
pub(crate) fn freeze(
    path: &Path,
    reason: Option<&str>,
    progress: &dyn Progress,
    diagnostics: &mut Diagnostics,
) -> Result<String, Reported> {
    let earlier = diagnostics.keep(Lock::of_study(path))?;
    let mut study = Study::open(path, diagnostics)?;
    let workshop = diagnostics.keep(Workshop::new(None, None, progress))?;
    let frozen = earlier.as_ref().map(|lock| &lock.protocol);
    pilots::resolve_all(&mut study, frozen, &workshop, diagnostics)?;
    let protocol = Protocol::of(&study);

    let target = Lock::path_beside(path);
    let lock = match (earlier, reason) {
        (None, None) => Lock::frozen(protocol, vec![]),
        (None, Some(_)) => {
            let help = "freeze the study first, without `--amend`";
            return Err(diagnostics.report(nothing_to_amend(&target, "does not exist").help(help)));
        }
        (Some(earlier), None) => {
            refuse_drift(path, &protocol, &earlier, diagnostics)?;
            progress.say(&format!("The study is as {} froze it.", target.display()));
            return Ok(earlier.registration.document().to_terminal());
        }
        (Some(earlier), Some(reason)) => {
            diagnostics.keep(amend(earlier, protocol, reason, &target))?
        }
    };
    diagnostics.keep(write(&target, &lock.text))?;
    progress.tell(diagnostics);
    progress.say(&account(&study, &target));
    Ok(lock.registration.document().to_terminal())
}

fn amend(earlier: Lock, protocol: Protocol, reason: &str, path: &Path) -> Result<Lock, Diagnostic> {
    let tell = |change: Drift| {
        let text = [vec![sentence(&change.what)], change.details].concat().join(" ");
        text.lines().map(str::trim).join(" ")
    };
    let changes: Vec<_> = protocol.changes_since(&earlier.protocol).into_iter().map(tell).collect();
    if changes.is_empty() {
        return Err(nothing_to_amend(path, "still fits the study").help("make the change first"));
    }
    let mut amendments = earlier.registration.amendments;
    let replaces = earlier.registration.digest.unwrap_or_default();
    amendments.push(Amendment { replaces, reason: reason.to_owned(), changes });
    Ok(Lock::frozen(protocol, amendments))
}

fn nothing_to_amend(lock: &Path, why: &str) -> Diagnostic {
    let title = format!("there is nothing to amend: {} {why}", lock.display());
    Diagnostic::error("nothing-to-amend", title)
}

/// A lock that is cut short would lose its history, so it is written aside first.
fn write(path: &Path, text: &str) -> Result<(), Diagnostic> {
    let write = || -> std::io::Result<()> {
        let folder = Path::new(".").join(path.with_file_name(""));
        // Made by hand so that it gets the user's usual permissions.
        let mut file =
            tempfile::Builder::new().make_in(folder, |to| std::fs::File::create_new(to))?;
        file.write_all(text.as_bytes())?;
        file.as_file().sync_data()?;
        Ok(file.persist(path).map(drop)?)
    };
    write().map_err(|cause| Diagnostic::cannot_write(path, cause))
}

fn account(study: &Study, lock: &Path) -> String {
    let contracts = study.objects().iter().map(|object| object.contracts.len()).sum();
    let samples = study.subjects.iter().map(|subject| subject.samples.count()).sum();
    format!(
        "Wrote {}, with {}, {} and {}.\n\
         Keep it with the study, and register its digest before you run.\n",
        lock.display(),
        count(contracts, "contract"),
        count(study.methods.len(), "method"),
        count(samples, "sample")
    )
}

pub(super) fn refuse_drift(
    study: &Path,
    protocol: &Protocol,
    lock: &Lock,
    diagnostics: &mut Diagnostics,
) -> Result<(), Reported> {
    let since = format!("{} froze the study", Lock::path_beside(study).display());
    let amend = format!("claimc freeze {} --amend \"the reason\"", study.display());
    refuse_changes(protocol, lock, &since, &format!("put it on record with `{amend}`"), diagnostics)
}

/// `since` is the event that fixed the `earlier` protocol, and `remedy` how to accept a change.
pub(super) fn refuse_changes(
    protocol: &Protocol,
    earlier: &Lock,
    since: &str,
    remedy: &str,
    diagnostics: &mut Diagnostics,
) -> Result<(), Reported> {
    for Drift { what, details } in protocol.changes_since(&earlier.protocol) {
        let error = Diagnostic::error("drift", format!("{what} since {since}"));
        let error = details.into_iter().fold(error, Diagnostic::note);
        diagnostics.push(error.help(format!("undo the change, or {remedy}")));
    }
    diagnostics.gate()
}

/// For `check`, on a study with no other fault.
pub(crate) fn check_lock(path: &Path, diagnostics: &mut Diagnostics) -> Result<(), Reported> {
    let Some(lock) = diagnostics.keep(Lock::of_study(path))? else { return Ok(()) };
    let protocol = protocol_under(&lock, path, diagnostics)?;
    refuse_drift(path, &protocol, &lock, diagnostics)
}

/// For `verify`: whether a study is still the one whose results a folder holds.
pub(crate) fn check_results(
    path: &Path,
    folder: &Path,
    diagnostics: &mut Diagnostics,
) -> Result<(), Reported> {
    let recorded = folder.join(PROTOCOL);
    if !recorded.exists() {
        return check_lock(path, diagnostics);
    }
    let lock = diagnostics.keep(Lock::read(&recorded))?;
    let protocol = protocol_under(&lock, path, diagnostics)?;
    let since = format!("{} was written", folder.display());
    refuse_changes(&protocol, &lock, &since, "run the study again", diagnostics)
}

/// A study's protocol, with the pilots' values from the lock. The references are opened only for
/// their sample ids and grids.
fn protocol_under(
    lock: &Lock,
    path: &Path,
    diagnostics: &mut Diagnostics,
) -> Result<Protocol, Reported> {
    // The study's warnings are for other commands to tell.
    let mut quiet = Diagnostics::default();
    let protocol = if let Ok(mut study) = Study::open(path, &mut Diagnostics::default()) {
        for subject in &mut study.subjects {
            pilots::adopt(&mut subject.object, &lock.protocol, diagnostics);
        }
        Protocol::of(&study)
    } else {
        let mut outline =
            Study::outline(path, &mut quiet).inspect_err(|_| diagnostics.absorb(quiet))?;
        for object in outline.objects.iter_mut().filter(|object| object.waits_for.is_empty()) {
            pilots::adopt(object, &lock.protocol, diagnostics);
        }
        let title = "the references cannot be opened, so the lock is only partly checked";
        diagnostics.push(Diagnostic::remark("lock-waits-for-data", title).note(
            "Roles that a split deals, and contracts on a grid that is read from a file, \
             wait for `claimc run`.",
        ));
        Protocol::of_outline(&outline, &lock.protocol)
    };
    Ok(protocol)
}
