//! A run whose reading is done elsewhere. Workers get a briefing, and give back only rows.

use std::path::Path;

use common::diagnostic::{Diagnostic, Diagnostics};
use lang::plan::Plan;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::files::SubjectFiles;
use super::log::Log;
use super::shard::Shard;
use super::state::Session;
use crate::cache::{RowCache, ShardRows};
use crate::digest;
use crate::study::{Role, Study};

/// Has each share of a study measured by a worker.
pub trait Cluster: Sync {
    /// The shares' rows as they come in. The run itself measures whatever they lack.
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

impl<'a> Session<'a> {
    /// Fills the cache with what the cluster measures.
    pub fn gather(&mut self, cluster: &dyn Cluster) -> Result<(), Diagnostic> {
        let contracts = self.study.subjects.iter().flat_map(|subject| &subject.object.contracts);
        let briefing = Briefing {
            version: VERSION.to_owned(),
            pilots: contracts
                .flat_map(|contract| &contract.pilots)
                .map(|pilot| pilot.value)
                .collect(),
            parts: parts(&self.study)?.into_iter().map(|(_, digest)| digest).collect(),
        };
        self.log.flush(&self.study.accepted);
        let cache = self.cache.as_mut().expect("a run has a folder");
        cluster.measure(json!(briefing).to_string()).try_for_each(|rows| cache.receive(rows))
    }

    /// A worker's session. It skips the rows that it can find in `out`, and writes nothing there.
    pub fn of_worker(
        path: &Path,
        out: &Path,
        shard: Shard,
        briefing: &str,
        log: &'a Log,
    ) -> Result<Self, Diagnostics> {
        let briefing = serde_json::from_str::<Briefing>(briefing).ok();
        let briefing =
            briefing.filter(|briefing| briefing.version == VERSION).ok_or_else(|| {
                let fault = mismatch("version of claimc").note(format!("It has {VERSION}."));
                fault.help("install the same one everywhere")
            })?;
        let mut study = log.collect(|found| {
            let fault = Diagnostic::error("worker-mismatch", "a worker cannot open the study");
            Study::open(path, found).map_err(|_| found.report(fault.help(SHARED)))
        })?;
        briefing.apply(&mut study)?;
        let (cache, shard) = (Some(RowCache::of_worker(out)), Some(shard));
        Ok(Self { cache, shard, ..Self::new(study, None, log)? })
    }

    /// What a worker has measured.
    pub fn into_shard_rows(self) -> ShardRows {
        self.cache.map(RowCache::into_shard_rows).unwrap_or_default()
    }
}

const SHARED: &str =
    "keep the study and its data on storage that every worker mounts at the same path, unchanged";

impl Briefing {
    /// Sets the study's pilots, and makes sure that it is the run's study.
    fn apply(&self, study: &mut Study) -> Result<(), Diagnostic> {
        let mut values = self.pilots.iter().copied();
        for contract in study.subjects.iter_mut().flat_map(|subject| &mut subject.object.contracts)
        {
            contract.pilots.iter_mut().for_each(|pilot| pilot.value = values.next().flatten());
            if contract.not_applicable.is_none()
                && contract.pilots.iter().any(|pilot| pilot.value.is_none())
            {
                return Err(mismatch("study").help(SHARED));
            }
        }
        let found = parts(study)?;
        if found.len() != self.parts.len() {
            return Err(mismatch("study").help(SHARED));
        }
        match found.iter().zip(&self.parts).find(|((_, found), wanted)| found != *wanted) {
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

/// All that the rows depend on, each part with its name and its digest.
fn parts(study: &Study) -> Result<Vec<(String, String)>, Diagnostic> {
    let mut parts = vec![];
    for subject in &study.subjects {
        let (files, name) = (SubjectFiles::open(subject, &subject.runs)?, &subject.object.name);
        let samples = Role::JUDGED.map(|role| subject.samples.positions(role));
        let plan = json!([Plan::of_object(&subject.object), samples]).to_string();
        parts.push((format!("set of claims or samples for `{name}`"), plan));
        parts.push((format!("reference of `{name}`"), files.reference().fingerprint()));
        parts.push((format!("inputs file of `{name}`"), files.inputs().fingerprint()));
        for (run, artifact) in files.runs.iter().zip(&files.artifacts) {
            let fingerprint = artifact.as_ref().map(|artifact| artifact.fingerprint());
            parts.push((run.path.display().to_string(), fingerprint.unwrap_or_default()));
        }
    }
    Ok(parts.into_iter().map(|(what, text)| (what, digest::of_bytes(text))).collect())
}
