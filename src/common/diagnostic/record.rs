//! Diagnostics as data, for manifests, `--format json` and Python.

use serde::Serialize;

use super::list::Diagnostics;
use super::message::{Diagnostic, Severity};
use super::source::Span;

/// Users' programs read its serialized form, so no key may change.
#[derive(Clone, Debug, Serialize)]
pub struct DiagnosticRecord {
    pub severity: Severity,
    pub code: &'static str,
    pub message: String,
    pub labels: Vec<LabelRecord>,
    pub notes: Vec<String>,
    pub help: Option<String>,
    /// The whole diagnostic as a terminal shows it, without colour.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

/// A place that a diagnostic points at. Lines and columns count from 1, in characters.
#[derive(Clone, Debug, Serialize)]
pub struct LabelRecord {
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub length: usize,
    pub message: String,
}

impl Diagnostics {
    /// The diagnostics in the order in which they are printed, with no `text`.
    pub fn records(&self) -> Vec<DiagnosticRecord> {
        self.in_order().into_iter().map(record).collect()
    }

    /// Each with the spans of its labels.
    pub fn records_with_spans(&self) -> impl Iterator<Item = (DiagnosticRecord, Vec<Span>)> {
        let spans = |it: &Diagnostic| it.0.labels.iter().map(|(span, _)| span.clone()).collect();
        self.in_order().into_iter().map(move |it| (record(it), spans(it)))
    }

    pub fn records_with_text(&self) -> Vec<DiagnosticRecord> {
        let with_text = |diagnostic: &Diagnostic| DiagnosticRecord {
            text: Some(diagnostic.render(false).trim_end().to_owned()),
            ..record(diagnostic)
        };
        self.in_order().into_iter().map(with_text).collect()
    }
}

fn record(Diagnostic(parts): &Diagnostic) -> DiagnosticRecord {
    let label = |(span, message): (Span, String)| {
        let ((line, column), length) = (span.position(), span.text().chars().count());
        LabelRecord { file: span.source.name.clone(), line, column, length, message }
    };
    DiagnosticRecord {
        severity: parts.severity,
        code: parts.code,
        message: parts.title.clone(),
        labels: parts.labels.iter().cloned().map(label).collect(),
        notes: parts.notes.clone(),
        help: parts.help.clone(),
        text: None,
    }
}
