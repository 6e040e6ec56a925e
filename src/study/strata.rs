//! Divides the groups into strata, by columns of the samples table and by parts of the start date.

use common::diagnostic::{Diagnostic, Span};
use itertools::Itertools;
use lang::contract::DatePart;

use super::role::Role;
use super::table::{SampleRow, SamplesTable};
use crate::data::Starts;
use crate::evidence::Strata;

/// The stratum of a start, if strata go by these parts of a date alone.
pub(crate) fn of_start(
    starts: &Starts,
    position: usize,
    columns: &[(String, Span)],
) -> Option<String> {
    let name = |(column, _): &(String, Span)| {
        let part = DatePart::named(column, DatePart::OF_STRATA)?;
        let value = starts.clock.part(starts.times[position], part);
        Some(match part {
            DatePart::Season => ["DJF", "MAM", "JJA", "SON"][value as usize].to_owned(),
            _ => value.to_string(),
        })
    };
    Some(columns.iter().map(name).collect::<Option<Vec<_>>>()?.join(", "))
}

/// `firsts` has the position and the row of each group's first sample, and `roles` its role.
pub(super) fn divide(
    columns: &[(String, Span)],
    table: Option<&SamplesTable>,
    starts: Option<&Starts>,
    firsts: &[(usize, Option<&SampleRow>)],
    roles: &[Role],
) -> Result<Strata, Diagnostic> {
    let mut of_groups = vec![];
    for (&(position, row), role) in firsts.iter().zip(roles) {
        let mut parts = vec![];
        for column in columns {
            let in_table = table.zip(row).and_then(|(table, row)| {
                Some((table, row, &row.strata[table.strata.iter().position(|it| *it == column.0)?]))
            });
            parts.push(match in_table {
                Some((table, row, cell)) if cell.is_empty() && role.is_judged() => {
                    let title = format!("the sample {} has no `{}`", row.id, column.0);
                    return Err(Diagnostic::error("no-stratum", title)
                        .at(&table.line(row), "is in no stratum")
                        .help("fill it in, or remove the row to leave the sample out"));
                }
                Some((.., cell)) => cell.clone(),
                // Years that only the fit has would be strata with nothing in them.
                None if *role == Role::Fit => String::new(),
                None => starts
                    .and_then(|it| of_start(it, position, std::slice::from_ref(column)))
                    .unwrap_or_default(),
            });
        }
        of_groups.push((!parts.contains(&String::new())).then(|| parts.join(", ")));
    }
    let order = |a: &String, b: &String| {
        if starts.is_some() { natord::compare(a, b).then(a.cmp(b)) } else { a.cmp(b) }
    };
    let names = of_groups.iter().flatten().unique().cloned().sorted_by(order).collect_vec();
    let place = |name: &String| names.binary_search_by(|known| order(known, name)).ok();
    let of_group =
        of_groups.iter().map(|name| name.as_ref().and_then(place).unwrap_or(0)).collect();
    Ok(Strata { names, of_group })
}
