//! A table of one number per sample and field. Each column is a dataset.

use std::collections::HashMap;
use std::io::Read;

use common::diagnostic::SourceText;
use common::text::{NotText, decode, decode_lossily};
use common::{ReadResult, Remedy, bail, ensure, file_error};
use csv::StringRecord;
use itertools::Itertools;

use super::column::NumberColumn;
use super::delimited::{TableHeader, cell_content, cell_id, has_open_quote};
use super::parquet::{PARQUET_SIGNATURE, ParquetTable};
use crate::array::Scalar;
use crate::shared_file::SharedFile;
use crate::store::absent;
use crate::{Dataset, Store, StoreFormat};

/// A table is read whole, so its size is limited.
const MOST_BYTES: u64 = 1 << 28;

pub struct Table {
    header: TableHeader,
    /// The rows, each with its line, counted from 1.
    rows: Vec<(usize, StringRecord)>,
    /// The columns that are known to hold floats narrower than doubles.
    narrow: HashMap<String, Scalar>,
}

/// Whether a file's first bytes could be those of a table.
pub fn could_start(head: &[u8]) -> bool {
    let (text, _) = decode_lossily(head);
    let is_binary = text.contains(|c: char| c.is_ascii_control() && !c.is_ascii_whitespace());
    !is_binary || TableHeader::find(&text).is_some()
}

impl Table {
    pub fn open(file: SharedFile) -> ReadResult<Self> {
        ensure!(file.len <= MOST_BYTES, "a table may have up to 256 MiB; save it with `np.savez`");
        let mut bytes = vec![];
        file.at(0).read_to_end(&mut bytes)?;
        if bytes.starts_with(PARQUET_SIGNATURE) {
            let ParquetTable { text, narrow } = ParquetTable::read(bytes, MOST_BYTES)?;
            return Ok(Self { narrow, ..Self::of_text(&text)? });
        }
        let text = decode(&bytes).map_err(|NotText { line }| {
            file_error!("line {line} is not UTF-8 text; save the file as \"CSV UTF-8\"")
        })?;
        Self::of_text(&text)
    }

    fn of_text(text: &str) -> ReadResult<Self> {
        let text = &SourceText::new("", text).text;
        let Some(header) = TableHeader::find(text) else {
            bail!(
                "it is text, but not a table with a column `sample` of ids; \
             if pandas has them as its index, write `to_csv(path, index_label=\"sample\")`"
            );
        };
        let (mut rows, mut line, mut counted) = (vec![], 1, 0);
        let last = header.each_row(text, |record, offset| {
            line += text[counted..offset].matches('\n').count();
            counted = offset;
            rows.push((line, record.clone()));
        });
        ensure!(!has_open_quote(&text[last..]), "a quote in line {line} is never closed");
        if let Some((line, _)) = rows.iter().find(|(_, row)| header.has_stray_quotes(row)) {
            bail!(
                "a quote in line {line} joins the cells up to the next quote; \
                 if it is a ditto mark, write the value out"
            );
        }
        // A header may end in a separator, which names no column.
        let columns = header.names.iter().rposition(|name| !name.is_empty()).unwrap_or(0) + 1;
        let overflows = |row: &StringRecord| row.iter().skip(columns).any(|c| !c.trim().is_empty());
        if let Some((line, _)) = rows.iter().find(|(_, row)| overflows(row)) {
            bail!(
                "line {line} has more cells than the header; \
                 with decimal commas, put semicolons between the columns"
            );
        }
        Ok(Self { header, rows, narrow: HashMap::new() })
    }

    /// A column's cells, each with its line.
    fn cells(&self, name: &str) -> ReadResult<Vec<(usize, &str)>> {
        let wanted = name.to_lowercase();
        let found = self.header.names.iter().positions(|name| *name == wanted).at_most_one();
        let found = found.map_err(|_| file_error!("two columns are called `{name}`"))?;
        let column = found.ok_or_else(|| absent(self, "column", name))?;
        let cells = self.rows.iter().map(|(line, row)| (*line, row.get(column).unwrap_or("")));
        Ok(cells.map(|(line, cell)| (line, cell_content(cell))).collect())
    }
}

impl Store for Table {
    fn format(&self) -> StoreFormat {
        StoreFormat::Table
    }

    fn list(&self, group: &str) -> ReadResult<Vec<String>> {
        if !group.is_empty() {
            return Err(file_error!("a table has columns, and no groups").with(Remedy::Layout));
        }
        Ok(self.header.spellings.iter().filter(|name| !name.is_empty()).cloned().sorted().collect())
    }

    fn shape(&self, path: &str) -> ReadResult<Option<Vec<usize>>> {
        Ok(self.header.names.contains(&path.to_lowercase()).then(|| vec![self.rows.len()]))
    }

    fn dataset(&self, path: &str) -> ReadResult<Dataset> {
        let column = NumberColumn::parse(path, &self.cells(path)?, self.header.delimiter == b';')?;
        let (column, scalar) = match self.narrow.get(&path.to_lowercase()) {
            Some(&scalar) => (column.in_single_precision(), scalar),
            None => (column, Scalar::Float(8)),
        };
        Dataset::new(path, vec![self.rows.len()], scalar, column)
    }

    fn texts(&self, path: &str) -> ReadResult<Vec<String>> {
        let id = |(line, cell): (usize, &str)| match cell {
            "" => bail!("line {line} has no `{path}`"),
            _ => Ok(cell_id(cell)),
        };
        self.cells(path)?.into_iter().map(id).collect()
    }
}
