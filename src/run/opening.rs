//! Opens a study and tries everything that can stop it cheaply, before any artifact is measured.

use std::path::Path;

use common::diagnostic::{Diagnostics, Reported};

use super::{Progress, Shard, Workshop, artifacts, locking, pilots};
use crate::protocol::{Certificate, Lock, Protocol};
use crate::study::Study;

/// A study whose pilots are resolved, and which is still the one that was frozen, if it was.
pub(super) struct Prepared<'w> {
    pub study: Study,
    /// The study's own, or an exploratory one.
    pub lock: Certificate,
    pub workshop: Workshop<'w>,
}

/// Measurements are kept in `out`, if there is one. No artifact is opened yet.
pub(super) fn prepare<'w>(
    path: &Path,
    out: Option<&Path>,
    shard: Option<Shard>,
    progress: &'w dyn Progress,
    diagnostics: &mut Diagnostics,
) -> Result<Prepared<'w>, Reported> {
    let lock = diagnostics.keep(Lock::of_study(path))?;
    let mut study = Study::open(path, diagnostics)?;
    let workshop = diagnostics.keep(Workshop::new(out, shard, progress))?;
    let frozen = lock.as_ref().map(|lock| &lock.protocol);
    pilots::resolve_all(&mut study, frozen, &workshop, diagnostics)?;
    let protocol = Protocol::of(&study);
    if let Some(lock) = &lock {
        locking::refuse_drift(path, &protocol, lock, diagnostics)?;
    }
    let lock = lock.unwrap_or_else(|| Lock::exploratory(protocol)).into_certificate();
    Ok(Prepared { study, lock, workshop })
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
