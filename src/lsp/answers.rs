//! Hover, completion, definitions, the outline and formatting, in the protocol's form.

use common::diagnostic::{Diagnostics, Span};
use lang::editor::{Completion, CompletionKind, Project};
use lang::syntax::ast::{Clause, Keyword};
use lsp_types::{
    CompletionItem, CompletionItemKind, DocumentFormattingParams, DocumentSymbol,
    DocumentSymbolParams, Documentation, Hover, HoverContents, Location, MarkupContent, MarkupKind,
    SymbolKind, TextDocumentPositionParams, TextEdit,
};

use super::positions::{Lines, location};
use super::workspace::Workspace;

fn at(workspace: &Workspace, asked: TextDocumentPositionParams) -> Option<(Project, Lines, Span)> {
    let file = workspace.files.get(asked.text_document.uri.as_str())?;
    let lines = Lines::of(&file.source);
    let place = lines.place(asked.position);
    Some((workspace.sources(file).project(), lines, place))
}

/// It quotes the user's text, and so is not Markdown.
pub(super) fn hover(workspace: &Workspace, asked: TextDocumentPositionParams) -> Option<Hover> {
    let (project, lines, place) = at(workspace, asked)?;
    let (span, value) = project.hover(&place)?;
    let contents = HoverContents::Markup(MarkupContent { kind: MarkupKind::PlainText, value });
    Some(Hover { contents, range: Some(lines.range(&span)) })
}

pub(super) fn completions(
    workspace: &Workspace,
    asked: TextDocumentPositionParams,
) -> Option<Vec<CompletionItem>> {
    let (project, lines, place) = at(workspace, asked)?;
    let (replaced, found) = project.completions(&place);
    let range = lines.range(&replaced);
    let item = |Completion { word, kind, help }| CompletionItem {
        text_edit: Some(TextEdit::new(range, word.clone()).into()),
        label: word,
        kind: Some(match kind {
            CompletionKind::Clause | CompletionKind::Word => CompletionItemKind::KEYWORD,
            CompletionKind::Object => CompletionItemKind::MODULE,
            CompletionKind::Function => CompletionItemKind::FUNCTION,
            CompletionKind::Unit => CompletionItemKind::UNIT,
            CompletionKind::Axis => CompletionItemKind::PROPERTY,
            CompletionKind::Field => CompletionItemKind::FIELD,
            CompletionKind::Region | CompletionKind::Let => CompletionItemKind::VARIABLE,
        }),
        detail: help.map(|(usage, _)| usage.to_owned()),
        documentation: help.map(|(_, meaning)| Documentation::String(meaning.to_owned())),
        ..CompletionItem::default()
    };
    Some(found.into_iter().map(item).collect())
}

pub(super) fn definitions(
    workspace: &Workspace,
    asked: TextDocumentPositionParams,
) -> Option<Vec<Location>> {
    let (project, _, place) = at(workspace, asked)?;
    Some(project.definitions(&place).iter().filter_map(location).collect())
}

pub(super) fn outline(
    workspace: &Workspace,
    asked: DocumentSymbolParams,
) -> Option<Vec<DocumentSymbol>> {
    let source = &workspace.files.get(asked.text_document.uri.as_str())?.source;
    let (clauses, lines) =
        (lang::syntax::parse(source, &mut Diagnostics::default()), Lines::of(source));
    Some(symbols(&clauses, &lines))
}

#[expect(deprecated, reason = "the field `deprecated` has no default")]
fn symbols(clauses: &[Clause], lines: &Lines) -> Vec<DocumentSymbol> {
    let symbol = |clause: &Clause| {
        let kind = match clause.keyword {
            Keyword::Schema | Keyword::Lineage => SymbolKind::MODULE,
            Keyword::Claim => SymbolKind::FUNCTION,
            Keyword::Axis | Keyword::Time => SymbolKind::PROPERTY,
            Keyword::Field | Keyword::Input | Keyword::Map => SymbolKind::FIELD,
            Keyword::Let | Keyword::Region | Keyword::For => SymbolKind::VARIABLE,
            _ => return None,
        };
        let name = clause.name()?;
        Some(DocumentSymbol {
            name: name.text().to_owned(),
            detail: Some(clause.keyword.word().to_owned()),
            kind,
            range: lines.range(&clause.whole),
            selection_range: lines.range(name),
            children: Some(symbols(&clause.body, lines)),
            tags: None,
            deprecated: None,
        })
    };
    clauses.iter().filter_map(symbol).collect()
}

/// A file with a syntax error is left as it is.
pub(super) fn format(
    workspace: &Workspace,
    asked: DocumentFormattingParams,
) -> Option<Vec<TextEdit>> {
    let file = workspace.files.get(asked.text_document.uri.as_str())?;
    let (source, lines) = (&file.source, Lines::of(&file.source));
    let text = lang::syntax::format(source, &mut Diagnostics::default()).ok()?;
    let edit = TextEdit::new(
        lines.range(&source.span(0..source.text.len())),
        text.replace('\n', file.line_end),
    );
    Some(Vec::from_iter((text != source.text).then_some(edit)))
}
