//! Finds a table's header and rows. Samples tables and files of estimates are both read this way.

use csv::StringRecord;
use itertools::Itertools;

use crate::sample_id;

/// How far down the header may be, below titles and blank lines.
const MOST_TITLE_LINES: usize = 20;

const DELIMITERS: &[u8] = b",;\t|";
const COMMENT_DELIMITERS: &[u8] = b",;\t| ";

pub struct TableHeader {
    /// Where its line starts in the text.
    pub offset: usize,
    pub delimiter: u8,
    /// The columns' names, in lower case.
    pub names: Vec<String>,
    /// The same, as they are written.
    pub spellings: Vec<String>,
}

impl TableHeader {
    fn new(offset: usize, delimiter: u8, spellings: Vec<String>) -> Self {
        let names = spellings.iter().map(|name| name.to_lowercase()).collect();
        Self { offset, delimiter, names, spellings }
    }

    /// The first line with a column `sample`, or else the last such comment, which is how
    /// `np.savetxt` writes a header. Lines end in `\n` alone.
    pub fn find(text: &str) -> Option<Self> {
        let (mut offset, mut commented) = (0, None);
        for line in text.split_inclusive('\n').take(MOST_TITLE_LINES) {
            let end = offset + line.len();
            if let Some(comment) = line.strip_prefix('#').filter(|rest| !starts_cell(rest)) {
                if let Some((own, names)) = column_names(comment.trim(), COMMENT_DELIMITERS) {
                    // NumPy separates the cells in its own way, whatever the header's text has.
                    let row = text[end..].lines().next().unwrap_or_default().trim().as_bytes();
                    let used =
                        [&own].into_iter().chain(COMMENT_DELIMITERS).find(|d| row.contains(d));
                    let delimiter = *used.filter(|_| names.len() > 1).unwrap_or(&own);
                    commented = Some(Self::new(offset, delimiter, names));
                }
            } else if let Some((delimiter, names)) = column_names(line, DELIMITERS) {
                return Some(Self::new(offset, delimiter, names));
            }
            offset = end;
        }
        commented
    }

    /// Whether a pair of quotes, such as two ditto marks, has made one cell of several.
    pub fn has_stray_quotes(&self, record: &StringRecord) -> bool {
        let delimiter = char::from(self.delimiter);
        let is_between_dittos = |cell: &str| {
            let cell = cell.trim_matches(' ');
            cell.starts_with([delimiter, '\n']) && cell.ends_with([delimiter, '\n'])
        };
        // A note may have several lines, but they do not each look like a row.
        let holds_rows = || {
            let text = record.iter().join(&delimiter.to_string());
            let lines = text.lines().filter(|line| !line.trim().is_empty()).collect_vec();
            let is_row = |line: &&str| line.split(delimiter).count() >= self.names.len();
            lines.len() > 1 && lines.iter().all(is_row)
        };
        record.iter().any(is_between_dittos) || record.as_slice().contains('\n') && holds_rows()
    }

    /// Visits the rows below that are not blank, each with its offset. Gives the last offset.
    pub fn each_row(&self, text: &str, mut visit: impl FnMut(&StringRecord, usize)) -> usize {
        let mut reader = reader(&text[self.offset..], self.delimiter);
        let (mut record, mut last) = (StringRecord::new(), self.offset);
        let _ = reader.read_record(&mut record);
        while reader.read_record(&mut record).unwrap_or(false) {
            let start = self.offset + record.position().map_or(0, |at| at.byte() as usize);
            last = text.len() - text[start..].trim_start_matches('\n').len();
            if record.iter().any(|cell| !cell.trim().is_empty()) {
                visit(&record, last);
            }
        }
        last
    }
}

/// A `#` just before a delimiter is a column's name, and starts no comment.
fn starts_cell(text: &str) -> bool {
    text.bytes().next().is_some_and(|first| DELIMITERS.contains(&first))
}

/// The first delimiter that gives a line a column `sample`, and the names that it gives.
fn column_names(line: &str, delimiters: &[u8]) -> Option<(u8, Vec<String>)> {
    delimiters.iter().find_map(|&delimiter| {
        let names = reader(line, delimiter).records().flatten().next()?;
        let names = names.iter().map(|name| cell_content(name).to_owned()).collect_vec();
        names.iter().any(|name| name.eq_ignore_ascii_case("sample")).then_some((delimiter, names))
    })
}

fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes())
}

/// A quote that is never closed would make one cell of all the rows below it.
pub fn has_open_quote(last_row: &str) -> bool {
    let rest = last_row.trim_end();
    rest.contains('\n') && !rest.matches('"').count().is_multiple_of(2)
}

/// A cell without its padding, or the quotes that padding hid from the reader.
pub fn cell_content(cell: &str) -> &str {
    let cell = cell.trim();
    cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell)
}

/// R writes the id 100000 as `1e+05`, and NumPy writes every id in that way.
pub fn cell_id(cell: &str) -> String {
    match cell.parse::<f64>() {
        Ok(number) if cell.contains('+') && number.fract() == 0.0 => number.to_string(),
        _ => sample_id(cell),
    }
}
