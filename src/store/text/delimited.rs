//! Finds a table's header and rows. Samples tables and files of estimates are both read this way.

use csv::StringRecord;
use itertools::Itertools;

use crate::sample_id;

/// How far down the header may be, below titles and blank lines.
const MOST_TITLE_LINES: usize = 20;

pub struct TableHeader {
    /// Where its line starts in the text.
    pub offset: usize,
    pub delimiter: u8,
    /// The columns' names, in lower case.
    pub names: Vec<String>,
}

impl TableHeader {
    /// The first line with a column `sample`. Lines end in `\n` alone.
    pub fn find(text: &str) -> Option<Self> {
        let mut offset = 0;
        for line in text.split_inclusive('\n').take(MOST_TITLE_LINES) {
            for delimiter in *b",;\t|" {
                let names = reader(line, delimiter).records().flatten().next().unwrap_or_default();
                let names = names.iter().map(|name| cell_content(name).to_lowercase());
                let names = names.collect_vec();
                if names.iter().any(|name| name == "sample") {
                    return Some(Self { offset, delimiter, names });
                }
            }
            offset += line.len();
        }
        None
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
