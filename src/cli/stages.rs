//! The commands that take a study from its lock to verified results.

use std::path::{Path, PathBuf};

use clap::Args;
use common::diagnostic::{Diagnostics, Reported};

use super::Terminal;
use super::work::{Work, on_threads};
use crate::folder;
use crate::run::{self, Progress, Request, Unlisted};

#[derive(Args)]
pub(super) struct Freeze {
    /// The study.toml; its lock is written beside it
    study: PathBuf,
    /// Accept changes to a frozen study, keeping the earlier digest and this reason
    #[arg(long, value_name = "REASON", value_parser = reason)]
    amend: Option<String>,
}

fn reason(text: &str) -> Result<String, &'static str> {
    match text.split_whitespace().collect::<Vec<_>>().join(" ") {
        words if words.is_empty() => Err("say why the study changed"),
        words => Ok(words),
    }
}

impl Freeze {
    pub fn execute(
        self,
        terminal: &Terminal,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        on_threads(None, diagnostics, |diagnostics| {
            let text = run::freeze(&self.study, self.amend.as_deref(), terminal, diagnostics)?;
            terminal.print(&text, diagnostics)
        })
    }
}

/// What every stage takes.
#[derive(Args)]
pub(super) struct Stage {
    #[command(flatten)]
    work: Work,
    /// Record the SHA-256 of each data file in the manifest, which takes another pass over it
    #[arg(long)]
    hash_data: bool,
}

impl Stage {
    /// Carries a stage out, and prints what it returns.
    pub fn execute(
        &self,
        with_metrics: bool,
        terminal: &Terminal,
        diagnostics: &mut Diagnostics,
        stage: impl FnOnce(&Request, &mut Diagnostics) -> Result<String, Reported> + Send,
    ) -> Result<(), Reported> {
        let (Work { study, out, threads }, hash_data) = (&self.work, self.hash_data);
        let request = Request { study, out, hash_data, with_metrics, progress: terminal };
        let summary = on_threads(*threads, diagnostics, |own| stage(&request, own))?;
        terminal.print(&summary, diagnostics)?;
        terminal.say(&format!("\nThe results are in {}.", out.display()));
        Ok(())
    }

    pub fn plain(study: &Path, out: &Path) -> Self {
        let work = Work { study: study.to_owned(), out: out.to_owned(), threads: None };
        Self { work, hash_data: false }
    }
}

/// A stage that reads the evaluation references.
#[derive(Args)]
pub(super) struct Audit {
    #[command(flatten)]
    pub stage: Stage,
    /// Also write PDEBench's own error metrics to diagnostics.csv
    #[arg(long)]
    pub diagnostics: bool,
}

#[derive(Args)]
pub(super) struct Verdict {
    #[command(flatten)]
    stage: Stage,
    /// Judge every sample of this file instead of the study's artifacts
    #[arg(long, value_name = "FILE", help_heading = NEW)]
    artifact: Option<PathBuf>,
    /// The object that it predicts, if the study has several
    #[arg(long, value_name = "NAME", requires = "artifact", help_heading = NEW)]
    object: Option<String>,
    /// The method that made it, if the study has several
    #[arg(long, value_name = "NAME", requires = "artifact", help_heading = NEW)]
    method: Option<String>,
    /// That method's seed, if it has several
    #[arg(long, value_name = "N", requires = "artifact", help_heading = NEW)]
    seed: Option<u64>,
    /// The stratum of its samples, if a claim has strata
    #[arg(long, value_name = "[COLUMN=]NAME", requires = "artifact", help_heading = NEW)]
    stratum: Vec<String>,
    /// What the model was given, if a claim reads that
    #[arg(long, value_name = "FILE", requires = "artifact", help_heading = NEW)]
    inputs: Option<PathBuf>,
}

const NEW: &str = "New predictions";

impl Verdict {
    pub fn execute(
        self,
        terminal: &Terminal,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        let Self { stage, artifact, object, method, seed, stratum: strata, inputs } = self;
        let unlisted =
            artifact.map(|artifact| Unlisted { artifact, inputs, object, method, seed, strata });
        stage.execute(false, terminal, diagnostics, |request, diagnostics| match &unlisted {
            Some(unlisted) => run::verdict_on_unlisted(request, unlisted, diagnostics),
            None => run::verdict(request, diagnostics),
        })
    }
}

#[derive(Args)]
pub(super) struct Analyze {
    #[command(flatten)]
    stage: Stage,
    /// Run this analysis alone; repeat the flag for several
    #[arg(long, value_name = "NAME", value_parser = run::analyses::names())]
    only: Vec<String>,
}

impl Analyze {
    pub fn execute(
        self,
        terminal: &Terminal,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        self.stage.execute(false, terminal, diagnostics, |request, diagnostics| {
            run::analyses::analyze(request, &self.only, diagnostics)
        })
    }
}

#[derive(Args)]
pub(super) struct Verify {
    /// A folder of results
    dir: PathBuf,
    /// Also check that this study and its lock are the results' own, and any data files that were hashed
    #[arg(long, value_name = "STUDY")]
    study: Option<PathBuf>,
}

impl Verify {
    pub fn execute(
        self,
        terminal: &Terminal,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        let text = folder::verify(&self.dir, self.study.as_deref(), diagnostics)?;
        if let Some(study) = &self.study {
            run::check_results(study, &self.dir, diagnostics)?;
        }
        terminal.print(&text, diagnostics)
    }
}
