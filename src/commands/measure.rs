//! `claimc measure`: does the reading ahead of a run.

use std::path::Path;

use common::diagnostic::Diagnostics;

use crate::cache::ShardRows;
use crate::session::{Log, Session, Shard};
use crate::study::Role;

/// Measures a study, or one share of it, for a later run into the same folder.
pub(crate) fn measure(
    study: &Path,
    out: &Path,
    shard: Option<Shard>,
    log: &Log,
) -> Result<(), Diagnostics> {
    let (mut session, _) = Session::open(study, Some(out), log)?;
    session.shard = shard;
    session.check_headers()?;
    session.measure_roles(&Role::JUDGED).map(drop)
}

/// The task of a cluster's worker, which gets the `briefing` from the run.
pub fn measure_share(
    study: &Path,
    out: &Path,
    shard: Shard,
    briefing: &str,
    log: &Log,
) -> Result<ShardRows, Diagnostics> {
    let session = Session::of_worker(study, out, shard, briefing, log)?;
    session.measure_roles(&Role::JUDGED)?;
    Ok(session.into_shard_rows())
}
