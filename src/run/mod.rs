//! Takes a study through the phases, from its file to its results.

pub(crate) mod analyses;
mod artifacts;
pub(crate) mod checking;
mod choice;
mod cluster;
pub(crate) mod doubts;
pub(crate) mod endpoint;
mod estimates;
mod explain;
mod headers;
mod locking;
mod measuring;
mod minutes;
mod opening;
mod pilots;
mod publishing;
mod reads;
mod record;
mod results;
mod saving;
mod sealed;
mod sheets;
mod spreads;
mod stages;
mod standing;
pub(crate) mod threads;
mod truth;
mod unlisted;
mod witnesses;
mod workshop;

use std::path::Path;

pub(crate) use cluster::{Cluster, measure_share};
use common::diagnostic::{Diagnostic, Diagnostics, Reported};
pub(crate) use explain::{Question, explain};
use lang::contract::Object;
pub(crate) use locking::{check_results, freeze};
use minutes::Minutes;
use opening::Prepared;
pub(crate) use publishing::report;
use record::Record;
use results::Results;
pub(crate) use saving::{Destination, Whose};
pub(crate) use stages::{audit, calibrate, verdict};
pub(crate) use unlisted::{Unlisted, verdict as verdict_on_unlisted};
use workshop::Workshop;
pub(crate) use workshop::{Progress, Shard};

use crate::folder::{Folder, Way};
use crate::study::Role;
use crate::trial::Trial;

/// What a command that writes results is asked to do.
pub(crate) struct Request<'a> {
    pub study: &'a Path,
    pub out: &'a Path,
    /// Whether the manifest gets each data file's digest.
    pub hash_data: bool,
    /// Whether the benchmark's own metrics are written too.
    pub with_metrics: bool,
    pub progress: &'a dyn Progress,
}

/// All three stages in one pass over the data. Returns the summary.
pub(crate) fn run(request: &Request, diagnostics: &mut Diagnostics) -> Result<String, Reported> {
    run_with(request, None, diagnostics)
}

/// The same, where a `cluster` may do the reading.
pub(crate) fn run_with(
    request: &Request,
    cluster: Option<&dyn Cluster>,
    diagnostics: &mut Diagnostics,
) -> Result<String, Reported> {
    let minutes = Minutes::new(request);
    let request = &minutes.request();
    let Prepared { study, lock, mut workshop } =
        opening::prepare(request.study, Some(request.out), None, request.progress, diagnostics)?;
    opening::check_headers(&study, diagnostics)?;
    let names =
        [&record::OF_CALIBRATE[..], &[record::VERDICTS], &record::of_audit(request)].concat();
    let folder = diagnostics.keep(Folder::open(request.out, &names))?;
    if let Some(cluster) = cluster {
        request.progress.tell(diagnostics);
        diagnostics.keep(cluster::gather(cluster, &study, &mut workshop))?;
    }
    let measured = measuring::measure_all(&study, &Role::JUDGED, &workshop, diagnostics)?;
    measuring::check_read(&study, &measured, diagnostics)?;

    let results = diagnostics.keep(Results::new(&study, &measured, request.with_metrics))?;
    let trials = results.trials();
    diagnostics.push_all(cautions(&trials));
    let mut record = Record::new(folder, &study, &lock, request, Way::OnePass);
    diagnostics.keep(record.calibration(&measured, &trials))?;
    diagnostics.keep(record.verdicts(&trials))?;
    diagnostics.keep(record.audit(&results))?;
    record.warnings(&minutes, diagnostics);
    record.commit(diagnostics)?;
    Ok(results.summary(&lock))
}

/// Measures a study, or one share of it, for a later [`run`] into the same folder.
pub(crate) fn measure(
    path: &Path,
    out: &Path,
    shard: Option<Shard>,
    progress: &dyn Progress,
    diagnostics: &mut Diagnostics,
) -> Result<(), Reported> {
    let Prepared { study, workshop, .. } =
        opening::prepare(path, Some(out), shard, progress, diagnostics)?;
    opening::check_headers(&study, diagnostics)?;
    measuring::measure_all(&study, &Role::JUDGED, &workshop, diagnostics).map(drop)
}

/// A study's objects, on its grids and with their pilots resolved.
pub(crate) fn objects(
    path: &Path,
    progress: &dyn Progress,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Object>, Reported> {
    let Prepared { study, .. } = opening::prepare(path, None, None, progress, diagnostics)?;
    Ok(study.objects().into_iter().cloned().collect())
}

/// Reasons to doubt some verdicts, as far as they show without the truth.
fn cautions(trials: &[&Trial]) -> Vec<Diagnostic> {
    crate::trial::warnings(trials)
}
