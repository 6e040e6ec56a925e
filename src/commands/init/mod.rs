//! `claimc init` and `claimc demo`, which write a study. They replace no file of the user's.

mod method_files;
mod own_files;
mod template;

use std::path::Path;

use common::diagnostic::{Diagnostic, Diagnostics};
use lang::registry::Benchmark;
pub(crate) use own_files::{OwnFiles, init_from};

use super::run::{Rankings, run};
use crate::output::Target;
use crate::session::Log;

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
pub(crate) fn init(
    dir: &Path,
    benchmark: Option<&Benchmark>,
    log: &Log,
) -> Result<(), Diagnostics> {
    let ((study, tables), claims) = match benchmark {
        Some(benchmark) => {
            (log.collect(|found| template::study(benchmark, found))?, benchmark.claims)
        }
        None => ((template::EXAMPLE_STUDY.to_owned(), [].into()), template::EXAMPLE_CLAIMS),
    };
    let (path, contracts) = (dir.join("study.toml"), dir.join("contracts"));
    make_empty_folder(dir)?;
    make_empty_folder(&contracts)?;
    write(&path, &study)?;
    if !tables.is_empty() {
        make_empty_folder(&dir.join(template::HELD_OUT))?;
    }
    tables.iter().try_for_each(|(name, text)| write(&dir.join(name), text))?;
    for (name, text) in claims {
        write(&contracts.join(name), text)?;
    }
    log.progress.say(&format!(
        "Wrote {} and the claims in {}.\n\
         Read the study's comments, point it at your files, and then run `claimc check` on it.",
        path.display(),
        contracts.display()
    ));
    Ok(())
}

/// Writes the demo and runs it into `out`. An earlier demo is run as it is, with any edits.
pub(crate) fn demo(dir: &Path, out: &Path, log: &Log) -> Result<Rankings, Diagnostics> {
    let (marker, place) = (dir.join(".claimc-demo"), dir.display());
    if marker.exists() {
        log.progress.say(&format!("Running the demo that is already in {place}.\n"));
    } else {
        // The folder is marked before anything is in it, so that a demo that is cut off can start again.
        let unfinished = dir.join(".claimc-demo-unfinished");
        if !unfinished.exists() {
            make_empty_folder(dir)?;
            write(&unfinished, "")?;
        }
        log.progress.say(&format!(
            "Solving dam breaks and fitting surrogates, to write a study in {place}.\n"
        ));
        crate::demo::write(dir)?;
        std::fs::rename(unfinished, &marker)
            .map_err(|cause| Diagnostic::cannot_write(&marker, cause))?;
    }
    run(Target { study: &dir.join("study.toml"), out, hash_data: false }, false, None, log)
}
