//! `claimc fmt`.

use std::io::Write;
use std::path::{Path, PathBuf};

use common::diagnostic::{Diagnostic, Diagnostics, Reported, count, printable};
use itertools::Itertools;
use lang::syntax::format;

use super::Terminal;
use crate::study::{claim_files, read_source};

/// Lists the files that were changed, or with `check` those that would be.
pub(super) fn fmt(
    paths: &[PathBuf],
    check: bool,
    terminal: &Terminal,
    diagnostics: &mut Diagnostics,
) -> Result<(), Reported> {
    let files = paths.iter().flat_map(|path| diagnostics.keep(claim_files(path))).concat();
    let mut changed = vec![];
    for file in files.iter().unique() {
        if format_file(file, check, diagnostics).unwrap_or(false) {
            changed.push(format!("{}\n", file.display()));
        }
    }
    terminal.print(&printable(&changed.concat()), &mut Diagnostics::default())?;
    if check && !changed.is_empty() {
        let title = format!("{} would be laid out anew", count(changed.len(), "file"));
        let help = "run `claimc fmt` without `--check`";
        diagnostics.push(Diagnostic::error("unformatted", title).help(help));
    }
    diagnostics.gate()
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

/// Writes beside the file and then renames, so that a failure loses nothing.
fn replace(path: &Path, text: &str) -> std::io::Result<()> {
    let path = path.canonicalize()?;
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    file.write_all(text.as_bytes())?;
    file.as_file().set_permissions(path.metadata()?.permissions())?;
    file.persist(&path)?;
    Ok(())
}
