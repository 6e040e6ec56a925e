//! Spans to the protocol's positions and back. Its columns count UTF-16 code units.

use std::sync::Arc;

use common::diagnostic::{SourceText, Span};
use lsp_types::{Location, Position, Range, Uri};

pub(super) struct Lines {
    pub source: Arc<SourceText>,
    starts: Vec<usize>,
}

impl Lines {
    pub fn of(source: &Arc<SourceText>) -> Self {
        let breaks = source.text.match_indices('\n').map(|(at, _)| at + 1);
        Self { source: source.clone(), starts: [0].into_iter().chain(breaks).collect() }
    }

    /// A position beyond the end of its line, or of the text, stands for that end.
    pub fn place(&self, Position { line, character }: Position) -> Span {
        let text = &self.source.text;
        let start = self.starts.get(line as usize).copied().unwrap_or(text.len());
        let mut units = 0;
        let mut letters = text[start..].char_indices();
        let found = letters.find(|(_, letter)| {
            units += letter.len_utf16();
            *letter == '\n' || units > character as usize
        });
        let offset = found.map_or(text.len(), |(at, _)| start + at);
        self.source.span(offset..offset)
    }

    pub fn range(&self, span: &Span) -> Range {
        let position = |offset: usize| {
            let line = self.starts.partition_point(|&start| start <= offset) - 1;
            let before = &self.source.text[self.starts[line]..offset];
            Position::new(line as u32, before.encode_utf16().count() as u32)
        };
        Range::new(position(span.start), position(span.end))
    }
}

/// Nothing for a span in a built-in schema or a study, whose names are no addresses.
pub(super) fn location(span: &Span) -> Option<Location> {
    let uri = span.source.name.parse().ok().filter(|it: &Uri| it.scheme().is_some())?;
    Some(Location::new(uri, Lines::of(&span.source).range(span)))
}
