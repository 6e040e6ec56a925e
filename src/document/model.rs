//! A document, and the parts that it is made of.

use std::iter::Sum;

use serde::Serialize;

use super::figure::Figure;
use super::table::TextTable;

/// A result that can be shown.
pub trait Report {
    /// What its command prints.
    fn document(&self) -> Document;
}

#[derive(Default)]
pub struct Document {
    /// Runs of parts. A terminal leaves a blank line between runs.
    pub(super) runs: Vec<Vec<Part>>,
    figures: usize,
}

impl Document {
    pub(crate) fn add(&mut self, part: impl Into<Part>) {
        self.push(part.into(), false);
    }

    /// Adds a part with no blank line before it.
    pub(crate) fn attach(&mut self, part: impl Into<Part>) {
        self.push(part.into(), true);
    }

    /// A heading, a table and some notes, with blank lines between them.
    pub(crate) fn section(
        &mut self,
        title: &str,
        table: TextTable,
        notes: impl IntoIterator<Item = impl Into<String>>,
    ) {
        self.extend([Part::heading(title), table.into(), Part::notes(notes)]);
    }

    /// This document, and then another.
    pub fn then(mut self, other: Document) -> Self {
        for (place, part) in other.runs.into_iter().flat_map(|run| run.into_iter().enumerate()) {
            self.push(part, place > 0);
        }
        self
    }

    fn push(&mut self, mut part: Part, is_attached: bool) {
        match &mut part {
            Part::Notes(lines) if lines.is_empty() => return,
            Part::Figure(figure) => {
                self.figures += 1;
                figure.number = self.figures;
            }
            _ => {}
        }
        match self.runs.last_mut() {
            Some(run) if is_attached => run.push(part),
            _ => self.runs.push(vec![part]),
        }
    }

    pub(super) fn parts(&self) -> impl Iterator<Item = &Part> {
        self.runs.iter().flatten()
    }

    /// Each figure as an SVG file. It is named for its number and kind, never for a user's name.
    pub fn figure_files(&self) -> Vec<(String, String)> {
        let file = |part: &Part| {
            let Part::Figure(figure) = part else { return None };
            let name = format!("{:02}-{}.svg", figure.number, figure.kind);
            Some((name, figure.as_one_drawing().to_svg()))
        };
        self.parts().filter_map(file).collect()
    }
}

impl Sum for Document {
    fn sum<I: Iterator<Item = Self>>(documents: I) -> Self {
        documents.fold(Self::default(), Self::then)
    }
}

impl Extend<Part> for Document {
    fn extend<I: IntoIterator<Item = Part>>(&mut self, parts: I) {
        parts.into_iter().for_each(|part| self.add(part));
    }
}

impl FromIterator<Part> for Document {
    fn from_iter<I: IntoIterator<Item = Part>>(parts: I) -> Self {
        let mut document = Self::default();
        document.extend(parts);
        document
    }
}

#[derive(Serialize)]
#[serde(tag = "kind", content = "of", rename_all = "lowercase")]
pub(crate) enum Part {
    /// A bold title, and the plain words that follow it on its line.
    Heading {
        title: String,
        rest: String,
    },
    Subheading(String),
    /// Sentences in bold. A terminal gives each a line.
    Finding(Vec<String>),
    /// A terminal wraps and indents it. A page sets what stands between backticks as code.
    Paragraph(String),
    /// Sentences that a terminal indents, each on a line of any length.
    Notes(Vec<String>),
    /// A sentence that a terminal neither indents nor wraps.
    Line(String),
    /// Someone else's words.
    Quotation(String),
    /// Terms, each with what goes with it.
    Facts(Vec<(&'static str, String)>),
    Code(String),
    Warning {
        message: String,
        place: Option<String>,
        notes: Vec<String>,
        help: Option<String>,
    },
    Table(TextTable),
    Figure(Figure),
}

/// How many like items get figures in one section of a page. The rest get only tables.
pub(crate) const MOST_FIGURES: usize = 24;

impl Part {
    pub fn heading(title: impl Into<String>) -> Self {
        Self::heading_with(title, "")
    }

    /// `rest` starts with its own space or punctuation.
    pub fn heading_with(title: impl Into<String>, rest: impl Into<String>) -> Self {
        Self::Heading { title: title.into(), rest: rest.into() }
    }

    pub fn finding(sentence: impl Into<String>) -> Self {
        Self::Finding(vec![sentence.into()])
    }

    pub fn text(text: impl Into<String>) -> Self {
        Self::Paragraph(text.into())
    }

    pub fn notes(lines: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::Notes(lines.into_iter().map(Into::into).collect())
    }

    /// Notes with a line for each sentence of the texts.
    pub fn sentences(texts: &[String]) -> Self {
        Self::notes(texts.iter().flat_map(|text| text.split_inclusive(". ")).map(str::trim_end))
    }

    /// A table for a page: without its empty columns, and nothing if it has no rows.
    pub fn filled(table: TextTable) -> Option<Self> {
        (!table.rows.is_empty()).then(|| Self::Table(table.without_empty_columns()))
    }

    /// Says so if `file` has more `items` than [`MOST_FIGURES`].
    pub fn beyond_the_figures(all: usize, items: &str, file: &str) -> Option<Self> {
        let text =
            format!("The first {MOST_FIGURES} of {all} {items} are drawn; `{file}` has them all.");
        (all > MOST_FIGURES).then_some(Self::Paragraph(text))
    }
}

impl From<TextTable> for Part {
    fn from(table: TextTable) -> Self {
        Self::Table(table)
    }
}

impl From<Figure> for Part {
    fn from(figure: Figure) -> Self {
        Self::Figure(figure)
    }
}

/// The name that result files give to a variant of a plain enum.
pub(crate) fn name_of(variant: impl Serialize) -> String {
    std::fmt::from_fn(|text| variant.serialize(text)).to_string()
}

/// A key or an outcome in a result file, as words.
pub(crate) fn words(name: &str) -> String {
    name.replace(['_', '-'], " ")
}
