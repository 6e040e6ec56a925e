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
use crate::run::Watcher;
use crate::study::{Study, claim_files, read_all};

pub(super) fn check(
    inputs: &Inputs,
    terminal: &Terminal,
    diagnostics: &mut Diagnostics,
) -> Result<(), Reported> {
    let checked = objects(&inputs.paths, diagnostics);
    let objects = checked.as_deref().unwrap_or_default();
    if checked.is_ok() {
        waiting(objects, inputs.paths.iter().any(|path| is_study(path)))
            .into_iter()
            .for_each(|remark| diagnostics.push(remark));
    }
    let contracts = objects.iter().map(|object| object.contracts.len()).sum();
    let [errors, warnings] =
        [Severity::Error, Severity::Warning].map(|severity| diagnostics.count(severity));
    if inputs.format == Format::Json {
        let found = std::mem::take(diagnostics).to_json();
        let result = json!({ "format": 1, "ok": checked.is_ok(), "objects": objects.len(), "contracts": contracts, "diagnostics": found });
        terminal.print(&format!("{result:#}\n"), diagnostics)?;
    } else if checked.is_ok() {
        let skipped = contracts - objects.iter().flat_map(Object::applicable).count();
        let parts = [
            (warnings > 0).then(|| count(warnings, "warning")),
            Some(count(objects.len(), "object")),
            Some(format!(
                "{}{}",
                if skipped > 0 {
                    format!("{skipped} not applicable among ")
                } else {
                    String::new()
                },
                count(contracts, "contract")
            )),
        ];
        terminal
            .print(&format!("ok: {}\n", parts.into_iter().flatten().join(", ")), diagnostics)?;
    } else {
        terminal.tell(diagnostics);
        terminal.say(&format!("failed: {}", count(errors, "error")));
    }
    checked.map(drop)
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
    let files: Vec<_> = others
        .iter()
        .map(|path| diagnostics.keep(claim_files(path)))
        .collect_vec()
        .into_iter()
        .try_collect()?;
    let sources = read_all(&files.concat(), diagnostics)?;
    objects.extend(Namespace::new(&sources, diagnostics).check_all(diagnostics));
    if objects.iter().any(|object| !object.contracts.is_empty()) {
        objects.retain(|object| !object.contracts.is_empty());
    }
    diagnostics.gate().map(|()| objects)
}

/// Says which checks need data.
fn waiting(objects: &[Object], is_study: bool) -> Option<Diagnostic> {
    let piloted = objects
        .iter()
        .flat_map(Object::applicable)
        .filter(|contract| !contract.pilots.is_empty())
        .count();
    let datasets = listing(
        objects
            .iter()
            .flat_map(|object| &object.waits_for)
            .unique()
            .map(|name| format!("`{name}`")),
    );
    let notes = [
        is_study.then(|| "The data files' shapes, grids and sample ids, and any roles or groups that depend on them.".to_owned()),
        (!datasets.is_empty()).then(|| format!("Selections, masks and weights that depend on {datasets} of the reference.")),
        (piloted > 0).then(|| format!("The thresholds of {}, which pilots take from the validation references.", count(piloted, "contract"))),
    ];
    let remark = Diagnostic::remark(
        "waits-for-data",
        "no data were read, so these checks wait for `claimc run`",
    );
    notes
        .iter()
        .any(Option::is_some)
        .then(|| notes.into_iter().flatten().fold(remark, Diagnostic::note))
}
