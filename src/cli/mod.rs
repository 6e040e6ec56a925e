//! The command line. Results go to standard output, and all else to standard error.

mod check;
mod endpoint;
mod explain;
mod format;
mod help;
mod inspect;
mod report;
mod scaffold;
mod stages;
mod terminal;
mod work;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::PossibleValuesParser;
use clap::{Args, FromArgMatches, Parser, Subcommand, ValueEnum};
use common::diagnostic::{Diagnostics, Reported};
use lang::registry;
pub(crate) use terminal::Terminal;
use work::{Work, on_threads};

use crate::run::{self, Progress, Shard};

/// Judge model predictions as evidence for scientific claims.
#[derive(Parser)]
#[command(name = "claimc", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Write a small shallow-water study and run it
    Demo {
        /// A new or empty folder, or one that holds an earlier demo
        #[arg(default_value = "claimc-demo")]
        dir: PathBuf,
    },
    /// Write a study that is ready to edit
    Init {
        /// A built-in benchmark, whose contracts the study starts from
        #[arg(long, value_name = "NAME")]
        #[arg(value_parser = PossibleValuesParser::new(registry::names()))]
        benchmark: Option<String>,
        /// A new or empty folder
        dir: PathBuf,
    },
    /// Check contracts or a study, reading no arrays
    Check(check::Check),
    /// List what a data file holds, and draft a schema for it
    Inspect(inspect::Inspect),
    /// Show which cells, frames and sets each claim will use
    Plan(Inputs),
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
    Design(endpoint::Design),
    /// Fix the claims, samples and methods in a lock, before any result is seen
    Freeze(stages::Freeze),
    /// Judge every method of a study, and rank them by accuracy and by support
    Run(stages::Audit),
    /// The first stage of `run`: seal the radii, reading no evaluation sample
    Calibrate(stages::Stage),
    /// The second stage: judge predictions from the sealed radii, without their references
    Verdict(stages::Verdict),
    /// The third stage: hold the verdicts against the references, and rank the methods
    Audit(stages::Audit),
    /// Say why one verdict came out as it did, and what would change it
    Explain(explain::Explain),
    /// Explain when and why accuracy and support disagree
    Analyze(stages::Analyze),
    /// Draw the page again, and save its figures and leaderboards as files
    Report(report::Report),
    /// Check that a folder of results is as claimc wrote it
    Verify(stages::Verify),
    /// Test the claims themselves, on near-exact and on meaningless predictions
    Controls(endpoint::Controls),
    /// Do the reading ahead of `run`, or one share of it on each node of a cluster
    Measure {
        #[command(flatten)]
        work: Work,
        /// Do share I of N; count from 0 or from 1, as you like
        #[arg(long, value_name = "I/N")]
        shard: Option<Shard>,
    },
    /// Print the script that completes commands and flags in a shell
    Completions {
        /// The shell that will read it
        shell: clap_complete::Shell,
    },
}

/// The steps of the work, each with one example for each of its commands. `--help` follows it.
const STEPS: &[(&str, &[&str])] = &[
    (
        "Start",
        &[
            "claimc demo",
            "claimc init my-study",
            "claimc inspect reference.h5",
            "claimc completions fish > ~/.config/fish/completions/claimc.fish",
        ],
    ),
    (
        "Write the claims",
        &[
            "claimc check study.toml --data",
            "claimc plan study.toml",
            "claimc fmt contracts",
            "claimc design study.toml",
        ],
    ),
    ("Register", &["claimc freeze study.toml"]),
    (
        "Judge",
        &[
            "claimc run study.toml --out results",
            "claimc calibrate study.toml --out results",
            "claimc verdict study.toml --out results",
            "claimc audit study.toml --out results",
            "claimc measure study.toml --out results --shard 1/8",
        ],
    ),
    (
        "Examine",
        &[
            "claimc explain study.toml --claim warm --method FNO --sample 7 --draw why.svg",
            "claimc controls study.toml --out results",
            "claimc analyze study.toml --out results",
        ],
    ),
    ("Publish", &["claimc report results", "claimc verify results --study study.toml"]),
];

#[derive(Args)]
struct Inputs {
    /// .claim files, folders of them, or a study.toml
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
}

/// Runs the `claimc` command. The status is 1 for a fault in the input, and 2 for wrong usage.
pub fn main() -> ExitCode {
    status(std::env::args_os()).into()
}

/// The same for these arguments, the first of which is the command's own name.
pub(crate) fn status(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let parsed = Cli::from_arg_matches(&help::command().get_matches_from(arguments));
    let command = parsed.unwrap_or_else(|fault| fault.exit()).command;
    run::threads::allow_many_files();
    let (terminal, mut diagnostics) = (Terminal::new(), Diagnostics::default());
    let outcome = execute(command, &terminal, &mut diagnostics);
    terminal.tell(&mut diagnostics);
    outcome.is_err().into()
}

fn execute(
    command: Command,
    terminal: &Terminal,
    diagnostics: &mut Diagnostics,
) -> Result<(), Reported> {
    match command {
        Command::Check(check) => check::check(&check, terminal, diagnostics),
        Command::Inspect(inspect) => inspect.execute(terminal, diagnostics),
        Command::Design(design) => design.execute(terminal, diagnostics),
        Command::Controls(controls) => controls.execute(terminal, diagnostics),
        Command::Plan(inputs) => check::plan(&inputs, terminal, diagnostics),
        Command::Fmt { paths, check } => format::fmt(&paths, check, terminal, diagnostics),
        Command::Freeze(freeze) => freeze.execute(terminal, diagnostics),
        Command::Run(own) => own.stage.execute(own.diagnostics, terminal, diagnostics, run::run),
        Command::Calibrate(stage) => stage.execute(false, terminal, diagnostics, run::calibrate),
        Command::Verdict(verdict) => verdict.execute(terminal, diagnostics),
        Command::Audit(own) => {
            own.stage.execute(own.diagnostics, terminal, diagnostics, run::audit)
        }
        Command::Explain(explain) => explain.execute(terminal, diagnostics),
        Command::Analyze(analyze) => analyze.execute(terminal, diagnostics),
        Command::Report(report) => report.execute(terminal, diagnostics),
        Command::Verify(verify) => verify.execute(terminal, diagnostics),
        Command::Completions { shell } => terminal.print(&help::completions(shell), diagnostics),
        Command::Init { benchmark, dir } => {
            let benchmark = benchmark.as_deref().and_then(registry::find);
            scaffold::init(&dir, benchmark, terminal, diagnostics)
        }
        Command::Measure { work, shard } => on_threads(work.threads, diagnostics, |diagnostics| {
            run::measure(&work.study, &work.out, shard, terminal, diagnostics)
        }),
        Command::Demo { dir } => {
            let study = diagnostics.keep(scaffold::demo(&dir, terminal))?;
            let stage = stages::Stage::plain(&study, &dir.join("results"));
            stage.execute(false, terminal, diagnostics, run::run)
        }
    }
}
