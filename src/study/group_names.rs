//! A group is whatever text its cell holds, so a slip in a cell can put one group in two roles.

use std::collections::HashMap;

use common::diagnostic::Diagnostic;

use super::role::Role;
use super::table::{SampleRow, SamplesTable};

/// Refuses two spellings of one name in different roles. `groups` has a row of each group.
pub(super) fn check<'a>(
    table: &SamplesTable,
    groups: impl Iterator<Item = (&'a SampleRow, Role)>,
) -> Result<(), Diagnostic> {
    let mut firsts = HashMap::new();
    for (row, role) in groups {
        let Some(name) = &row.group else { continue };
        let (first, first_name, first_role) = *firsts.entry(key(name)).or_insert((row, name, role));
        if first_role != role {
            let title = format!("`{first_name}` and `{name}` look like one group, in two roles");
            return Err(Diagnostic::error("split-group", title)
                .at(&table.line(row), format!("`{}` here", role.name()))
                .at(&table.line(first), format!("`{}` here", first_role.name()))
                .note("The names differ only in case, spacing or punctuation.")
                .help("spell them alike and keep them in one role; if they are two, rename one"));
        }
    }
    Ok(())
}

/// A name without its case, spacing and punctuation, but for what is part of a number.
fn key(name: &str) -> String {
    let (mut key, mut gap) = (String::new(), String::new());
    for c in name.to_lowercase().chars() {
        if c.is_whitespace() || "_-–.,:;/#()".contains(c) {
            gap.push(c);
            continue;
        }
        if c.is_ascii_digit() && !gap.is_empty() {
            // `run-1` has a hyphen, and `run_-1` a sign.
            let stands_apart = gap.chars().count() > 1 || !key.ends_with(char::is_alphanumeric);
            if stands_apart && gap.ends_with(['-', '.']) {
                key.extend(gap.pop());
            } else if key.ends_with(|last: char| last.is_ascii_digit()) {
                key.push(' ');
            }
        }
        gap.clear();
        key.push(c);
    }
    key
}
