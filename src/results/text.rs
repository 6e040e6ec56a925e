//! Tables and lines for the terminal. The output stream drops their styles where they are not wanted.

use anstyle::Style;
use common::diagnostic::printable;
use itertools::Itertools;

pub(crate) const BOLD: Style = Style::new().bold();

pub(crate) type Row = Vec<String>;

/// The first `left` columns are aligned left, and the rest right.
pub(crate) fn table(rows: &[Row], left: usize) -> String {
    let widest = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths = (0..rows[0].len()).map(|column| widest(column).unwrap_or(0)).collect_vec();
    let mut text = String::new();
    for row in rows {
        let mut cells = row.iter().enumerate().map(|(column, cell)| {
            let width = widths[column];
            if column < left { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
        });
        text += &line(cells.join("  ").trim_end());
    }
    text
}

pub(crate) fn row(cells: &[&str]) -> Row {
    cells.iter().map(|&cell| cell.to_owned()).collect()
}

pub(crate) fn line(text: &str) -> String {
    format!("  {}\n", printable(text))
}
