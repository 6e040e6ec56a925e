//! The command line. It calls a command and prints its result on standard output. All else goes to
//! standard error.

mod arguments;
mod help;
mod terminal;

use std::ffi::OsString;
use std::num::NonZeroU16;
use std::path::Path;

use arguments::{AuditFlags, ClaimPaths, Cli, Command, PrintFormat, StageFlags};
use clap::FromArgMatches;
use common::diagnostic::{Diagnostic, Diagnostics, Severity, count, printable};
use common::interrupt::Interrupt;
use itertools::Itertools;
use lang::registry;
use serde_json::json;
pub use terminal::Terminal;

use crate::commands::{self, Checked, Log, Outcome, Progress, Target};
use crate::document::{Document, Report};
use crate::results::{design_json, plan_json};

/// Runs the `claimc` command on these arguments, the first of which is its own name. The status is
/// 1 for a fault in the input, and 2 for wrong usage.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let parsed = Cli::from_arg_matches(&help::command().get_matches_from(arguments));
    let command = parsed.unwrap_or_else(|fault| fault.exit()).command;
    u8::from(!Terminal::default().dispatch(command))
}

/// Each method that gives a `bool` tells whether the command succeeded.
impl Terminal {
    fn dispatch(&self, command: Command) -> bool {
        match command {
            Command::Demo { dir } => {
                let out = dir.join("results");
                self.show_result(None, |log| commands::demo(&dir, &out, log)) && self.point_to(&out)
            }
            Command::Init { benchmark, dir } => {
                let benchmark = benchmark.as_deref().and_then(registry::find);
                self.show_result(None, |log| commands::init(&dir, benchmark, log))
            }
            Command::Check { inputs, data } => self.check(&inputs, data),
            Command::Inspect { file, draft } => {
                self.show_result(None, |_| Ok(inspection(&file, draft)?))
            }
            Command::Plan(ClaimPaths { paths, format }) => self.show_result(None, |log| {
                let objects = commands::plan(&paths, log)?;
                Ok(match format {
                    PrintFormat::Text => objects.iter().map(lang::plan::describe).join("\n"),
                    PrintFormat::Json => format!("{}\n", json!(plan_json(&objects))),
                })
            }),
            Command::Fmt { paths, check } => self.show_result(None, |log| {
                let changed = commands::fmt(&paths, check, log);
                Ok(printable(&changed.iter().map(|file| format!("{}\n", file.display())).join("")))
            }),
            Command::Design { study, format: PrintFormat::Text, threads } => {
                self.show_result(threads.threads, |log| commands::design(&study, log))
            }
            Command::Design { study, format: PrintFormat::Json, threads } => {
                let Outcome { result, diagnostics } =
                    self.execute(threads.threads, |log| commands::design(&study, log));
                self.print(&format!("{:#}\n", design_json(result.as_ref(), diagnostics)))
                    && result.is_some()
            }
            Command::Freeze { study, amend } => {
                self.show_result(None, |log| commands::freeze(&study, amend.as_deref(), log))
            }
            Command::Run(AuditFlags { stage, diagnostics }) => {
                self.stage(&stage, |target, log| commands::run(target, diagnostics, None, log))
            }
            Command::Calibrate(stage) => self.stage(&stage, commands::calibrate),
            Command::Verdict { stage, new: None } => self.stage(&stage, commands::verdict),
            Command::Verdict { stage, new: Some(new) } => {
                self.stage(&stage, |target, log| commands::verdict_on_artifact(target, &new, log))
            }
            Command::Audit(AuditFlags { stage, diagnostics }) => {
                self.stage(&stage, |target, log| commands::audit(target, diagnostics, log))
            }
            Command::Explain { study, question, threads } => {
                let is_done = self
                    .show_result(threads.threads, |log| commands::explain(&study, &question, log));
                if let Some(path) = question.draw.filter(|_| is_done) {
                    self.say(&format!("\nThe drawing is in {}.", path.display()));
                }
                is_done
            }
            Command::Analyze { stage, only } => {
                self.stage(&stage, |target, log| commands::analyze(target, &only, log))
            }
            Command::Report { dir } => self.show_result(None, |log| commands::report(&dir, log)),
            Command::Verify { dir, study } => {
                self.show_result(None, |log| commands::verify(&dir, study.as_deref(), log))
            }
            Command::Controls(stage) => self.stage(&stage, commands::controls),
            Command::Measure { work, shard } => self.show_result(work.threads.threads, |log| {
                commands::measure(&work.study, &work.out, shard, log)
            }),
            Command::Completions { shell } => self.print(&help::completions(shell)),
        }
    }

    /// Ctrl-C ends the whole process, so nothing raises the interrupt.
    fn execute<T: Send>(
        &self,
        threads: Option<NonZeroU16>,
        command: impl FnOnce(&Log) -> Result<T, Diagnostics> + Send,
    ) -> Outcome<T> {
        commands::execute(self, threads, &Interrupt::default(), command)
    }

    fn show_result<T: Printable + Send>(
        &self,
        threads: Option<NonZeroU16>,
        command: impl FnOnce(&Log) -> Result<T, Diagnostics> + Send,
    ) -> bool {
        let Outcome { result, diagnostics } = self.execute(threads, command);
        let is_sound = diagnostics.gate().is_ok();
        self.show(diagnostics);
        result.is_some_and(|result| self.print(&result.text())) && is_sound
    }

    fn stage<T: Printable + Send>(
        &self,
        flags: &StageFlags,
        command: impl FnOnce(Target, &Log) -> Result<T, Diagnostics> + Send,
    ) -> bool {
        self.show_result(flags.work.threads.threads, |log| command(flags.target(), log))
            && self.point_to(&flags.work.out)
    }

    fn point_to(&self, out: &Path) -> bool {
        self.say(&format!("\nThe results are in {}.", out.display()));
        true
    }

    fn check(&self, inputs: &ClaimPaths, with_data: bool) -> bool {
        let Outcome { result, diagnostics } =
            self.execute(None, |log| commands::check(&inputs.paths, with_data, log));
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

/// A result, as the text that goes to standard output.
trait Printable {
    fn text(self) -> String;
}

impl<T: Report> Printable for T {
    fn text(self) -> String {
        self.document().to_terminal()
    }
}

impl Printable for Document {
    fn text(self) -> String {
        self.to_terminal()
    }
}

impl Printable for String {
    fn text(self) -> String {
        self
    }
}

impl Printable for () {
    fn text(self) -> String {
        String::new()
    }
}

fn inspection(file: &Path, only_draft: bool) -> Result<String, Diagnostic> {
    const NO_DRAFT: &str = "No dataset in it could be a field, so there is no schema to draft.";
    let inspection = commands::inspect(file)?;
    let listing = inspection.listing;
    match (only_draft, inspection.draft) {
        (true, draft) => draft.ok_or_else(|| Diagnostic::cannot_read(file, NO_DRAFT)),
        (false, Some(draft)) => Ok(format!(
            "{listing}\nA draft of its schema, which `--draft` prints alone:\n\n{draft}"
        )),
        (false, None) => Ok(format!("{listing}\n{NO_DRAFT}\n")),
    }
}
