//! Diagnostics as text for a terminal, and as JSON.

use std::fmt::{self, Write};

use anstyle::{AnsiColor, Style};
use itertools::Itertools;
use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, NamedSource, SourceCode};
use serde_json::{Value, json};

use super::{Diagnostic, Diagnostics, Severity, Span, printable};

/// Source lines longer than this are named by position and not shown.
const LONGEST_LINE: usize = 400;
const MOST_SHOWN: usize = 100;

impl Severity {
    fn word(self) -> &'static str {
        match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
        }
    }

    fn style(self) -> Style {
        let colour = match self {
            Severity::Error => AnsiColor::Red,
            Severity::Warning => AnsiColor::Yellow,
            Severity::Note => AnsiColor::Cyan,
        };
        colour.on_default().bold()
    }
}

impl Diagnostics {
    pub fn render(&self, colour: bool) -> String {
        let all = self.in_order();
        let mut text = all.iter().take(MOST_SHOWN).map(|one| one.render(colour)).join("\n");
        if all.len() > MOST_SHOWN {
            let _ = writeln!(text, "\n{} more are not shown.", all.len() - MOST_SHOWN);
        }
        text
    }

    /// As JSON, each with its rendered `text` as well.
    pub fn to_json_with_text(&self) -> Value {
        let with_text = |diagnostic: &Diagnostic| {
            let mut value = diagnostic.to_json();
            value["text"] = json!(diagnostic.render(false).trim_end());
            value
        };
        self.in_order().into_iter().map(with_text).collect()
    }

    pub fn to_json(&self) -> Value {
        self.in_order().iter().map(|diagnostic| diagnostic.to_json()).collect()
    }
}

impl Diagnostic {
    fn render(&self, colour: bool) -> String {
        let parts = &self.0;
        let style = if colour { parts.severity.style() } else { Style::new() };
        let mut text =
            format!("{style}{}:{style:#} {}\n", parts.severity.word(), printable(&parts.title));
        for labels in parts.labels.chunk_by(|a, b| a.0.source.name == b.0.source.name) {
            text += &snippet(labels, colour);
        }
        for line in parts.notes.iter().flat_map(|note| note.lines()) {
            let _ = writeln!(text, "  {}", printable(line));
        }
        if let Some(help) = &parts.help {
            let _ = writeln!(text, "  help: {}", printable(help));
        }
        text
    }

    fn to_json(&self) -> Value {
        let parts = &self.0;
        let label = |(span, message): &(Span, String)| {
            let (line, column) = span.position();
            json!({
                "file": span.source.name,
                "line": line,
                "column": column,
                "length": span.text().chars().count(),
                "message": message,
            })
        };
        json!({
            "severity": parts.severity.word(),
            "code": parts.code,
            "message": parts.title,
            "labels": parts.labels.iter().map(label).collect::<Value>(),
            "notes": parts.notes,
            "help": parts.help,
        })
    }
}

/// The labelled source lines of one file.
fn snippet(labels: &[(Span, String)], colour: bool) -> String {
    let source = &labels[0].0.source;
    let too_long = |span: &Span| {
        let lines = source.line_at(span.start).to(&source.line_at(span.end));
        lines.text().lines().any(|line| line.len() > LONGEST_LINE)
    };
    if labels.iter().any(|(span, _)| too_long(span)) {
        let place = |(span, label): &(Span, String)| format!("  at {span}: {label}\n");
        return printable(&labels.iter().map(place).collect::<String>());
    }
    let theme = if colour { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
    let code = NamedSource::new(printable(&source.name), printable(&source.text));
    let mut text = String::new();
    // With no lines of context miette would cut the labelled line at the label.
    let _ = GraphicalReportHandler::new_themed(theme)
        .with_context_lines(1)
        .render_report(&mut text, &Snippet { code, labels });
    // miette's own headline gives way to ours.
    text.lines()
        .skip_while(|line| !line.contains('╭'))
        .map(|line| format!("{}\n", line.trim_end()))
        .collect()
}

#[derive(Debug)]
struct Snippet<'a> {
    code: NamedSource<String>,
    labels: &'a [(Span, String)],
}

impl fmt::Display for Snippet<'_> {
    fn fmt(&self, _: &mut fmt::Formatter) -> fmt::Result {
        Ok(())
    }
}

impl std::error::Error for Snippet<'_> {}

impl miette::Diagnostic for Snippet<'_> {
    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&self.code)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.labels.iter().enumerate().map(|(index, (span, label))| {
            let label = (!label.is_empty()).then(|| printable(label));
            match index {
                0 => LabeledSpan::new_primary_with_span(label, span.start..span.end),
                _ => LabeledSpan::new_with_span(label, span.start..span.end),
            }
        })))
    }
}
