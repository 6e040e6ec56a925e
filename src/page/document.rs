//! What a page is made of. All its text is plain, and only the templates write markup.

use serde::Serialize;

use super::figure::Figure;
use crate::folder::Warning;

#[derive(Serialize)]
pub(super) struct Section {
    pub title: String,
    /// Whether it lies within the last section that is not.
    pub is_part: bool,
    pub blocks: Vec<Block>,
}

impl Section {
    pub fn new(title: &str, blocks: Vec<Block>) -> Self {
        Self { title: title.to_owned(), is_part: false, blocks }
    }

    pub fn part(title: &str, blocks: Vec<Block>) -> Self {
        Self { is_part: true, ..Self::new(title, blocks) }
    }
}

#[derive(Serialize)]
#[serde(tag = "kind", content = "of", rename_all = "lowercase")]
pub(super) enum Block {
    Finding(String),
    /// What a claim says.
    Sentence(String),
    /// What stands between backticks is set as code.
    Paragraph(String),
    /// Terms, each with what goes with it.
    Facts(Vec<(&'static str, String)>),
    Source(String),
    Warning(Warning),
    Table(Table),
    Figure(Figure),
}

impl Block {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Paragraph(text.into())
    }

    pub fn figure(&self) -> Option<&Figure> {
        if let Self::Figure(figure) = self { Some(figure) } else { None }
    }

    pub fn figure_mut(&mut self) -> Option<&mut Figure> {
        if let Self::Figure(figure) = self { Some(figure) } else { None }
    }
}

#[derive(Serialize)]
pub(super) struct Table {
    pub header: Vec<String>,
    /// How many columns of words come before those of numbers.
    pub words: usize,
    pub rows: Vec<Vec<String>>,
    pub note: String,
    /// If it is shown only on request, the words to click on.
    pub folded: Option<&'static str>,
}

impl Table {
    pub fn new(
        words: &[&str],
        numbers: &[&str],
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Self {
        Self {
            header: words.iter().chain(numbers).map(|&name| name.to_owned()).collect(),
            words: words.len(),
            rows: rows.into_iter().collect(),
            note: String::new(),
            folded: None,
        }
    }

    pub fn note(self, note: impl Into<String>) -> Self {
        Self { note: note.into(), ..self }
    }

    pub fn folded(self, summary: &'static str) -> Self {
        Self { folded: Some(summary), ..self }
    }

    /// Keeps the first rows, and says which file has them all.
    pub fn at_most(mut self, rows: usize, file: &str) -> Self {
        if self.rows.len() > rows {
            let all = self.rows.len();
            self.note +=
                &format!(" These are the first {rows} of {all} rows; {file} has them all.");
            self.rows.truncate(rows);
        }
        self
    }

    /// Without its empty columns. Nothing if it has no rows.
    pub fn block(mut self) -> Option<Block> {
        for column in (0..self.header.len()).rev() {
            if self.rows.iter().all(|row| row[column].is_empty()) {
                self.rows.iter_mut().for_each(|row| drop(row.remove(column)));
                self.header.remove(column);
                self.words -= usize::from(column < self.words);
            }
        }
        (!self.rows.is_empty()).then_some(Block::Table(self))
    }
}
