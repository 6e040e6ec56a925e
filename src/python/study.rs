//! The commands on a study. What has many parts crosses over as JSON, as the result files have it.

use std::num::NonZeroU16;
use std::path::PathBuf;
use std::sync::Arc;

use common::diagnostic::{Diagnostics, Severity};
use itertools::Itertools;
use pyo3::prelude::*;
use serde_json::json;

use super::caller::attend;
use super::cluster::Remote;
use crate::protocol::Lock;
use crate::results::text::plain;
use crate::results::{self};
use crate::run::{Cluster, Request, checking};
use crate::study::{Role, Study};

/// The closing line, the diagnostics, and `contracts.json`.
#[pyfunction]
pub(super) fn check(
    python: Python,
    paths: Vec<PathBuf>,
    data: bool,
) -> PyResult<(String, String, String)> {
    attend(python, None, |_, diagnostics| {
        let checked = checking::check(&paths, data, diagnostics)?;
        let contracts =
            serde_json::json!(results::ContractsFile::new(&checked.objects.iter().collect_vec()));
        let line = checked.line(diagnostics.count(Severity::Warning));
        let found = serde_json::json!(std::mem::take(diagnostics).records_with_text());
        Ok((line, found.to_string(), contracts.to_string()))
    })
}

/// What the command prints, the lock's path, and its registration.
#[pyfunction]
pub(super) fn freeze(
    python: Python,
    study: PathBuf,
    amend: Option<&str>,
) -> PyResult<(String, PathBuf, String)> {
    attend(python, None, |caller, diagnostics| {
        let text = crate::run::freeze(&study, amend, caller, diagnostics)?;
        let path = Lock::path_beside(&study);
        let registration = diagnostics.keep(Lock::read(&path))?.registration;
        Ok((plain(&text), path, json!(registration).to_string()))
    })
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(super) struct Options {
    threads: Option<NonZeroU16>,
    hash_data: bool,
    diagnostics: bool,
}

/// The summary.
#[pyfunction]
pub(super) fn run(
    python: Python,
    study: PathBuf,
    out: PathBuf,
    options: Options,
    spread: Option<Py<PyAny>>,
) -> PyResult<String> {
    let Options { threads, hash_data, diagnostics: with_metrics } = options;
    let spread = spread.map(Arc::new);
    attend(python, threads, |caller, diagnostics| {
        let request =
            Request { study: &study, out: &out, hash_data, with_metrics, progress: caller };
        let remote = spread.clone().map(|spread| Remote { caller, spread });
        let cluster = remote.as_ref().map(|remote| remote as &dyn Cluster);
        crate::run::run_with(&request, cluster, diagnostics).map(|summary| plain(&summary))
    })
}

/// What `claimc verify` prints.
#[pyfunction]
pub(super) fn verify(python: Python, out: PathBuf) -> PyResult<String> {
    attend(python, None, |_, diagnostics| {
        crate::folder::verify(&out, None, diagnostics).map(|text| plain(&text))
    })
}

/// A sample's object, id, position, role and group.
type Sample = (String, String, usize, &'static str, String);

#[pyfunction]
pub(super) fn samples(python: Python, study: PathBuf) -> PyResult<Vec<Sample>> {
    attend(python, None, |_, diagnostics| {
        let study = Study::open(&study, diagnostics)?;
        // The study's warnings are for other commands to tell.
        *diagnostics = Diagnostics::default();
        let mut all = vec![];
        for subject in &study.subjects {
            let (object, samples) = (&subject.object.name, &subject.samples);
            let of_role = |role| samples.of(role).iter().map(move |sample| (sample, role));
            let own = Role::ALL.into_iter().flat_map(of_role);
            all.extend(own.sorted_by_key(|(sample, _)| sample.position).map(|(sample, role)| {
                let (id, group) =
                    (&subject.reference.ids[sample.position], &samples.groups[sample.group]);
                (object.clone(), id.clone(), sample.position, role.name(), group.clone())
            }));
        }
        Ok(all)
    })
}
