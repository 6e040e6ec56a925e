//! Diagnostics in the protocol's form, and the fixes that mend them.

use std::sync::Arc;

use common::diagnostic::{DiagnosticRecord, Diagnostics, Severity, SourceText, Span};
use itertools::Itertools;
use lang::editor::repairs;
use lsp_types::{
    CodeAction, CodeActionKind, CodeActionParams, Diagnostic, DiagnosticRelatedInformation,
    DiagnosticSeverity, NumberOrString, PublishDiagnosticsParams, Range, TextEdit, WorkspaceEdit,
};
use rayon::prelude::*;

use super::positions::{Lines, location};
use super::workspace::{Sources, Workspace};

/// For the files that are checked together.
const MOST_FAULTS: usize = 1_000;

/// Each repair is tried by checking the files again.
const MOST_TRIED: usize = 8;

/// A diagnostic, with the spans of its labels.
type Fault = (DiagnosticRecord, Vec<Span>);

fn check(sources: &Sources) -> Vec<Fault> {
    let project = sources.project();
    let each: Vec<Diagnostics> = project.objects().par_iter().map(|it| project.check(it)).collect();
    let mut all = project.faults;
    each.into_iter().for_each(|faults| all.absorb(faults));
    all.records_with_spans().take(MOST_FAULTS).collect()
}

pub(super) fn of_open_files(workspace: &Workspace) -> Vec<PublishDiagnosticsParams> {
    let files = workspace.files.values().map(|file| (file, workspace.sources(file)));
    let names =
        |it: &Sources| (it.study.clone(), it.texts.iter().map(|it| it.name.clone()).collect_vec());
    let mut published = vec![];
    for together in files.into_group_map_by(|(_, sources)| names(sources)).values() {
        let faults = check(&together[0].1);
        for (file, _) in together {
            let lines = Lines::of(&file.source);
            let own = faults.iter().filter_map(|fault| shown(fault, &lines)).collect();
            published.push(PublishDiagnosticsParams::new(
                file.uri.clone(),
                own,
                Some(file.version),
            ));
        }
    }
    published
}

/// It stands at its first label in this file. One with none in any `.claim` file stands at the top.
fn shown((record, spans): &Fault, lines: &Lines) -> Option<Diagnostic> {
    let own = spans.iter().position(|span| span.source.name == lines.source.name);
    if own.is_none() && spans.iter().any(|span| location(span).is_some()) {
        return None;
    }
    let label = match own {
        Some(at) => Some(record.labels[at].message.clone()).filter(|it| !it.is_empty()),
        None => spans.first().map(|span| format!("see {span}")),
    };
    let title = [record.message.clone()].into_iter().chain(label).join(": ");
    let help = record.help.iter().map(|help| format!("help: {help}"));
    let others = spans.iter().zip(&record.labels).enumerate().filter(|(at, _)| Some(*at) != own);
    let related = others.filter_map(|(_, (span, label))| {
        Some(DiagnosticRelatedInformation {
            location: location(span)?,
            message: label.message.clone(),
        })
    });
    Some(Diagnostic {
        range: own.map_or(Range::default(), |at| lines.range(&spans[at])),
        severity: Some(match record.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Note => DiagnosticSeverity::INFORMATION,
        }),
        code: Some(NumberOrString::String(record.code.to_owned())),
        source: Some("claimc".to_owned()),
        message: [title].into_iter().chain(record.notes.clone()).chain(help).join("\n"),
        related_information: Some(related.collect()),
        ..Diagnostic::default()
    })
}

/// The repairs of the faults on the lines that are asked about.
pub(super) fn fixes(workspace: &Workspace, asked: CodeActionParams) -> Option<Vec<CodeAction>> {
    let file = workspace.files.get(asked.text_document.uri.as_str())?;
    let (sources, lines) = (workspace.sources(file), Lines::of(&file.source));
    let is_asked = |span: &&Span| {
        Arc::ptr_eq(&span.source, &file.source)
            && lines.range(span).start.line <= asked.range.end.line
            && lines.range(span).end.line >= asked.range.start.line
    };
    let faults = check(&sources);
    let edits = faults.iter().flat_map(|fault @ (record, spans)| {
        let help = record.help.as_deref().unwrap_or_default();
        spans
            .iter()
            .filter(is_asked)
            .flat_map(|at| repairs(at, help))
            .map(move |edit| (fault, edit))
    });
    let mends = |((record, _), (span, new)): &(&Fault, (Span, String))| {
        let mut text = file.source.text.clone();
        text.replace_range(span.start..span.end, new);
        let edited = SourceText::new(&file.source.name, &text);
        let (after, written) =
            (check(&sources.with(&edited)), edited.span(span.start..span.start + new.len()));
        let alike = |all: &[Fault]| all.iter().filter(|it| it.0.code == record.code).count();
        let spoils = |(other, spans): &Fault| {
            other.severity == Severity::Error
                && spans.iter().any(|it| it.holds(&written) || written.holds(it))
        };
        alike(&after) < alike(&faults) && !after.iter().any(spoils)
    };
    let action = |(fault, (span, new)): (&Fault, (Span, String))| {
        let edit = TextEdit::new(lines.range(&span), new.clone());
        CodeAction {
            title: format!("Write `{new}`"),
            kind: Some(CodeActionKind::QUICKFIX),
            diagnostics: shown(fault, &lines).map(|it| vec![it]),
            edit: Some(WorkspaceEdit::new([(file.uri.clone(), vec![edit])].into())),
            ..CodeAction::default()
        }
    };
    Some(edits.take(MOST_TRIED).filter(mends).map(action).collect())
}
