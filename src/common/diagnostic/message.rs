//! One diagnostic, and how it is built.

use std::fmt::Display;
use std::path::Path;

use serde::Serialize;

use super::source::Span;
use super::wording::sentence;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    /// Nothing is wrong, but the user should know.
    Note,
}

/// One problem: what it is, where, the numbers behind it, and what to do.
#[derive(Clone, Debug)]
pub struct Diagnostic(pub(super) Box<DiagnosticParts>);

#[derive(Clone, Debug)]
pub(super) struct DiagnosticParts {
    pub severity: Severity,
    pub code: &'static str,
    pub title: String,
    pub labels: Vec<(Span, String)>,
    pub notes: Vec<String>,
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn error(code: &'static str, title: impl Display) -> Self {
        Self::new(Severity::Error, code, title)
    }

    pub fn warning(code: &'static str, title: impl Display) -> Self {
        Self::new(Severity::Warning, code, title)
    }

    pub fn remark(code: &'static str, title: impl Display) -> Self {
        Self::new(Severity::Note, code, title)
    }

    fn new(severity: Severity, code: &'static str, title: impl Display) -> Self {
        let title = title.to_string();
        Self(Box::new(DiagnosticParts {
            severity,
            code,
            title,
            labels: vec![],
            notes: vec![],
            help: None,
        }))
    }

    pub fn cannot_read(path: &Path, cause: impl Display) -> Self {
        Self::error("cannot-read", format!("cannot read {}", path.display())).note(reason(cause))
    }

    pub fn cannot_write(path: &Path, cause: impl Display) -> Self {
        Self::error("cannot-write", format!("cannot write {}", path.display())).note(reason(cause))
    }

    /// Points at a cause. The first label is where the diagnostic is said to be.
    pub fn at(mut self, span: &Span, label: impl Display) -> Self {
        self.0.labels.push((span.clone(), label.to_string()));
        self
    }

    pub fn note(mut self, note: impl Display) -> Self {
        self.0.notes.push(note.to_string());
        self
    }

    pub fn notes(self, notes: impl IntoIterator<Item = impl Display>) -> Self {
        notes.into_iter().fold(self, Self::note)
    }

    pub fn help(mut self, help: impl Display) -> Self {
        self.0.help = Some(help.to_string());
        self
    }

    pub fn is_error(&self) -> bool {
        self.0.severity == Severity::Error
    }

    pub(super) fn place(&self) -> Option<(&str, usize)> {
        self.0.labels.first().map(|(span, _)| (span.source.name.as_str(), span.start))
    }
}

/// A cause as a sentence, without the system's number for it.
fn reason(cause: impl Display) -> String {
    let cause = cause.to_string();
    let words = cause.split(" (os error ").next().unwrap_or_default();
    if words.ends_with('.') { words.to_owned() } else { sentence(words) }
}
