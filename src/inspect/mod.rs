//! A data file to a listing of what it holds, and a draft of its schema.

mod draft;
mod grid;
mod guess;
mod listing;
mod range;
mod survey;
mod well;

use std::path::Path;

use common::diagnostic::{Diagnostic, printable, sentence};
use survey::Survey;

pub(crate) struct Inspection {
    pub listing: String,
    /// Nothing if no dataset could be a field.
    pub draft: Option<String>,
}

/// Of a folder or a glob, the first file stands for all.
pub(crate) fn inspect(path: &Path) -> Result<Inspection, Diagnostic> {
    let survey = Survey::of(path)?;
    let draft = well::draft(&survey).unwrap_or_else(|| guess::draft(&survey));
    Ok(Inspection { listing: listing::text(&survey), draft: draft.text() })
}

fn unreadable(path: &Path, fault: &str) -> Diagnostic {
    Diagnostic::cannot_read(path, sentence(fault))
}

/// Text from a file, made unable to steer the terminal or to end a comment.
fn one_line(text: &str) -> String {
    const LONGEST: usize = 200;
    let line = printable(text).replace(['\n', '\t', '\u{2028}', '\u{2029}'], " ");
    match line.char_indices().nth(LONGEST) {
        Some((cut, _)) => format!("{}…", &line[..cut]),
        None => line,
    }
}
