//! The commands and their flags. Doc comments here are the text of `--help`.

use std::num::NonZeroU16;
use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Args, Parser, Subcommand, ValueEnum};
use lang::registry;

use crate::commands::{ANALYSES, NewArtifact, OwnFiles, Question, Shard, Target};

/// Judge model predictions as evidence for scientific claims.
#[derive(Parser)]
#[command(name = "claimc", version)]
pub(super) struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Write a small shallow-water study and run it
    Demo {
        /// A new or empty folder, or one that holds an earlier demo
        #[arg(default_value = "claimc-demo")]
        dir: PathBuf,
    },
    /// Write a study of your own files, of a benchmark, or of a small example
    Init {
        /// A built-in benchmark, whose contracts the study starts from
        #[arg(long, value_name = "NAME")]
        #[arg(value_parser = PossibleValuesParser::new(registry::names()))]
        benchmark: Option<String>,
        /// A new or empty folder, or with `--reference` any
        #[arg(default_value = ".")]
        dir: PathBuf,
        #[command(flatten)]
        files: Option<OwnFiles>,
    },
    /// Check contracts or a study, reading no arrays
    Check {
        #[command(flatten)]
        inputs: ClaimPaths,
        /// Also open the headers of a study's data files, and report all that are missing or misshapen
        #[arg(long)]
        data: bool,
    },
    /// List what a data file holds, and draft a schema for it
    Inspect {
        /// A data file, or a folder with a file for each sample
        file: PathBuf,
        /// Print the schema alone, to save it with `> NAME.claim`
        #[arg(long)]
        draft: bool,
    },
    /// Show which cells, frames and sets each claim will use
    Plan(ClaimPaths),
    /// Lay .claim files out in the one layout, keeping their comments
    Fmt {
        /// .claim files, or folders of them
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// Change nothing, and fail if a file would change
        #[arg(long)]
        check: bool,
    },
    /// Tell from the validation samples what each claim can expect
    Design {
        /// The study.toml
        #[arg(default_value = "study.toml")]
        study: PathBuf,
        /// How to print the result
        #[arg(long, value_enum, default_value_t = PrintFormat::Text)]
        format: PrintFormat,
        #[command(flatten)]
        threads: Threads,
    },
    /// Fix the claims, samples and methods in a lock, before any result is seen
    Freeze {
        /// The study.toml; its lock is written beside it
        #[arg(default_value = "study.toml")]
        study: PathBuf,
        /// Accept changes to a frozen study, keeping the earlier digest and this reason
        #[arg(long, value_name = "REASON", value_parser = reason)]
        amend: Option<String>,
    },
    /// Judge every method of a study, and rank them by accuracy and by support
    Run(AuditFlags),
    /// The first stage of `run`: seal the radii, reading no evaluation sample
    Calibrate(StageFlags),
    /// The second stage: judge predictions from the sealed radii, without their references
    Verdict {
        #[command(flatten)]
        stage: StageFlags,
        #[command(flatten)]
        new: Option<NewArtifact>,
    },
    /// The third stage: hold the verdicts against the references, and rank the methods
    Audit(AuditFlags),
    /// Say why one verdict came out as it did, and what would change it
    Explain {
        /// The study.toml
        #[arg(default_value = "study.toml")]
        study: PathBuf,
        #[command(flatten)]
        question: Question,
        #[command(flatten)]
        threads: Threads,
    },
    /// Explain when and why accuracy and support disagree
    Analyze {
        #[command(flatten)]
        stage: StageFlags,
        /// Run this analysis alone; repeat the flag for several
        #[arg(long, value_name = "NAME", value_parser = ANALYSES.map(|(name, ..)| name))]
        only: Vec<String>,
    },
    /// Draw the page again, and save its figures and leaderboards as files
    Report {
        /// A folder of results
        #[arg(default_value = "results")]
        dir: PathBuf,
    },
    /// Check that a folder of results is as claimc wrote it
    Verify {
        /// A folder of results
        #[arg(default_value = "results")]
        dir: PathBuf,
        /// Also check that this study and its lock are the results' own, and any data files that were hashed
        #[arg(long, value_name = "STUDY")]
        study: Option<PathBuf>,
    },
    /// Test the claims themselves, on near-exact and on meaningless predictions
    Controls(StageFlags),
    /// Do the reading ahead of `run`, or one share of it on each node of a cluster
    Measure {
        #[command(flatten)]
        work: Work,
        /// Do share I of N; count from 0 or from 1, as you like
        #[arg(long, value_name = "I/N")]
        shard: Option<Shard>,
    },
    /// Check claims as they are typed, as a language server that an editor starts
    Lsp {
        /// Some editors pass this, and it is the only way in any case
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Print the script that completes commands and flags in a shell
    Completions {
        /// The shell that will read it
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub(super) struct ClaimPaths {
    /// .claim files, folders of them, or a study.toml
    #[arg(default_value = "study.toml", value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t = PrintFormat::Text)]
    pub format: PrintFormat,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum PrintFormat {
    Text,
    Json,
}

#[derive(Args)]
pub(super) struct Threads {
    /// How many threads to use [default: all cores]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroU16>,
}

#[derive(Args)]
pub(super) struct Work {
    /// The study.toml
    #[arg(default_value = "study.toml")]
    pub study: PathBuf,
    /// The folder for the results [default: `results` beside the study]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    pub threads: Threads,
}

impl Work {
    pub fn out(&self) -> PathBuf {
        self.out.clone().unwrap_or_else(|| self.study.with_file_name("results"))
    }
}

#[derive(Args)]
pub(super) struct StageFlags {
    #[command(flatten)]
    pub work: Work,
    /// Record the SHA-256 of each data file in the manifest, which takes another pass over it
    #[arg(long)]
    hash_data: bool,
}

impl StageFlags {
    pub fn with_target<T>(&self, command: impl FnOnce(Target) -> T) -> T {
        command(Target {
            study: &self.work.study,
            out: &self.work.out(),
            hash_data: self.hash_data,
        })
    }
}

#[derive(Args)]
pub(super) struct AuditFlags {
    #[command(flatten)]
    pub stage: StageFlags,
    /// Also write PDEBench's own error metrics to diagnostics.csv
    #[arg(long)]
    pub diagnostics: bool,
}

fn reason(text: &str) -> Result<String, &'static str> {
    match text.split_whitespace().collect::<Vec<_>>().join(" ") {
        words if words.is_empty() => Err("say why the study changed"),
        words => Ok(words),
    }
}
