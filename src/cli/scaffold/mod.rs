//! Commands that write a study. They never touch a folder that holds anything else.

mod template;

use std::path::{Path, PathBuf};

use common::diagnostic::{Diagnostic, Diagnostics, Reported};
use lang::registry::Benchmark;

use super::Terminal;
use crate::run::Progress;

fn make_empty_folder(dir: &Path) -> Result<(), Diagnostic> {
    std::fs::create_dir_all(dir).map_err(|cause| Diagnostic::cannot_write(dir, cause))?;
    let mut entries = dir.read_dir().map_err(|cause| Diagnostic::cannot_read(dir, cause))?;
    if entries.next().is_none() {
        return Ok(());
    }
    let title = format!("{} is not empty", dir.display());
    let help = "name a new folder; nothing in this one was changed";
    Err(Diagnostic::error("folder-in-use", title).help(help))
}

fn write(path: &Path, text: &str) -> Result<(), Diagnostic> {
    std::fs::write(path, text).map_err(|cause| Diagnostic::cannot_write(path, cause))
}

/// Writes a study of a built-in benchmark, or else a small example.
pub(super) fn init(
    dir: &Path,
    benchmark: Option<&Benchmark>,
    terminal: &Terminal,
    diagnostics: &mut Diagnostics,
) -> Result<(), Reported> {
    let (study, claims) = match benchmark {
        Some(benchmark) => (template::study(benchmark, diagnostics)?, benchmark.claims),
        None => (template::EXAMPLE_STUDY.to_owned(), template::EXAMPLE_CLAIMS),
    };
    let (path, contracts) = (dir.join("study.toml"), dir.join("contracts"));
    diagnostics.keep(make_empty_folder(dir))?;
    diagnostics.keep(make_empty_folder(&contracts))?;
    diagnostics.keep(write(&path, &study))?;
    for (name, text) in claims {
        diagnostics.keep(write(&contracts.join(name), text))?;
    }
    terminal.say(&format!(
        "Wrote {} and the claims in {}.\n\
         Read the study's comments, point it at your files, and then run `claimc check` on it.",
        path.display(),
        contracts.display()
    ));
    Ok(())
}

/// The demo's study file. An earlier demo is run as it is, with any edits.
pub(super) fn demo(dir: &Path, terminal: &Terminal) -> Result<PathBuf, Diagnostic> {
    let (study, marker) = (dir.join("study.toml"), dir.join(".claimc-demo"));
    if marker.exists() {
        terminal.say(&format!("Running the demo that is already in {}.\n", dir.display()));
        return Ok(study);
    }
    make_empty_folder(dir)?;
    terminal.say(&format!(
        "Solving dam breaks and fitting surrogates, to write a study in {}.\n",
        dir.display()
    ));
    let study = crate::demo::write(dir)?;
    write(&marker, "")?;
    Ok(study)
}
