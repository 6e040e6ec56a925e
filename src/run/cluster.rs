//! A run whose reading is done elsewhere. Workers get a briefing, and give back only rows.

use std::path::Path;

use common::diagnostic::{Diagnostic, Diagnostics, Reported};
use itertools::Itertools;
use lang::contract::Pilot;
use lang::plan::Plan;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::truth::Truth;
use super::{Progress, Shard, Workshop, artifacts, measuring};
use crate::cache::ShardRows;
use crate::digest;
use crate::study::{Role, Study, Subject};

/// Whatever has [`measure_share`] called for each share of a study.
pub(crate) trait Cluster: Sync {
    /// The shares' parcels as they come in. The run itself measures whatever they lack.
    fn measure(&self, briefing: String) -> Box<dyn Iterator<Item = ShardRows>>;
}

/// The study as the run sees it. A worker that saw another would measure in vain.
#[derive(Serialize, Deserialize)]
struct Briefing {
    version: String,
    /// Their values in the study's order, so that no worker reads the validation role again.
    pilots: Vec<Option<f64>>,
    /// A digest of each of the [`parts`].
    parts: Vec<String>,
}

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(super) fn gather(
    cluster: &dyn Cluster,
    study: &Study,
    workshop: &mut Workshop,
) -> Result<(), Diagnostic> {
    let contracts = study.subjects.iter().flat_map(|subject| &subject.object.contracts);
    let briefing = Briefing {
        version: VERSION.to_owned(),
        pilots: contracts.flat_map(|own| &own.pilots).map(|pilot| pilot.value).collect(),
        parts: study.subjects.iter().flat_map(parts).map(|(_, digest)| digest).collect(),
    };
    let ledgers = workshop.ledgers.as_mut().expect("a run has a folder");
    let received =
        cluster.measure(json!(briefing).to_string()).try_for_each(|own| ledgers.receive(own));
    received.map_err(|cause| workshop.cannot_keep(cause))
}

/// A worker's task. It skips the rows that it can find in `out`, and writes nothing there.
pub(crate) fn measure_share(
    path: &Path,
    out: &Path,
    shard: Shard,
    briefing: &str,
    progress: &dyn Progress,
    diagnostics: &mut Diagnostics,
) -> Result<ShardRows, Reported> {
    let briefing = serde_json::from_str::<Briefing>(briefing).ok();
    let Some(briefing) = briefing.filter(|own| own.version == VERSION) else {
        let fault = mismatch("version of claimc").note(format!("It has {VERSION}."));
        return Err(diagnostics.report(fault.help("install the same one everywhere")));
    };
    let mut study = Study::open(path, diagnostics).map_err(|_| {
        let fault = Diagnostic::error("worker-mismatch", "a worker cannot open the study");
        diagnostics.report(fault.help(SHARED))
    })?;
    diagnostics.keep(briefing.instruct(&mut study))?;
    let workshop = Workshop::of_worker(out, shard, progress);
    measuring::measure_all(&study, &Role::JUDGED, &workshop, diagnostics)?;
    Ok(workshop.ledgers.map(|ledgers| ledgers.into_parcel()).unwrap_or_default())
}

const SHARED: &str =
    "keep the study and its data on storage that every worker mounts at the same path, unchanged";

impl Briefing {
    fn instruct(&self, study: &mut Study) -> Result<(), Diagnostic> {
        let contracts = study.subjects.iter_mut().flat_map(|own| &mut own.object.contracts);
        let contracts = contracts.map(|own| (own.not_applicable.is_none(), &mut own.pilots));
        let mut values = self.pilots.iter().copied();
        for (is_applicable, pilots) in contracts {
            pilots.iter_mut().for_each(|pilot| pilot.value = values.next().flatten());
            if is_applicable && pilots.iter().any(|pilot: &Pilot| pilot.value.is_none()) {
                return Err(mismatch("study").help(SHARED));
            }
        }
        let own = study.subjects.iter().flat_map(parts).collect_vec();
        if own.len() != self.parts.len() {
            return Err(mismatch("study").help(SHARED));
        }
        match own.iter().zip(&self.parts).find(|((_, own), wanted)| own != *wanted) {
            Some(((what, _), _)) => Err(mismatch(what).help(SHARED).note(
                "A file counts as the same while its name, size, inode and times are. A copy does not.",
            )),
            None => Ok(()),
        }
    }
}

fn mismatch(what: &str) -> Diagnostic {
    Diagnostic::error("worker-mismatch", format!("a worker sees a different {what}"))
}

/// All that an object's rows depend on, each part with its name and its digest.
fn parts(subject: &Subject) -> Vec<(String, String)> {
    let (truth, name) = (Truth::of(subject), &subject.object.name);
    let samples = Role::JUDGED.map(|role| subject.samples.positions(role));
    let plan = json!([Plan::of_object(&subject.object), samples]).to_string();
    let mut parts = vec![
        (format!("set of claims or samples for `{name}`"), plan),
        (format!("reference of `{name}`"), truth.reference.fingerprint()),
        (format!("inputs file of `{name}`"), truth.inputs.fingerprint()),
    ];
    parts.extend(subject.runs.iter().map(|run| {
        let identity = artifacts::open(subject, run).map(|files| files.fingerprint());
        (run.path.display().to_string(), identity.unwrap_or_default())
    }));
    parts.into_iter().map(|(what, text)| (what, digest::of_bytes(text))).collect()
}
