//! Reads a samples table, as pandas, a spreadsheet or a person writes it.

use std::collections::HashMap;
use std::sync::Arc;

use common::ReadResult;
use common::diagnostic::{Diagnostic, Diagnostics, Reported, SourceText, Span, count, offer};
use csv::StringRecord;
use itertools::Itertools;
use lang::contract::DatePart;
use regex_lite::Regex;
use store::{NumberColumn, TableHeader, cell_content, cell_id, has_open_quote, sample_id};

use super::role::Role;
use crate::data::Clock;

const MOST_FAULTS: usize = 10;

const DITTO_MARKS: [&str; 5] = ["\"", "''", "“", "”", "〃"];

pub(super) struct SamplesTable {
    pub source: Arc<SourceText>,
    header: Span,
    pub has_roles: bool,
    has_semicolons: bool,
    /// The columns that claims are stratified by.
    pub strata: Vec<String>,
    pub rows: Vec<SampleRow>,
    /// All that have a name, but for `sample`, `role` and `group`.
    others: Vec<TextColumn>,
}

pub(super) struct SampleRow {
    pub id: String,
    pub role: Option<Role>,
    pub group: Option<String>,
    pub strata: Vec<String>,
    /// Its place among the rows.
    pub index: usize,
    /// Counted from 1.
    line: usize,
    /// The byte at which its line starts.
    offset: usize,
}

#[derive(Clone)]
pub(crate) struct TextColumn {
    /// As it is written.
    pub name: String,
    /// One for each row of the table.
    pub cells: StringRecord,
}

/// The title and the help for a row that cannot be read.
type RowFault = (String, String);

struct Places {
    sample: usize,
    role: Option<usize>,
    group: Option<usize>,
    strata: Vec<usize>,
}

