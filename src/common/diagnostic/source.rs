//! Texts that users wrote, and places in them.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// A text with its name. Its lines end in `\n` alone.
#[derive(Default)]
pub struct SourceText {
    pub name: String,
    pub text: String,
}

impl SourceText {
    pub fn new(name: impl fmt::Display, text: &str) -> Arc<Self> {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        Arc::new(Self { name: name.to_string(), text })
    }

    pub fn span(self: &Arc<Self>, range: Range<usize>) -> Span {
        let start = self.text.floor_char_boundary(range.start);
        let end = self.text.ceil_char_boundary(range.end).max(start);
        Span { source: self.clone(), start, end }
    }

    /// The line that holds a byte, without its line break.
    pub fn line_at(self: &Arc<Self>, offset: usize) -> Span {
        let offset = self.text.floor_char_boundary(offset);
        let start = self.text[..offset].rfind('\n').map_or(0, |at| at + 1);
        let end = self.text[offset..].find('\n').map_or(self.text.len(), |at| offset + at);
        self.span(start..end)
    }
}

#[derive(Clone)]
pub struct Span {
    pub source: Arc<SourceText>,
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn text(&self) -> &str {
        &self.source.text[self.start..self.end]
    }

    /// A part of this span, counted in bytes from its start.
    pub fn part(&self, range: Range<usize>) -> Span {
        self.source.span(self.start + range.start..self.start + range.end)
    }

    /// Whether the other lies within it, its ends included.
    pub fn holds(&self, other: &Span) -> bool {
        Arc::ptr_eq(&self.source, &other.source)
            && self.start <= other.start
            && other.end <= self.end
    }

    pub fn to(&self, last: &Span) -> Span {
        self.source.span(self.start..last.end)
    }

    /// The text on one line, cut short if it would swamp a message.
    pub fn quote(&self) -> String {
        let text = self.text().split_whitespace().collect::<Vec<_>>().join(" ");
        match text.char_indices().nth(70) {
            Some((cut, _)) => format!("{}…", &text[..cut]),
            None => text,
        }
    }

    /// Line and column of the start, both counted from 1.
    pub fn position(&self) -> (usize, usize) {
        let before = &self.source.text[..self.start];
        let column = before.rsplit('\n').next().map_or(0, |line| line.chars().count());
        (before.matches('\n').count() + 1, column + 1)
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (line, column) = self.position();
        write!(f, "{}:{line}:{column}", self.source.name)
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
