//! The command line. It calls a command and prints its result on standard output. All else goes to
//! standard error.

mod arguments;
mod call;
mod help;
mod terminal;

use std::ffi::OsString;

use arguments::{ClaimPaths, Command, PrintFormat};
pub use call::{Call, Output};
use common::diagnostic::{Severity, count};
use common::interrupt::Interrupt;
use serde_json::json;
pub use terminal::Terminal;

use crate::commands::{self, Checked, Outcome, Progress, execute};
use crate::results::design_json;

/// Runs the `claimc` command on these arguments, the first of which is its own name. The status is
/// 1 for a fault in the input, and 2 for wrong usage.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let call = Call::parse(arguments).unwrap_or_else(|fault| fault.exit());
    u8::from(!Terminal::default().dispatch(&call))
}

/// Each method that gives a `bool` tells whether the command succeeded. Ctrl-C ends the whole
/// process, so nothing raises the interrupt.
impl Terminal {
    fn dispatch(&self, call: &Call) -> bool {
        match &call.0 {
            Command::Check { inputs, data } => self.check(inputs, *data),
            Command::Design { study, format: PrintFormat::Json, .. } => {
                let Outcome { result, diagnostics } =
                    execute(self, call.threads(), &Interrupt::default(), |log| {
                        commands::design(study, log)
                    });
                self.print(&format!("{:#}\n", design_json(result.as_ref(), diagnostics)))
                    && result.is_some()
            }
            _ => self.perform(call),
        }
    }

    fn perform(&self, call: &Call) -> bool {
        let Outcome { result, diagnostics } =
            execute(self, call.threads(), &Interrupt::default(), |log| call.perform(log));
        let is_sound = diagnostics.gate().is_ok();
        self.show(diagnostics);
        let is_json = matches!(call.0, Command::Plan(ClaimPaths { format: PrintFormat::Json, .. }));
        let text = result.map(|it| if is_json { format!("{}\n", it.data) } else { it.text });
        let is_done = text.is_some_and(|text| self.print(&text)) && is_sound;
        if let Some((what, path)) = call.written().filter(|_| is_done) {
            self.say(&format!("\nThe {what} in {}.", path.display()));
        }
        is_done
    }

    fn check(&self, inputs: &ClaimPaths, with_data: bool) -> bool {
        let Outcome { result, diagnostics } = execute(self, None, &Interrupt::default(), |log| {
            commands::check(&inputs.paths, with_data, log)
        });
        if inputs.format == PrintFormat::Json {
            let document = json!({
                "format": 1,
                "ok": result.is_some(),
                "objects": result.as_ref().map_or(0, |checked| checked.objects.len()),
                "contracts": result.as_ref().map_or(0, Checked::contracts),
                "diagnostics": diagnostics.records(),
            });
            return self.print(&format!("{document:#}\n")) && result.is_some();
        }
        let [warnings, errors] =
            [Severity::Warning, Severity::Error].map(|kind| diagnostics.count(kind));
        self.show(diagnostics);
        if result.is_none() {
            self.say(&format!("failed: {}", count(errors, "error")));
        }
        result.is_some_and(|checked| self.print(&checked.line(warnings)))
    }
}
