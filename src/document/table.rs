//! A table whose cells are text.

use serde::Serialize;

/// A row of a table, from anything that can be displayed. What follows a semicolon is a list of cells.
macro_rules! cells {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
    ($($cell:expr),* $(; $list:expr)+) => {{
        let mut row = vec![$($cell.to_string()),*];
        $(row.extend($list.into_iter().map(|cell| cell.to_string()));)+
        row
    }};
}
pub(crate) use cells;

#[derive(Serialize)]
pub(crate) struct TextTable {
    pub header: Vec<String>,
    /// How many columns of words come before those of numbers.
    pub words: usize,
    pub rows: Vec<Vec<String>>,
    /// The note stands directly under the rows.
    pub note: String,
    /// If a page shows it only on request, the words to click on.
    pub folded: Option<&'static str>,
}

impl TextTable {
    /// `words` heads the columns that are aligned left, and `numbers` those that follow them.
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

    /// A terminal's table as a page heads it, with capitals.
    pub fn capitalised(mut self) -> Self {
        for initial in self.header.iter_mut().filter_map(|name| name.get_mut(..1)) {
            initial.make_ascii_uppercase();
        }
        self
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

    pub(super) fn without_empty_columns(mut self) -> Self {
        for column in (0..self.header.len()).rev() {
            if self.rows.iter().all(|row| row[column].is_empty()) {
                self.rows.iter_mut().for_each(|row| drop(row.remove(column)));
                self.header.remove(column);
                self.words -= usize::from(column < self.words);
            }
        }
        self
    }
}
