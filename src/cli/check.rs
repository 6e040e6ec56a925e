//! `claimc check` and `claimc plan`.

use common::diagnostic::{Diagnostics, Reported, Severity, count};
use itertools::Itertools;
use lang::plan::describe;
use serde_json::json;

use super::{Format, Inputs, Terminal};
use crate::results::plan_json;
use crate::run::Progress;
use crate::run::checking::{self, Checked};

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
    let checked = checking::check(&inputs.paths, *data, diagnostics);
    if inputs.format == Format::Json {
        let result = json!({
            "format": 1,
            "ok": checked.is_ok(),
            "objects": checked.as_ref().map_or(0, |own| own.objects.len()),
            "contracts": checked.as_ref().map_or(0, Checked::contracts),
            "diagnostics": std::mem::take(diagnostics).records(),
        });
        terminal.print(&format!("{result:#}\n"), diagnostics)?;
    } else if let Ok(checked) = &checked {
        let warnings = diagnostics.count(Severity::Warning);
        terminal.print(&checked.line(warnings), diagnostics)?;
    } else {
        let errors = diagnostics.count(Severity::Error);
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
    let objects = checking::objects(&inputs.paths, diagnostics)?;
    let text = match inputs.format {
        Format::Text => objects.iter().map(describe).join("\n"),
        Format::Json => format!("{}\n", plan_json(&objects)),
    };
    terminal.print(&text, diagnostics)
}
