//! `claimc check` and `claimc plan`: all that can be known before an array is read.

mod headers;
mod surfaces;

use std::path::{Path, PathBuf};

use common::diagnostic::{Diagnostic, Diagnostics, Reported, count, listing};
use itertools::Itertools;
use lang::check::Namespace;
use lang::contract::Object;

use crate::protocol::Lock;
use crate::results;
use crate::session::{Log, refuse_drift, unmeasured_protocol};
use crate::study::{Study, claim_files, read_all};

pub struct Checked {
    pub objects: Vec<Object>,
    /// How many data files there are, if their headers were checked.
    files: Option<usize>,
}

impl Checked {
    /// The contracts as `contracts.json` has them.
    pub fn contracts_json(&self) -> String {
        serde_json::json!(results::ContractsFile::new(&self.objects.iter().collect_vec()))
            .to_string()
    }

    pub fn contracts(&self) -> usize {
        self.objects.iter().map(|object| object.contracts.len()).sum()
    }

    /// As in "ok: 1 warning, 2 objects, 1 not applicable among 4 contracts".
    pub fn line(&self, warnings: usize) -> String {
        let contracts = count(self.contracts(), "contract");
        let skipped = self.contracts() - self.objects.iter().flat_map(Object::applicable).count();
        let mut parts = vec![];
        if warnings > 0 {
            parts.push(count(warnings, "warning"));
        }
        parts.push(count(self.objects.len(), "object"));
        parts.push(match skipped {
            0 => contracts,
            _ => format!("{skipped} not applicable among {contracts}"),
        });
        parts.extend(self.files.map(|files| count(files, "data file")));
        format!("ok: {}\n", parts.join(", "))
    }
}

/// `paths` are `.claim` files, folders of them, or studies.
pub fn check(paths: &[PathBuf], with_data: bool, log: &Log) -> Result<Checked, Diagnostics> {
    let objects = plan(paths, log)?;
    let studies = paths.iter().filter(|path| is_study(path)).collect_vec();
    studies.iter().try_for_each(|study| check_lock(study, log))?;
    if !with_data {
        log.warn(waiting(&objects, !studies.is_empty()));
        return Ok(Checked { objects, files: None });
    }
    if studies.is_empty() {
        let fault = Diagnostic::error("no-study", "`--data` needs a study, which names the files");
        return Err(fault.help("run `claimc check study.toml --data`").into());
    }
    let files = log.collect(|found| {
        let files = studies.iter().flat_map(|study| headers::check(study, found)).sum();
        found.gate().map(|()| files)
    })?;
    Ok(Checked { objects, files: Some(files) })
}

/// The objects that have contracts. Each study stands alone; all other paths share a namespace.
pub(crate) fn plan(paths: &[PathBuf], log: &Log) -> Result<Vec<Object>, Diagnostics> {
    log.collect(|found| objects(paths, found))
}

/// Fails if a study has changed since it was frozen.
pub(super) fn check_lock(study: &Path, log: &Log) -> Result<(), Diagnostics> {
    let Some(lock) = Lock::of_study(study)? else { return Ok(()) };
    refuse_drift(study, &unmeasured_protocol(study, &lock, log)?, &lock, log)
}

fn is_study(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

fn objects(paths: &[PathBuf], diagnostics: &mut Diagnostics) -> Result<Vec<Object>, Reported> {
    let (studies, others): (Vec<_>, Vec<_>) = paths.iter().partition(|path| is_study(path));
    let mut objects = studies.iter().flat_map(|study| Study::check(study, diagnostics)).concat();
    // Every path is tried before the first fault stops the check.
    let found = others.iter().map(|path| diagnostics.keep(claim_files(path))).collect_vec();
    let files: Vec<_> = found.into_iter().try_collect()?;
    let sources = read_all(&files.concat(), diagnostics)?;
    objects.extend(Namespace::new(&sources, diagnostics).check_all(diagnostics));
    if objects.iter().any(|object| !object.contracts.is_empty()) {
        objects.retain(|object| !object.contracts.is_empty());
    }
    diagnostics.gate()?;
    Ok(objects)
}

/// Says which checks need data.
fn waiting(objects: &[Object], has_study: bool) -> Option<Diagnostic> {
    let contracts = objects.iter().flat_map(Object::applicable);
    let piloted = contracts.filter(|contract| !contract.pilots.is_empty()).count();
    let datasets = objects.iter().flat_map(|object| &object.waits_for).unique();
    let datasets = listing(datasets.map(|name| format!("`{name}`")));
    if !has_study && datasets.is_empty() && piloted == 0 {
        return None;
    }
    let title = "no data were read, so these checks wait for `claimc run`";
    let mut remark = Diagnostic::remark("waits-for-data", title);
    if has_study {
        remark = remark.note(
            "The data files' shapes, grids and sample ids, \
             and any roles or groups that depend on them.",
        );
    }
    if !datasets.is_empty() {
        remark = remark.note(format!(
            "Selections, masks and weights that depend on {datasets} of the reference."
        ));
    }
    if piloted > 0 {
        remark = remark.note(format!(
            "The thresholds of {}, which pilots take from the validation references.",
            count(piloted, "contract")
        ));
    }
    Some(remark)
}
