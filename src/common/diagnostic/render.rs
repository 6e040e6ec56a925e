//! Diagnostics as text for a terminal. miette draws the source lines and their labels.

use std::fmt::{self, Write};

use anstyle::{AnsiColor, Style};
use itertools::Itertools;
use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, NamedSource, Report,
};

use super::list::Diagnostics;
use super::message::{Diagnostic, Severity};
use super::source::Span;
use super::wording::printable;

/// Source lines longer than this are named by position and not shown.
const LONGEST_LINE: usize = 400;
const MOST_SHOWN: usize = 100;

impl Diagnostics {
    pub fn render(&self, colour: bool) -> String {
        let all = self.in_order();
        let mut text = all.iter().take(MOST_SHOWN).map(|shown| shown.render(colour)).join("\n");
        if all.len() > MOST_SHOWN {
            let _ = writeln!(text, "\n{} more are not shown.", all.len() - MOST_SHOWN);
        }
        text
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

// `unwrap` and a failing `main` print with Debug, and should be as readable as the terminal.
impl fmt::Debug for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Diagnostics {}

impl Diagnostic {
    pub(super) fn render(&self, colour: bool) -> String {
        let parts = &self.0;
        let (word, hue) = match parts.severity {
            Severity::Error => ("error", AnsiColor::Red),
            Severity::Warning => ("warning", AnsiColor::Yellow),
            Severity::Note => ("note", AnsiColor::Cyan),
        };
        let style = if colour { hue.on_default().bold() } else { Style::new() };
        let shows_code = std::env::var_os("CLAIMC_SHOW_CODES").is_some();
        let code = if shows_code { format!("[{}]", parts.code) } else { String::new() };
        let mut text = format!("{style}{word}{code}:{style:#} {}\n", printable(&parts.title));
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
    let labelled = |(index, (span, label)): (usize, &(Span, String))| {
        let label = (!label.is_empty()).then(|| printable(label));
        match index {
            0 => LabeledSpan::new_primary_with_span(label, span.start..span.end),
            _ => LabeledSpan::new_with_span(label, span.start..span.end),
        }
    };
    let labelled = MietteDiagnostic::new("").with_labels(labels.iter().enumerate().map(labelled));
    let report = Report::new(labelled).with_source_code(code);
    let mut text = String::new();
    // With no lines of context miette would cut the labelled line at the label.
    let _ = GraphicalReportHandler::new_themed(theme)
        .with_context_lines(1)
        .render_report(&mut text, report.as_ref());
    // miette's headline has a sign and an indent in place of `error:`, so it is dropped.
    text.lines()
        .skip_while(|line| !line.contains('╭'))
        .map(|line| format!("{}\n", line.trim_end()))
        .collect()
}
