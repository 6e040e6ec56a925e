//! Results as files and as text. These formats are a promise: columns and keys are only ever added.
//!
//! Each JSON file is a type, which the page reads back and the terminal's text is made from. A key
//! that an earlier release did not write is read as empty.

mod claim_text;
pub(crate) mod contracts;
pub(crate) mod controls;
mod controls_text;
mod design;
mod design_text;
pub(crate) mod excerpts;
mod finding;
mod format;
pub(crate) mod leaderboards;
pub(crate) mod rows;
mod stages;
mod summary;
mod tables;

pub(crate) use contracts::{ContractsFile, plan_json};
pub(crate) use controls::ControlsFile;
pub(crate) use design::{DesignResult, design_json};
pub(crate) use format::{FORMAT, write_json};
pub(crate) use leaderboards::LeaderboardFile;
pub(crate) use stages::{Conditions, acceptance, each_verdict, radii, verdict_counts};
pub(crate) use summary::summary;
pub(crate) use tables::{audit_csv, calibration_csv, diagnostics_csv, verdicts_csv};
