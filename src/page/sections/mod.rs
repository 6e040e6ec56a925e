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

use super::Files;
use super::document::{Block, Section};
use super::json::Json;

/// The leaderboards that get figures in any one section. The rest get tables.
const MOST_BOARDS: usize = 24;

pub(super) fn all(files: &Files) -> Vec<Section> {
    let mut sections = leaderboards::sections(files);
    sections.extend(contracts::sections(files));
    sections.extend(coverage::section(files));
    sections.extend(annex("Controls", &files.controls, controls::blocks));
    sections.extend(annex("Robustness", &files.robustness, robustness::blocks));
    sections.extend(annex("The margin's parts", &files.mechanism, mechanism::blocks));
    sections.extend(annex("Interventions", &files.interventions, interventions::blocks));
    sections.extend(annex("Held-out prediction", &files.prediction, prediction::blocks));
    sections
}

/// The section of a document, if the folder has it. It ends with what the study lacked for it.
fn annex(title: &str, document: &Value, blocks: fn(&Value) -> Vec<Block>) -> Option<Section> {
    let missing = document["missing"].texts().into_iter().map(Block::text);
    document
        .is_object()
        .then(|| Section::new(title, blocks(document).into_iter().chain(missing).collect()))
}

/// Says so if a file has more leaderboards than get figures.
fn beyond_the_figures(boards: &[Value], file: &str) -> Option<Block> {
    (boards.len() > MOST_BOARDS).then(|| {
        let all = boards.len();
        Block::text(format!(
            "The first {MOST_BOARDS} of {all} leaderboards are drawn; `{file}` has them all."
        ))
    })
}

/// A key or an outcome in a result file, as words.
fn words(name: &str) -> String {
    name.replace(['_', '-'], " ")
}
