//! Opens a study, and tries all that can stop it cheaply before any artifact is measured.

use std::path::Path;

use common::diagnostic::Diagnostics;

use super::drift::refuse_drift;
use super::log::Log;
use super::state::Session;
use crate::protocol::{Lock, LockRecord, Protocol};
use crate::study::Study;

impl<'a> Session<'a> {
    /// A study that is still the one that was frozen, if it was, with its lock or else an
    /// exploratory one. Measurements are kept in `out`, if there is one.
    pub fn open(
        path: &Path,
        out: Option<&Path>,
        log: &'a Log,
    ) -> Result<(Self, LockRecord), Diagnostics> {
        let lock = Lock::of_study(path)?;
        let session = Self::open_unchecked(path, out, lock.as_ref(), false, log)?;
        let protocol = Protocol::of(&session.study);
        if let Some(lock) = &lock {
            refuse_drift(path, &protocol, lock, log)?;
        }
        Ok((session, lock.unwrap_or_else(|| Lock::exploratory(protocol)).into_record()))
    }

    /// A study that may differ from its `lock`, which settles the rounding of its pilots. Unless it
    /// `is_amended`, it has the lock's defaults too.
    pub fn open_unchecked(
        path: &Path,
        out: Option<&Path>,
        lock: Option<&Lock>,
        is_amended: bool,
        log: &'a Log,
    ) -> Result<Self, Diagnostics> {
        let mut study = log.collect(|diagnostics| Study::open(path, diagnostics))?;
        log.warn(lock.filter(|_| !is_amended).and_then(|lock| lock.restore_study(&mut study)));
        let mut session = Self::new(study, out, log)?;
        session.resolve_pilots(lock.map(|lock| &lock.protocol))?;
        Ok(session)
    }
}
