//! A document as text for a terminal. The output stream drops the bold where it is not wanted.

use anstyle::Style;
use common::diagnostic::printable;
use itertools::Itertools;
use textwrap::{Options, WordSeparator, WordSplitter, WrapAlgorithm};
use unicode_width::UnicodeWidthStr;

use super::model::{Document, Part};
use super::table::TextTable;

const BOLD: Style = Style::new().bold();
const WIDTH: usize = 100;
/// The columns that the term of a fact takes.
const TERM: usize = 12;

/// Stands for a space at which no line may end.
const TIE: &str = "\u{a0}";

/// A phrase that stays on one line, as a number does with its unit.
pub(crate) fn unbroken(phrase: &str) -> String {
    phrase.replace(' ', TIE)
}

impl Document {
    pub fn to_terminal(&self) -> String {
        self.runs.iter().map(|run| run.iter().map(text).join("")).join("\n")
    }
}

fn text(part: &Part) -> String {
    let strong = |text: &str| format!("{BOLD}{}{BOLD:#}", printable(text));
    match part {
        Part::Heading { title, rest } => format!("{}{}\n", strong(title), printable(rest)),
        Part::Subheading(title) => strong(&format!("  {title}")) + "\n",
        Part::Finding(sentences) => strong(&sentences.join("\n")) + "\n",
        Part::Paragraph(text) | Part::Quotation(text) => {
            wrap(text, WIDTH - 2).iter().map(|line| indented(line)).collect()
        }
        Part::Notes(lines) => lines.iter().map(|line| indented(line)).collect(),
        Part::Line(line) => printable(line) + "\n",
        Part::Facts(facts) => facts.iter().map(|(term, text)| fact(term, text)).collect(),
        Part::Code(code) => code.lines().map(indented).collect(),
        Part::Warning { message, .. } => fact("Warning", message),
        Part::Table(table) => aligned(table),
        Part::Figure(_) => String::new(),
    }
}

fn indented(line: &str) -> String {
    format!("  {}\n", printable(line))
}

/// A term, with its text hanging beside it.
fn fact(term: &str, text: &str) -> String {
    let terms = std::iter::once(term).chain(std::iter::repeat(""));
    let lines = terms.zip(wrap(text, WIDTH - TERM - 2));
    lines.map(|(term, line)| indented(&format!("{term:TERM$}{line}"))).collect()
}

/// A word that is too long gets a line to itself.
fn wrap(text: &str, columns: usize) -> Vec<String> {
    let text = printable(text).split_ascii_whitespace().join(" ");
    // The defaults depend on which features other crates turn on.
    let options = Options::new(columns)
        .break_words(false)
        .word_separator(WordSeparator::AsciiSpace)
        .word_splitter(WordSplitter::NoHyphenation)
        .wrap_algorithm(WrapAlgorithm::FirstFit);
    let lines = textwrap::wrap(&text, options).into_iter().filter(|line| !line.is_empty());
    lines.map(|line| line.replace(TIE, " ")).collect()
}

fn aligned(table: &TextTable) -> String {
    let rows = [&table.header].into_iter().chain(&table.rows);
    let rows = rows.map(|row| row.iter().map(|cell| printable(cell)).collect_vec()).collect_vec();
    let widest = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    let widths = (0..table.header.len()).map(widest).collect_vec();
    let padded = |(column, cell): (usize, &String)| {
        let padding = " ".repeat(widths[column] - cell.width());
        if column < table.words { format!("{cell}{padding}") } else { padding + cell }
    };
    let lines = rows.iter().map(|row| row.iter().enumerate().map(padded).join("  "));
    let lines = lines.chain(table.note.lines().map(str::to_owned));
    lines.map(|line| indented(line.trim_end())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::table::cells;

    #[test]
    fn columns_line_up_under_wide_letters() {
        let table = TextTable::new(&["name"], &["n"], [cells!["模型甲", 1], cells!["a", 10]]);
        let text = Document::from_iter([table.into()]).to_terminal();
        assert_eq!(text, "  name     n\n  模型甲   1\n  a       10\n");
    }

    #[test]
    fn no_part_passes_an_escape_on() {
        let red = || "\u{1b}[31m".to_owned();
        let document = Document::from_iter([
            Part::heading_with(red(), red()),
            Part::Subheading(red()),
            Part::finding(red()),
            Part::text(red()),
            Part::notes([red()]),
            Part::Line(red()),
            Part::Facts(vec![("term", red())]),
            Part::Code(red()),
            TextTable::new(&[&red()], &[], [vec![red()]]).note(red()).into(),
        ]);
        assert_eq!(document.to_terminal().matches("?[31m").count(), 12);
    }
}
