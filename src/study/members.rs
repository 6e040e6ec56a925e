//! Holds the groups to the members that claims name, as in `cd[design = "A"]`.

use common::diagnostic::{Diagnostic, count, offer};
use itertools::Itertools;
use lang::contract::Object;

use super::role::Role;
use super::samples::Samples;
use super::table::SamplesTable;

/// Every group that is measured must have each member once.
pub(super) fn check(
    object: &Object,
    table: &SamplesTable,
    samples: &Samples,
) -> Result<(), Diagnostic> {
    if object.members().is_empty() {
        return Ok(());
    }
    let roles = [Role::Validation, Role::Calibration, Role::Evaluation];
    let measured = roles.into_iter().flat_map(|role| samples.of(role));
    let groups = measured.into_group_map_by(|sample| sample.group);
    for member in object.members() {
        let column =
            table.column(&member.column).map_err(|it| it.at(&member.span, "needed here"))?;
        for (&group, all) in groups.iter().sorted_by_key(|(group, _)| **group) {
            let found = all.iter().filter(|it| samples.is_member(it.position, member)).count();
            if found == 1 {
                continue;
            }
            let help = match column.cells.iter().contains(&member.entry.as_str()) {
                true => "put the samples that are compared into one `group`, with each entry once"
                    .into(),
                false => offer(&member.entry, column.cells.iter().unique(), "entries"),
            };
            let title = format!(
                "the group `{}` has {} with `{}` as its `{}`",
                samples.groups[group],
                count(found, "sample"),
                member.entry,
                column.name
            );
            return Err(Diagnostic::error("member", title)
                .at(&member.span, "needs one")
                .help(help));
        }
    }
    Ok(())
}
