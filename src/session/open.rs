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
        let mut session = Self::open_unchecked(path, out, lock.as_ref(), log)?;
        lock.iter().for_each(|lock| lock.restore_defaults(&mut session.study.bootstrap));
        let protocol = Protocol::of(&session.study);
        if let Some(lock) = &lock {
            refuse_drift(path, &protocol, lock, log)?;
        }
        Ok((session, lock.unwrap_or_else(|| Lock::exploratory(protocol)).into_record()))
    }

    /// A study that may differ from its `lock`, which only settles the rounding of its pilots.
    pub fn open_unchecked(
        path: &Path,
        out: Option<&Path>,
        lock: Option<&Lock>,
        log: &'a Log,
    ) -> Result<Self, Diagnostics> {
        let study = log.collect(|diagnostics| Study::open(path, diagnostics))?;
        let mut session = Self::new(study, out, log)?;
        session.resolve_pilots(lock.map(|lock| &lock.protocol))?;
        Ok(session)
    }
}
