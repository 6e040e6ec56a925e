//! `claimc check` and `claimc plan`.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::json;

use super::{Format, Inputs, Terminal};
use crate::check::Namespace;
use crate::contract::Object;
use crate::diagnostic::{Diagnostic, Diagnostics, Reported, Severity, count, listing};
use crate::plan::describe;
use crate::report::plan_json;
use crate::run::{Watcher, check_lock, headers};
use crate::study::{Study, claim_files, read_all};

#[derive(clap::Args)]
pub(super) struct Check {
    #[command(flatten)]
    inputs: Inputs,
    /// Also open the headers of a study's data files, and report all that are missing or misshapen
    #[arg(long)]
    data: bool,
}

pub(super) fn check(
    Check { inputs, data }: &Check,
    terminal: &Terminal,
    diagnostics: &mut Diagnostics,
) -> Result<(), Reported> {
    let has_study = inputs.paths.iter().any(|path| is_study(path));
    let mut checked = objects(&inputs.paths, diagnostics).and_then(|objects| {
        let mut studies = inputs.paths.iter().filter(|path| is_study(path));
        studies.try_for_each(|study| check_lock(study, diagnostics)).map(|()| objects)
    });
    let mut files = None;
    match &checked {
        Ok(_) if *data => match data_files(&inputs.paths, diagnostics) {
            Ok(count) => files = Some(count),
            Err(reported) => checked = Err(reported),
        },
        Ok(objects) => diagnostics.push_all(waiting(objects, has_study)),
        Err(Reported) => {}
    }
    let objects = checked.as_deref().unwrap_or_default();
    if inputs.format == Format::Json {
        let result = json!({
            "format": 1,
            "ok": checked.is_ok(),
            "objects": objects.len(),
            "contracts": count_contracts(objects),
            "diagnostics": std::mem::take(diagnostics).to_json(),
        });
        terminal.print(&format!("{result:#}\n"), diagnostics)?;
    } else if checked.is_ok() {
        let warnings = diagnostics.count(Severity::Warning);
        terminal.print(&ok_line(objects, files, warnings), diagnostics)?;
    } else {
        let errors = diagnostics.count(Severity::Error);
        terminal.tell(diagnostics);
        terminal.say(&format!("failed: {}", count(errors, "error")));
    }
    checked.map(drop)
}

/// Checks the headers of each study's data files, and tells how many there are.
fn data_files(paths: &[PathBuf], diagnostics: &mut Diagnostics) -> Result<usize, Reported> {
    let studies = paths.iter().filter(|path| is_study(path)).collect_vec();
    if studies.is_empty() {
        let fault = Diagnostic::error("no-study", "`--data` needs a study, which names the files");
        return Err(diagnostics.report(fault.help("run `claimc check study.toml --data`")));
    }
    let files = studies.iter().flat_map(|study| headers::check(study, diagnostics)).sum();
    diagnostics.gate().map(|()| files)
}

fn count_contracts(objects: &[Object]) -> usize {
    objects.iter().map(|object| object.contracts.len()).sum()
}

/// As in "ok: 1 warning, 2 objects, 1 not applicable among 4 contracts".
fn ok_line(objects: &[Object], files: Option<usize>, warnings: usize) -> String {
    let contracts = count_contracts(objects);
    let skipped = contracts - objects.iter().flat_map(Object::applicable).count();
    let mut parts = vec![];
    if warnings > 0 {
        parts.push(count(warnings, "warning"));
    }
    parts.push(count(objects.len(), "object"));
    parts.push(match skipped {
        0 => count(contracts, "contract"),
        _ => format!("{skipped} not applicable among {}", count(contracts, "contract")),
    });
    parts.extend(files.map(|files| count(files, "data file")));
    format!("ok: {}\n", parts.join(", "))
}

pub(super) fn plan(
    inputs: &Inputs,
    terminal: &Terminal,
    diagnostics: &mut Diagnostics,
) -> Result<(), Reported> {
    let objects = objects(&inputs.paths, diagnostics)?;
    let text = match inputs.format {
        Format::Text => objects.iter().map(describe).join("\n"),
        Format::Json => format!("{}\n", plan_json(&objects)),
    };
    terminal.print(&text, diagnostics)
}

fn is_study(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

/// The objects that have contracts. Each study stands alone; all other paths share a namespace.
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
