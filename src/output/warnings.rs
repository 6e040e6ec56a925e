//! A command's warnings as the manifest keeps them.

use std::path::Path;

use common::diagnostic::{DiagnosticRecord, Diagnostics, Severity};
use itertools::Itertools;

use crate::folder::Warning;

/// Paths become relative to the `study`, so that results do not depend on where claimc was run.
pub(super) fn for_manifest(diagnostics: &Diagnostics, study: &Path) -> Vec<Warning> {
    let spellings = [study.to_owned(), std::path::absolute(study).unwrap_or_default()];
    let relative = |text: String| {
        spellings.iter().fold(text, |text, study| without_folder(&text, &study.with_file_name("")))
    };
    let warning = |record: DiagnosticRecord| Warning {
        code: record.code.to_owned(),
        message: relative(record.message),
        place: record.labels.first().map(|at| relative(format!("{}:{}", at.file, at.line))),
        notes: record.notes.into_iter().map(relative).collect(),
        help: record.help.map(relative),
    };
    let records = diagnostics.records().into_iter();
    records.filter(|record| record.severity == Severity::Warning).map(warning).sorted().collect()
}

/// Drops a folder from the start of each path in a text.
fn without_folder(text: &str, folder: &Path) -> String {
    let folder = folder.display().to_string();
    let (mut kept, mut from) = (String::new(), 0);
    for (at, _) in text.match_indices(&folder) {
        if at == 0 || text[..at].ends_with([' ', '\n', '`', '(']) {
            kept += &text[from..at];
            from = at + folder.len();
        }
    }
    kept + &text[from..]
}
