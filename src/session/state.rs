//! What a session holds.

use std::path::Path;
use std::sync::atomic::AtomicUsize;

use common::diagnostic::Diagnostic;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::log::Log;
use super::shard::Shard;
use crate::cache::RowCache;
use crate::study::Study;

pub(crate) struct Session<'a> {
    pub study: Study,
    pub log: &'a Log<'a>,
    /// Absent for a command that keeps no measurements.
    pub(super) cache: Option<RowCache>,
    /// The share of the calibration and evaluation samples that is measured, if not all are.
    pub shard: Option<Shard>,
    /// A row is one sample of one file.
    pub(super) rows_wanted: AtomicUsize,
    pub(super) rows_measured: AtomicUsize,
}

impl<'a> Session<'a> {
    /// Measurements are kept in the folder of results `out`, if there is one.
    pub fn new(study: Study, out: Option<&Path>, log: &'a Log) -> Result<Self, Diagnostic> {
        let cache = out.map(RowCache::open).transpose()?;
        Ok(Self { study, log, cache, shard: None, rows_wanted: 0.into(), rows_measured: 0.into() })
    }

    /// What `find` gave for this `key` in an earlier run, or else what it gives now. It also tells
    /// whether its finding may be kept.
    pub(super) fn remember<T: Serialize + DeserializeOwned>(
        &self,
        key: &[&str],
        find: impl FnOnce() -> (T, bool),
    ) -> T {
        let memo = self.cache.as_ref().map(|cache| cache.memo(key));
        memo.as_ref().and_then(|memo| memo.read()).unwrap_or_else(|| {
            let (finding, can_keep) = find();
            memo.filter(|_| can_keep).inspect(|memo| memo.write(&finding));
            finding
        })
    }
}
