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
    pub spoils_results: bool,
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
            spoils_results: false,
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

    /// Marks a warning of something that nearly always makes the results wrong.
    pub fn spoiling(mut self, spoils_results: bool) -> Self {
        self.0.spoils_results = spoils_results;
        self
    }

    /// Whether it spoils the results, and its code is not among those that are `accepted`.
    pub fn stops_run(&self, accepted: &[String]) -> bool {
        self.0.spoils_results && !accepted.iter().any(|code| code == self.0.code)
    }

    /// A spoiling warning as an error, which also tells how to go on regardless.
    pub fn into_refusal(mut self) -> Self {
        let accept = format!(
            "go on regardless, put `accept = [\"{}\"]` at the top of the study",
            self.0.code
        );
        self.0.severity = Severity::Error;
        let remedy = self.0.help.take().map_or(String::new(), |help| help + "; or, ");
        self.help(format!("{remedy}to {accept}"))
    }

    pub fn code(&self) -> &'static str {
        self.0.code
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
