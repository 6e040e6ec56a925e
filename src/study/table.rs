//! Reads a samples table, as pandas, a spreadsheet or a person writes it.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use csv::StringRecord;
use itertools::Itertools;

use super::Role;
use crate::diagnostic::{Diagnostic, Diagnostics, Reported, Source, Span, offer};
use crate::storage::sample_id;

/// How far down the header may be, below titles and blank lines.
const MOST_TITLE_LINES: usize = 20;
const MOST_FAULTS: usize = 10;

pub(super) struct Table {
    pub source: Arc<Source>,
    pub has_roles: bool,
    /// The columns that claims are stratified by.
    pub strata: Vec<String>,
    pub rows: Vec<Row>,
}

pub(super) struct Row {
    pub id: String,
    pub role: Option<Role>,
    pub group: Option<String>,
    pub strata: Vec<String>,
    /// Of its line in the file.
    offset: usize,
}

struct Columns {
    count: usize,
    sample: usize,
    role: Option<usize>,
    group: Option<usize>,
    strata: Vec<usize>,
}

impl Table {
    pub fn read(
        path: &Path,
        strata: &[&(String, Span)],
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Reported> {
        let source = diagnostics.keep(Source::read(path))?;
        let (start, delimiter, header) = diagnostics.keep(header(&source))?;
        let columns = diagnostics.keep(columns(&header, &source.line_at(start), strata))?;
        let strata = strata.iter().map(|(column, _)| column.clone()).collect();
        let mut table = Self {
            source: source.clone(),
            has_roles: columns.role.is_some(),
            strata,
            rows: vec![],
        };
        let mut faults = vec![];
        let (mut reader, mut record) =
            (reader(&source.text[start..], delimiter), StringRecord::new());
        let _ = reader.read_record(&mut record);
        while faults.len() < MOST_FAULTS && reader.read_record(&mut record).unwrap_or(false) {
            let offset = start + record.position().map_or(0, |position| position.byte() as usize);
            let offset = source.text.len() - source.text[offset..].trim_start_matches('\n').len();
            if record.iter().any(|cell| !cell.trim().is_empty()) {
                match row(&record, &columns, offset) {
                    Ok(row) => table.rows.push(row),
                    Err((title, help)) => faults.push(
                        Diagnostic::error("table-row", title)
                            .at(&source.line_at(offset), "")
                            .help(help),
                    ),
                }
            }
        }
        let mut seen = HashMap::with_capacity(table.rows.len());
        let twins = table.rows.iter().filter_map(|row| Some((seen.insert(&row.id, row)?, row)));
        faults.extend(twins.take(MOST_FAULTS).map(|(first, again)| {
            Diagnostic::error(
                "duplicate-sample",
                format!("the sample {} is listed twice", again.id),
            )
            .at(&table.line(again), "again here")
            .at(&table.line(first), "first here")
        }));
        match faults.into_iter().map(|fault| diagnostics.report(fault)).reduce(|first, _| first) {
            Some(reported) => Err(reported),
            None => Ok(table),
        }
    }

    pub fn line(&self, row: &Row) -> Span {
        self.source.line_at(row.offset)
    }
}

fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes())
}

/// A cell without its padding, or the quotes that padding hid from the reader.
fn content(cell: &str) -> &str {
    let cell = cell.trim();
    cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell)
}

/// The first line with a column `sample`: its offset, its delimiter and its names in lower case.
fn header(source: &Arc<Source>) -> Result<(usize, u8, Vec<String>), Diagnostic> {
    let mut start = 0;
    for line in source.text.split_inclusive('\n').take(MOST_TITLE_LINES) {
        for delimiter in *b",;\t|" {
            let names = reader(line, delimiter).records().flatten().next().unwrap_or_default();
            let names = names.iter().map(|name| content(name).to_lowercase()).collect_vec();
            if names.iter().any(|name| name == "sample") {
                return Ok((start, delimiter, names));
            }
        }
        start += line.len();
    }
    Err(Diagnostic::error("table-header", format!("{} has no column `sample`", source.name))
        .at(&source.line_at(0), "expected a header")
        .help("start the table with `sample,role`, and add `group` if samples are not independent"))
}

fn columns(
    names: &[String],
    line: &Span,
    strata: &[&(String, Span)],
) -> Result<Columns, Diagnostic> {
    let find = |wanted: &str| match names
        .iter()
        .positions(|name| *name == wanted.to_lowercase())
        .at_most_one()
    {
        Ok(position) => Ok(position),
        Err(_) => {
            Err(Diagnostic::error("table-header", format!("two columns are called `{wanted}`"))
                .at(line, ""))
        }
    };
    let stratum = |(column, span): &&(String, Span)| {
        find(column)?.ok_or_else(|| {
            Diagnostic::error(
                "unknown-column",
                format!("{} has no column `{column}`", line.source.name),
            )
            .at(span, "needed here")
            .help(offer(column, names, "columns"))
        })
    };
    // Overlooking a misspelt `group` would treat windows as independent, and void the guarantee.
    let group = find("group")?;
    if let (None, Some(near)) = (
        group,
        names.iter().find(|name| {
            ["groups", "group_id", "group id", "grp", "gruop"].contains(&name.as_str())
        }),
    ) {
        let fault = Diagnostic::error(
            "table-header",
            format!("is the column `{near}` meant to be `group`?"),
        );
        return Err(fault.at(line, "").help(
            "only `group` marks samples that are not independent; rename it, one way or the other",
        ));
    }
    Ok(Columns {
        count: names.len(),
        sample: find("sample")?.unwrap_or(0),
        role: find("role")?,
        group,
        strata: strata.iter().map(stratum).try_collect()?,
    })
}

fn row(record: &StringRecord, columns: &Columns, offset: usize) -> Result<Row, (String, String)> {
    let cell = |column: usize| content(record.get(column).unwrap_or_default());
    if (columns.count..record.len()).any(|column| !cell(column).is_empty()) {
        return Err((
            "this row has more cells than the header".into(),
            "put a cell in quotes if it holds the separator".into(),
        ));
    }
    let required = |column: usize, name: &str| match cell(column) {
        "" => Err((
            format!("this row has no {name}"),
            "fill it in, or remove the row to leave the sample out".to_owned(),
        )),
        text => Ok(text),
    };
    let role = |column: usize| {
        let text = required(column, "role")?;
        Role::named(text).ok_or_else(|| {
            (format!("there is no role `{text}`"), offer(text, Role::ALL.map(Role::name), "roles"))
        })
    };
    Ok(Row {
        id: sample_id(required(columns.sample, "sample")?),
        role: columns.role.map(role).transpose()?,
        group: columns.group.map(|column| required(column, "group").map(sample_id)).transpose()?,
        strata: columns.strata.iter().map(|&column| cell(column).to_owned()).collect(),
        offset,
    })
}
