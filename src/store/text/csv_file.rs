//! A table of one number per sample and field. Each column is a dataset.

use std::io::Read;

use common::diagnostic::SourceText;
use common::text::{NotText, decode, decode_lossily};
use csv::StringRecord;
use itertools::Itertools;

use super::column::Column;
use super::{TableHeader, cell_content, cell_id, has_open_quote};
use crate::Fault;
use crate::container::{Container, Dataset, Format, Scalar, absent};
use crate::format::io_fault;
use crate::plain::Plain;

/// A table is read whole.
const MOST_BYTES: u64 = 1 << 28;

pub struct Csv {
    header: TableHeader,
    /// Each with its line, counted from 1.
    rows: Vec<(usize, StringRecord)>,
}

/// Whether a file's first bytes could be those of a table.
pub fn could_start(head: &[u8]) -> bool {
    let (text, _) = decode_lossily(head);
    let is_binary = text.contains(|c: char| c.is_ascii_control() && !c.is_ascii_whitespace());
    !is_binary || TableHeader::find(&text).is_some()
}

impl Csv {
    pub(crate) fn open(file: &Plain) -> Result<Self, Fault> {
        if file.len > MOST_BYTES {
            return Err("it is text of over 256 MiB; save it with `np.savez`".to_owned());
        }
        let mut bytes = vec![];
        file.at(0).read_to_end(&mut bytes).map_err(io_fault)?;
        let text = decode(&bytes).map_err(|NotText { line }| {
            format!("line {line} is not UTF-8 text; save the file as \"CSV UTF-8\"")
        })?;
        let text = &SourceText::new("", &text).text;
        let header = TableHeader::find(text).ok_or(
            "it is text, but not a table with a column `sample` of ids; \
             if pandas has them as its index, write `to_csv(path, index_label=\"sample\")`",
        )?;
        let (mut rows, mut line, mut counted) = (vec![], 1, 0);
        let last = header.each_row(text, |record, offset| {
            line += text[counted..offset].matches('\n').count();
            counted = offset;
            rows.push((line, record.clone()));
        });
        if has_open_quote(&text[last..]) {
            return Err(format!("a quote in line {line} is never closed"));
        }
        // A header may end in a separator, which names no column.
        let columns = header.names.iter().rposition(|name| !name.is_empty()).unwrap_or(0) + 1;
        let overflows = |row: &StringRecord| row.iter().skip(columns).any(|c| !c.trim().is_empty());
        if let Some((line, _)) = rows.iter().find(|(_, row)| overflows(row)) {
            return Err(format!(
                "line {line} has more cells than the header; \
                 with decimal commas, put semicolons between the columns"
            ));
        }
        Ok(Self { header, rows })
    }

    /// A column's cells, each with its line.
    fn cells(&self, name: &str) -> Result<Vec<(usize, &str)>, Fault> {
        let wanted = name.to_lowercase();
        let found = self.header.names.iter().positions(|name| *name == wanted).at_most_one();
        let found = found.map_err(|_| format!("two columns are called `{name}`"))?;
        let column = found.ok_or_else(|| absent(self, "column", name))?;
        let cells = self.rows.iter().map(|(line, row)| (*line, row.get(column).unwrap_or("")));
        Ok(cells.map(|(line, cell)| (line, cell_content(cell))).collect())
    }
}

impl Container for Csv {
    fn format(&self) -> Format {
        Format::Csv
    }

    fn members(&self, group: &str) -> Result<Vec<String>, Fault> {
        if !group.is_empty() {
            return Err("a CSV file has columns, and no groups".to_owned());
        }
        Ok(self.header.names.iter().filter(|name| !name.is_empty()).cloned().sorted().collect())
    }

    fn shape(&self, path: &str) -> Option<Vec<usize>> {
        self.header.names.contains(&path.to_lowercase()).then(|| vec![self.rows.len()])
    }

    fn dataset(&self, path: &str) -> Result<Dataset, Fault> {
        let column = Column::parse(path, &self.cells(path)?, self.header.delimiter == b';')?;
        Ok(Dataset::new(path, vec![self.rows.len()], Scalar::Float(8), column))
    }

    fn list(&self, path: &str) -> Result<Vec<String>, Fault> {
        let id = |(line, cell): (usize, &str)| match cell {
            "" => Err(format!("line {line} has no `{path}`")),
            _ => Ok(cell_id(cell)),
        };
        self.cells(path)?.into_iter().map(id).collect()
    }
}
