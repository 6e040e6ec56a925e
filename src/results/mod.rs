//! Results as files and as text. These formats are a promise: columns and keys are only ever added.

mod caveats;
mod claim_text;
mod contracts;
mod contrasts;
pub(crate) mod endpoint;
mod evidence;
pub(crate) mod excerpts;
pub(crate) mod finding;
mod leaderboards;
pub(crate) mod rows;
mod stages;
mod summary;
mod tables;
pub(crate) mod text;

use std::io::{self, Write};

pub(crate) use contracts::{contracts_json, plan_json};
pub(crate) use leaderboards::leaderboard_json;
pub(crate) use stages::{each_verdict, radii, registration, verdict_counts};
pub(crate) use summary::summary;
pub(crate) use tables::{audit_csv, calibration_csv, diagnostics_csv, verdicts_csv};

/// The version of the result files.
pub(crate) const FORMAT: u32 = 1;

pub(crate) fn write_json(out: &mut dyn Write, value: &impl serde::Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}
