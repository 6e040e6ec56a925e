//! `claimc freeze`: writes a study's lock. Of all the arrays it reads only the grid, and the
//! validation references if there are pilots.

use std::io::Write;
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use common::diagnostic::{Diagnostic, Diagnostics, count, sentence};
use itertools::Itertools;

use crate::document::{Document, Report};
use crate::protocol::{Amendment, Drift, Lock, Protocol, Registration};
use crate::session::{Log, Session, refuse_drift};
use crate::study::Study;

/// A study that is frozen already may change only with a `reason`.
pub fn freeze(study: &Path, reason: Option<&str>, log: &Log) -> Result<Frozen, Diagnostics> {
    let (earlier, path) = (Lock::of_study(study)?, Lock::path_beside(study));
    let session = Session::open_unchecked(study, None, earlier.as_ref(), reason.is_some(), log)?;
    let protocol = Protocol::of(&session.study);
    let lock = match (earlier, reason) {
        (None, None) => Lock::frozen(protocol, vec![]),
        (None, Some(_)) => {
            let help = "freeze the study first, without `--amend`";
            return Err(nothing_to_amend(&path, "does not exist").help(help).into());
        }
        (Some(earlier), None) => {
            refuse_drift(study, &protocol, &earlier, log)?;
            log.progress.say(&format!("The study is as {} froze it.", path.display()));
            return Ok(Frozen { path, registration: earlier.registration });
        }
        (Some(earlier), Some(reason)) => amend(earlier, protocol, reason, &path)?,
    };
    // A lock that is cut short would lose its history.
    let written = AtomicWriteFile::open(&path)
        .and_then(|mut file| file.write_all(lock.text.as_bytes()).and_then(|()| file.commit()));
    written.map_err(|cause| Diagnostic::cannot_write(&path, cause))?;
    log.flush(&session.study.accepted);
    log.progress.say(&contents(&session.study, &path));
    Ok(Frozen { path, registration: lock.registration })
}

pub struct Frozen {
    /// Where the lock is.
    pub path: PathBuf,
    registration: Registration,
}

impl Frozen {
    pub fn digest(&self) -> &str {
        self.registration.digest.as_deref().expect("a frozen lock has a digest")
    }
}

impl Report for Frozen {
    fn document(&self) -> Document {
        self.registration.document()
    }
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

fn contents(study: &Study, lock: &Path) -> String {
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
