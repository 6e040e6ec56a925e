//! From parsed arguments to a command's result. The terminal and Python both come through here.

use std::ffi::OsString;
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};

use clap::FromArgMatches;
use common::diagnostic::{Diagnostic, Diagnostics, printable};
use itertools::Itertools;
use lang::registry;
use serde_json::{Value, json};

use super::arguments::{AuditFlags, Cli, Command, Work};
use super::help;
use crate::commands::{self, Log};
use crate::document::{Document, Report};
use crate::results::{design_json, plan_json};

/// A command with its flags.
pub struct Call(pub(super) Command);

#[derive(Default)]
pub struct Output {
    /// For standard output.
    pub text: String,
    /// What no result file holds.
    pub data: Value,
}

fn shown(report: impl Report) -> Output {
    printed(report.document())
}

fn printed(document: Document) -> Output {
    Output { text: document.to_terminal(), ..Output::default() }
}

impl Call {
    /// The first argument is the program's name.
    pub fn parse(arguments: impl IntoIterator<Item = OsString>) -> Result<Self, clap::Error> {
        Ok(Self(Cli::from_arg_matches(&help::command().try_get_matches_from(arguments)?)?.command))
    }

    fn work(&self) -> Option<&Work> {
        match &self.0 {
            Command::Run(AuditFlags { stage, .. })
            | Command::Audit(AuditFlags { stage, .. })
            | Command::Calibrate(stage)
            | Command::Controls(stage)
            | Command::Verdict { stage, .. }
            | Command::Analyze { stage, .. } => Some(&stage.work),
            Command::Measure { work, .. } => Some(work),
            _ => None,
        }
    }

    pub fn threads(&self) -> Option<NonZeroU16> {
        match &self.0 {
            Command::Design { threads, .. } | Command::Explain { threads, .. } => threads.threads,
            _ => self.work()?.threads.threads,
        }
    }

    /// What it has written, and where.
    pub(super) fn written(&self) -> Option<(&str, PathBuf)> {
        match &self.0 {
            Command::Explain { question, .. } => Some(("drawing is", question.draw.clone()?)),
            Command::Demo { dir } => Some(("results are", dir.join("results"))),
            Command::Measure { .. } => None,
            _ => Some(("results are", self.work()?.out())),
        }
    }

    pub fn perform(&self, log: &Log) -> Result<Output, Diagnostics> {
        let nothing = |()| Output::default();
        match &self.0 {
            Command::Demo { dir } => commands::demo(dir, &dir.join("results"), log).map(shown),
            Command::Init { dir, files: Some(files), .. } => {
                commands::init_from(dir, files, log).map(nothing)
            }
            Command::Init { benchmark, dir, files: None } => {
                commands::init(dir, benchmark.as_deref().and_then(registry::find), log).map(nothing)
            }
            Command::Inspect { file, draft } => Ok(inspection(file, *draft)?),
            Command::Plan(inputs) => commands::plan(&inputs.paths, log).map(|objects| Output {
                text: objects.iter().map(lang::plan::describe).join("\n"),
                data: json!(plan_json(&objects)),
            }),
            Command::Fmt { paths, check } => {
                let changed = commands::fmt(paths, *check, log);
                let changed = changed.iter().map(|file| file.to_string_lossy()).collect_vec();
                let text = printable(&changed.iter().map(|file| format!("{file}\n")).join(""));
                Ok(Output { text, data: json!(changed) })
            }
            Command::Design { study, .. } => commands::design(study, log).map(|design| Output {
                data: design_json(Some(&design), Diagnostics::default()),
                ..shown(design)
            }),
            Command::Freeze { study, amend } => {
                commands::freeze(study, amend.as_deref(), log).map(shown)
            }
            Command::Run(AuditFlags { stage, diagnostics }) => stage
                .with_target(|target| commands::run(target, *diagnostics, None, log))
                .map(shown),
            Command::Calibrate(stage) => {
                stage.with_target(|it| commands::calibrate(it, log)).map(printed)
            }
            Command::Verdict { stage, new: None } => {
                stage.with_target(|it| commands::verdict(it, log)).map(printed)
            }
            Command::Verdict { stage, new: Some(new) } => {
                let (document, path) =
                    stage.with_target(|it| commands::verdict_on_artifact(it, new, log))?;
                Ok(Output { data: json!(path.to_string_lossy()), ..printed(document) })
            }
            Command::Audit(AuditFlags { stage, diagnostics }) => {
                stage.with_target(|target| commands::audit(target, *diagnostics, log)).map(shown)
            }
            Command::Explain { study, question, .. } => {
                commands::explain(study, question, log).map(printed)
            }
            Command::Analyze { stage, only } => {
                stage.with_target(|it| commands::analyze(it, only, log)).map(shown)
            }
            Command::Report { dir } => commands::report(dir, log).map(shown),
            Command::Verify { dir, study } => {
                commands::verify(dir, study.as_deref(), log).map(shown)
            }
            Command::Controls(stage) => {
                stage.with_target(|it| commands::controls(it, log)).map(shown)
            }
            Command::Measure { work, shard } => {
                commands::measure(&work.study, &work.out(), *shard, log).map(nothing)
            }
            Command::Completions { shell } => {
                Ok(Output { text: help::completions(*shell), ..Output::default() })
            }
            Command::Lsp { .. } => Ok(crate::lsp::serve().map(nothing)?),
            Command::Check { .. } => unreachable!("its caller counts its warnings"),
        }
    }
}

fn inspection(file: &Path, only_draft: bool) -> Result<Output, Diagnostic> {
    const NO_DRAFT: &str = "No dataset in it could be a field, so there is no schema to draft.";
    let inspection = commands::inspect(file)?;
    let (data, listing) = (json!(inspection), inspection.listing);
    let text = match (only_draft, inspection.draft) {
        (true, draft) => draft.ok_or_else(|| Diagnostic::cannot_read(file, NO_DRAFT))?,
        (false, Some(draft)) => {
            format!("{listing}\nA draft of its schema, which `--draft` prints alone:\n\n{draft}")
        }
        (false, None) => format!("{listing}\n{NO_DRAFT}\n"),
    };
    Ok(Output { text, data })
}
