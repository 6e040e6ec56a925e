//! A stratum is whatever text its cell holds, so a slip in a cell makes a stratum of its own.

use std::collections::HashMap;

use common::diagnostic::Diagnostic;
use itertools::Itertools;

use super::table::{SampleRow, SamplesTable};

/// What pandas, R and spreadsheets write where there is no value. `NA` is also North America.
const NO_VALUE: [&str; 9] =
    ["nan", "<na>", "n/a", "null", "#n/a", "#div/0!", "#value!", "#ref!", "#name?"];

const MOST_SHOWN: usize = 5;

/// Warns of two spellings of one name, and of a name that stands for a missing value.
pub(super) fn check(table: &SamplesTable, column: usize, rows: &[&SampleRow]) -> Vec<Diagnostic> {
    let warn = |title: String| Diagnostic::warning("stratum-name", title);
    let mut firsts: HashMap<String, &SampleRow> = HashMap::new();
    let mut warnings = vec![];
    for &row in rows.iter().unique_by(|row| &row.strata[column]) {
        let name = &row.strata[column];
        let warning = if NO_VALUE.contains(&name.to_lowercase().as_str()) {
            warn(format!("`{name}` counts as a stratum of `{}`", table.strata[column]))
                .at(&table.line(row), "looks like a missing value")
                .help("fill it in, or remove the row to leave the sample out")
        } else if let Some(first) = firsts.insert(meaning(name), row) {
            warn(format!("`{}` and `{name}` count as two strata", first.strata[column]))
                .at(&table.line(row), "and this way here")
                .at(&table.line(first), "is spelt one way here")
                .help("if they are one, spell them alike")
        } else {
            continue;
        };
        warnings.push(warning);
        if warnings.len() == MOST_SHOWN {
            break;
        }
    }
    warnings
}

/// A key that is equal for names that differ only in case, in spacing, or in how a number is written.
pub(super) fn meaning(name: &str) -> String {
    match name.replace(',', ".").parse::<f64>() {
        Ok(number) => (number + 0.0).to_string(),
        Err(_) => name.to_lowercase().split_whitespace().join(" "),
    }
}
