//! The parts of the page, in their order. A part whose files are missing is left out.

mod contracts;
mod controls;
mod coverage;
mod interventions;
mod leaderboards;
mod mechanism;
mod opening;
mod prediction;
mod robustness;

pub(super) use leaderboards::rankings;
pub(super) use opening::opening;
use serde_json::Value;

use super::files::ResultFiles;
use super::json::Json;
use crate::document::Part;

pub(super) fn all(files: &ResultFiles) -> Vec<Part> {
    let mut sections = leaderboards::sections(&files.leaderboard);
    sections.extend(contracts::sections(files));
    sections.extend(coverage::section(files));
    sections.extend(files.controls.iter().flat_map(controls::section));
    sections.extend(annex("Robustness", &files.robustness, robustness::blocks));
    sections.extend(annex("The margin's parts", &files.mechanism, mechanism::blocks));
    sections.extend(annex("Interventions", &files.interventions, interventions::blocks));
    sections.extend(annex("Held-out prediction", &files.prediction, prediction::blocks));
    sections
}

/// The section of a document, if the folder has it. It ends with what the study lacked for it.
fn annex(title: &str, document: &Value, parts: fn(&Value) -> Vec<Part>) -> Vec<Part> {
    if !document.is_object() {
        return vec![];
    }
    let missing = document["missing"].texts().into_iter().map(Part::text);
    [Part::heading(title)].into_iter().chain(parts(document)).chain(missing).collect()
}
