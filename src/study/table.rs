//! Reads a samples table, as pandas, a spreadsheet or a person writes it.

use std::collections::HashMap;
use std::sync::Arc;

use common::diagnostic::{Diagnostic, Diagnostics, Reported, SourceText, Span, count, offer};
use csv::StringRecord;
use itertools::Itertools;
use store::{TableHeader, cell_content, cell_id, has_open_quote, sample_id};

use super::Role;

const MOST_FAULTS: usize = 10;

pub(super) struct SamplesTable {
    pub source: Arc<SourceText>,
    pub has_roles: bool,
    /// The columns that claims are stratified by.
    pub strata: Vec<String>,
    pub rows: Vec<SampleRow>,
}

pub(super) struct SampleRow {
    pub id: String,
    pub role: Option<Role>,
    pub group: Option<String>,
    pub strata: Vec<String>,
    /// Of its line in the file.
    offset: usize,
}

struct ColumnPlaces {
    count: usize,
    sample: usize,
    role: Option<usize>,
    group: Option<usize>,
    strata: Vec<usize>,
}

impl SamplesTable {
    pub fn read(
        source: Arc<SourceText>,
        strata: &[&(String, Span)],
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Reported> {
        let header = diagnostics.keep(header(&source))?;
        let line = source.line_at(header.offset);
        let columns = diagnostics.keep(columns(&header.names, &line, strata))?;
        let strata = strata.iter().map(|(column, _)| column.clone()).collect();
        let mut table = Self {
            source: source.clone(),
            has_roles: columns.role.is_some(),
            strata,
            rows: vec![],
        };
        let mut refused = vec![];
        let last =
            header.each_row(&source.text, |record, offset| match row(record, &columns, offset) {
                Ok(row) => table.rows.push(row),
                Err(fault) => refused.push((fault, offset)),
            });
        diagnostics.keep(check_quotes(&source, last))?;
        let mut faults = row_faults(&source, &refused);
        let mut seen = HashMap::with_capacity(table.rows.len());
        let twins = table.rows.iter().filter_map(|row| Some((seen.insert(&row.id, row)?, row)));
        faults.extend(twins.take(MOST_FAULTS).map(|(first, again)| {
            Diagnostic::error(
                "duplicate-sample",
                format!("the sample {} is listed twice", again.id),
            )
            .at(&table.line(again), "again here")
            .at(&table.line(first), "first here")
            .help("remove one of the rows")
        }));
        match faults.into_iter().map(|fault| diagnostics.report(fault)).reduce(|first, _| first) {
            Some(reported) => Err(reported),
            None => Ok(table),
        }
    }

    pub fn line(&self, row: &SampleRow) -> Span {
        self.source.line_at(row.offset)
    }
}

fn check_quotes(source: &Arc<SourceText>, last_row: usize) -> Result<(), Diagnostic> {
    if !has_open_quote(&source.text[last_row..]) {
        return Ok(());
    }
    Err(Diagnostic::error("table-row", "a quote in this row is never closed")
        .at(&source.line_at(last_row), "runs on to the end of the file")
        .help("close the quote, or remove it"))
}

/// A fault that many rows share is told once.
fn row_faults(source: &Arc<SourceText>, refused: &[((String, String), usize)]) -> Vec<Diagnostic> {
    let counts = refused.iter().counts_by(|(fault, _)| fault);
    let firsts = refused.iter().unique_by(|(fault, _)| fault).take(MOST_FAULTS);
    let explain = |(fault, offset): &((String, String), usize)| {
        let label = match counts[fault] - 1 {
            0 => String::new(),
            more => format!("here, and in {}", count(more, "more row")),
        };
        Diagnostic::error("table-row", &fault.0).at(&source.line_at(*offset), label).help(&fault.1)
    };
    firsts.map(explain).collect()
}

fn header(source: &Arc<SourceText>) -> Result<TableHeader, Diagnostic> {
    let help = "start the table with `sample,role`, and add `group` if samples are not independent";
    TableHeader::find(&source.text).ok_or_else(|| {
        Diagnostic::error("table-header", format!("{} has no column `sample`", source.name))
            .at(&source.line_at(0), "expected a header")
            .help(help)
    })
}

fn columns(
    names: &[String],
    line: &Span,
    strata: &[&(String, Span)],
) -> Result<ColumnPlaces, Diagnostic> {
    let find = |wanted: &str| match names
        .iter()
        .positions(|name| *name == wanted.to_lowercase())
        .at_most_one()
    {
        Ok(position) => Ok(position),
        Err(_) => {
            Err(Diagnostic::error("table-header", format!("two columns are called `{wanted}`"))
                .at(line, "")
                .help("rename or remove one of them"))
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
    Ok(ColumnPlaces {
        count: names.len(),
        sample: find("sample")?.unwrap_or(0),
        role: find("role")?,
        group,
        strata: strata.iter().map(stratum).try_collect()?,
    })
}

fn row(
    record: &StringRecord,
    columns: &ColumnPlaces,
    offset: usize,
) -> Result<SampleRow, (String, String)> {
    let cell = |column: usize| cell_content(record.get(column).unwrap_or_default());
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
    Ok(SampleRow {
        id: cell_id(required(columns.sample, "sample")?),
        role: columns.role.map(role).transpose()?,
        group: columns.group.map(|column| required(column, "group").map(sample_id)).transpose()?,
        strata: columns.strata.iter().map(|&column| cell(column).to_owned()).collect(),
        offset,
    })
}
