//! The commands on a study. What has many parts crosses over as JSON, as the result files have it.

use std::ffi::OsString;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::sync::Arc;

use claimc::cli::Call;
use claimc::commands::{self, Cluster, ListedSample, Report, Target};
use common::diagnostic::Severity;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde_json::json;

use super::caller::call;
use super::cluster::Remote;

/// What the command line prints of a result, without its bold.
fn text(result: &impl Report) -> String {
    anstream::adapter::strip_str(&result.document().to_terminal()).to_string()
}

/// The closing line, the diagnostics, and `contracts.json`.
#[pyfunction]
pub(super) fn check(
    python: Python,
    paths: Vec<PathBuf>,
    data: bool,
) -> PyResult<(String, String, String)> {
    call(python, None, |_, log| {
        let (checked, found) = (commands::check(&paths, data, log)?, log.take());
        let line = checked.line(found.count(Severity::Warning));
        Ok((line, json!(found.records_with_text()).to_string(), checked.contracts_json()))
    })
}

/// What the command prints, the lock's path, and its digest.
#[pyfunction]
pub(super) fn freeze(
    python: Python,
    study: PathBuf,
    amend: Option<&str>,
) -> PyResult<(String, PathBuf, String)> {
    let frozen = call(python, None, |_, log| commands::freeze(&study, amend, log))?;
    Ok((text(&frozen), frozen.path.clone(), frozen.digest().to_owned()))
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
    let target = Target { study: &study, out: &out, hash_data: options.hash_data };
    let spread = spread.map(Arc::new);
    call(python, options.threads, |caller, log| {
        let remote = spread.clone().map(|spread| Remote { caller, spread });
        let cluster = remote.as_ref().map(|remote| remote as &dyn Cluster);
        Ok(text(&commands::run(target, options.diagnostics, cluster, log)?))
    })
}

/// Any other command, by its arguments: what it prints, and what else it finds as JSON.
#[pyfunction]
pub(super) fn command(python: Python, arguments: Vec<OsString>) -> PyResult<(String, String)> {
    let parsed = Call::parse(["claimc".into()].into_iter().chain(arguments)).map_err(|fault| {
        let text = fault.to_string();
        PyValueError::new_err(text.lines().next().unwrap_or_default().replace("error: ", ""))
    })?;
    let output = call(python, parsed.threads(), |_, log| parsed.perform(log))?;
    Ok((anstream::adapter::strip_str(&output.text).to_string(), output.data.to_string()))
}

#[pyfunction]
pub(super) fn samples(python: Python, study: PathBuf) -> PyResult<Vec<ListedSample>> {
    call(python, None, |_, _| commands::samples(&study))
}