impl SamplesTable {
    pub fn read(
        source: Arc<SourceText>,
        strata: &[&(String, Span)],
        is_dated: bool,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Reported> {
        let header = diagnostics.keep(header(&source))?;
        let line = source.line_at(header.offset);
        // A column of the table outweighs the part of a date that has its name.
        let is_in_table = |(name, _): &&(String, Span)| {
            header.names.contains(name)
                || !is_dated
                || DatePart::named(name, DatePart::OF_STRATA).is_none()
        };
        let strata = &strata.iter().copied().filter(is_in_table).collect_vec();
        let columns = diagnostics.keep(columns(&header.names, &line, strata))?;
        let own = [Some(columns.sample), columns.role, columns.group];
        let named = header.spellings.iter().cloned().enumerate();
        let mut others = named
            .filter(|(at, name)| !name.is_empty() && !own.contains(&Some(*at)))
            .map(|(at, name)| (at, TextColumn { name, cells: StringRecord::new() }))
            .collect_vec();
        let (mut rows, mut refused, mut number, mut counted) = (vec![], vec![], 1, 0);
        let last = header.each_row(&source.text, |record, offset| {
            number += source.text[counted..offset].matches('\n').count();
            counted = offset;
            match row(record, &header, &columns, [rows.len(), number, offset]) {
                Ok(row) => rows.push(row),
                Err(fault) => refused.push((fault, offset)),
            }
            for (at, column) in &mut others {
                column.cells.push_field(cell_content(record.get(*at).unwrap_or_default()));
            }
        });
        if has_open_quote(&source.text[last..]) {
            let fault = Diagnostic::error("table-row", "a quote in this row is never closed")
                .at(&source.line_at(last), "runs on to the end of the file");
            return Err(diagnostics.report(fault.help("close the quote, or remove it")));
        }
        let mut faults = row_faults(&source, &refused);
        let strata = strata.iter().map(|(column, _)| column.clone()).collect();
        let table = Self {
            source,
            header: line,
            has_roles: columns.role.is_some(),
            has_semicolons: header.delimiter == b';',
            strata,
            rows,
            others: others.into_iter().map(|(_, column)| column).collect(),
        };
        let mut seen = HashMap::with_capacity(table.rows.len());
        let twins = table.rows.iter().filter_map(|row| Some((seen.insert(&row.id, row)?, row)));
        faults.extend(twins.take(MOST_FAULTS).map(|(first, again)| {
            table.listed_twice(&format!("the sample {} is listed twice", again.id), first, again)
        }));
        let outcome = if faults.is_empty() { Ok(table) } else { Err(Reported) };
        diagnostics.push_all(faults);
        outcome
    }

    pub fn column(&self, wanted: &str) -> Result<&TextColumn, Diagnostic> {
        if ["sample", "role", "group"].contains(&&*wanted.to_lowercase()) {
            let title = format!("the column `{wanted}` has a meaning of its own");
            return Err(
                Diagnostic::error("unknown-column", title).help("copy it under another name")
            );
        }
        let names = self.others.iter().map(|column| column.name.clone()).collect_vec();
        Ok(&self.others[require(&names, wanted, &self.header)?])
    }

    /// The number in each row, if it has one.
    pub fn numbers(&self, column: &TextColumn) -> ReadResult<Vec<Option<f64>>> {
        let cells = self.rows.iter().map(|row| row.line).zip(&column.cells).collect_vec();
        let NumberColumn(numbers) = NumberColumn::parse(&column.name, &cells, self.has_semicolons)?;
        Ok(numbers.into_iter().map(Result::ok).collect())
    }

    /// Decimal commas become points.
    pub fn other_columns(&self) -> Vec<TextColumn> {
        let copy = |column: &TextColumn| {
            let has_commas = self.has_semicolons && column.cells.as_slice().contains(',');
            let numbers = has_commas.then(|| self.numbers(column).ok()?.into_iter().collect());
            let numbers: Option<Vec<f64>> = numbers.flatten();
            let cell = |row: &SampleRow| match numbers.as_ref().map(|all| all[row.index]) {
                Some(number) if !number.is_nan() => number.to_string(),
                _ => column.cells[row.index].to_owned(),
            };
            TextColumn { name: column.name.clone(), cells: self.rows.iter().map(cell).collect() }
        };
        self.others.iter().map(copy).collect()
    }

    /// The start date that a row's id is.
    pub fn start(&self, row: &SampleRow, clock: &Clock) -> Result<i64, Diagnostic> {
        clock.parse(&row.id).ok_or_else(|| {
            Diagnostic::error("unknown-sample", format!("the sample {} is no start date", row.id))
                .at(&self.line(row), format!("is no date of the calendar `{}`", clock.calendar))
                .help("write it with the year first, as in 2015-10-31 or 2015-10-31T06")
        })
    }

    pub fn listed_twice(&self, title: &str, first: &SampleRow, again: &SampleRow) -> Diagnostic {
        Diagnostic::error("duplicate-sample", title)
            .at(&self.line(again), "again here")
            .at(&self.line(first), "first here")
            .help("remove one of the rows")
    }

    pub fn line(&self, row: &SampleRow) -> Span {
        self.source.line_at(row.offset)
    }
}

/// A fault that many rows share is told once.
fn row_faults(source: &Arc<SourceText>, refused: &[(RowFault, usize)]) -> Vec<Diagnostic> {
    let counts = refused.iter().counts_by(|(fault, _)| fault);
    let firsts = refused.iter().unique_by(|(fault, _)| fault).take(MOST_FAULTS);
    let explain = |(fault, offset): &(RowFault, usize)| {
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

/// The place of a column among the `names` in the header's `line`, in any case of letters.
fn place(names: &[String], wanted: &str, line: &Span) -> Result<Option<usize>, Diagnostic> {
    let places = names.iter().positions(|name| name.to_lowercase() == wanted.to_lowercase());
    places.at_most_one().map_err(|_| {
        Diagnostic::error("table-header", format!("two columns are called `{wanted}`"))
            .at(line, "")
            .help("rename or remove one of them")
    })
}

fn require(names: &[String], wanted: &str, line: &Span) -> Result<usize, Diagnostic> {
    place(names, wanted, line)?.ok_or_else(|| {
        let title = format!("{} has no column `{wanted}`", line.source.name);
        Diagnostic::error("unknown-column", title).help(offer(wanted, names, "columns"))
    })
}

fn columns(
    names: &[String],
    line: &Span,
    strata: &[&(String, Span)],
) -> Result<Places, Diagnostic> {
    let fault = |title: String| Diagnostic::error("table-header", title).at(line, "");
    let find = |wanted: &str| place(names, wanted, line);
    let stratum = |(column, span): &&(String, Span)| {
        require(names, column, line).map_err(|fault| fault.at(span, "needed here"))
    };
    // Overlooking a misspelt `group` would treat windows as independent, and void the guarantee.
    let group = find("group")?;
    if let (None, Some(near)) = (group, names.iter().find(|name| means_group(name))) {
        let help =
            "only `group` marks samples that are not independent; rename it, one way or the other";
        return Err(fault(format!("is the column `{near}` meant to be `group`?")).help(help));
    }
    Ok(Places {
        sample: find("sample")?.unwrap_or(0),
        role: find("role")?,
        group,
        strata: strata.iter().map(stratum).try_collect()?,
    })
}

/// Whether a column's name is another spelling of `group`, as `Group-ID` is and `age_group` is not.
fn means_group(name: &str) -> bool {
    let spellings = "^(sample|id)?(group|groupe|grouping|grp|gruop|grup|grop|goup)s?\
                     (id|name|label|key|code|tag|no|nr|num|number|idx|index)?s?$";
    let letters = name.replace(|c: char| !c.is_alphabetic(), "");
    Regex::new(spellings).expect("the pattern is sound").is_match(&letters)
}

fn row(
    record: &StringRecord,
    header: &TableHeader,
    columns: &Places,
    [index, line, offset]: [usize; 3],
) -> Result<SampleRow, RowFault> {
    let cell = |column: usize| cell_content(record.get(column).unwrap_or_default());
    if header.has_stray_quotes(record) {
        let title = "a quote in this row joins the cells up to the next quote";
        let help = "if it is a ditto mark, write the value out; otherwise remove it";
        return Err((title.into(), help.into()));
    }
    if columns.group.iter().chain(&columns.strata).any(|&at| DITTO_MARKS.contains(&cell(at))) {
        return Err(("this row has a ditto mark".into(), "write the value out".into()));
    }
    if (header.names.len()..record.len()).any(|column| !cell(column).is_empty()) {
        let help = "put a cell in quotes if it holds the separator";
        return Err(("this row has more cells than the header".into(), help.into()));
    }
    let help = "fill it in, or remove the row to leave the sample out";
    let required = |column: usize, name: &str| match cell(column) {
        "" => Err((format!("this row has no {name}"), help.to_owned())),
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
        index,
        line,
        offset,
    })
}
