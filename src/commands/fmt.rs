//! `claimc fmt`.

use std::io::Write;
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use common::diagnostic::{Diagnostic, Diagnostics, Reported, count};
use itertools::Itertools;
use lang::syntax::format;

use crate::session::Log;
use crate::study::{claim_files, read_source};

/// The files that were changed, or with `check` those that would be. A fault in one file does not
/// stop the others, so errors go to the log.
pub(crate) fn fmt(paths: &[PathBuf], check: bool, log: &Log) -> Vec<PathBuf> {
    let mut found = Diagnostics::default();
    let files = paths.iter().flat_map(|path| found.keep(claim_files(path))).concat();
    let is_changed = |file: &PathBuf| format_file(file, check, &mut found).unwrap_or(false);
    let changed = files.into_iter().unique().filter(is_changed).collect_vec();
    if check && !changed.is_empty() {
        let title = format!("{} would be laid out anew", count(changed.len(), "file"));
        found.push(
            Diagnostic::error("unformatted", title).help("run `claimc fmt` without `--check`"),
        );
    }
    log.absorb(found);
    changed
}

fn format_file(path: &Path, check: bool, diagnostics: &mut Diagnostics) -> Result<bool, Reported> {
    let source = diagnostics.keep(read_source(path))?;
    let formatted = format(&source, diagnostics)?;
    // The source has plain line ends whatever the file has, so those alone are no reason to write.
    let changed = formatted != source.text;
    if changed && !check {
        let written = replace(path, &formatted);
        diagnostics.keep(written.map_err(|cause| Diagnostic::cannot_write(path, cause)))?;
    }
    Ok(changed)
}

/// A failure loses nothing, and a link still leads to the file.
fn replace(path: &Path, text: &str) -> std::io::Result<()> {
    let mut file = AtomicWriteFile::open(path.canonicalize()?)?;
    file.write_all(text.as_bytes())?;
    file.commit()
}
