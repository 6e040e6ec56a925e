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
mod sweeps;

pub(super) use leaderboards::rankings;
pub(super) use opening::opening;

use super::files::ResultFiles;
use crate::document::Part;

pub(super) fn all(files: &ResultFiles) -> Vec<Part> {
    let mut sections = leaderboards::sections(&files.leaderboard);
    sections.extend(sweeps::section(files));
    sections.extend(contracts::sections(files));
    sections.extend(coverage::section(files));
    sections.extend(files.controls.iter().flat_map(controls::section));
    sections.extend(files.robustness.iter().flat_map(robustness::section));
    sections.extend(files.mechanism.iter().flat_map(mechanism::section));
    sections.extend(files.interventions.iter().flat_map(interventions::section));
    sections.extend(files.prediction.iter().flat_map(prediction::section));
    sections
}
