//! Fills in the columns that compare the samples of a group.

use std::collections::HashMap;

use engine::MeasurementTable;
use itertools::Itertools;
use lang::contract::TermKind;
use lang::plan::{Comparison, Plan};

use crate::evidence::Sample;
use crate::study::{Role, Subject};

fn groups(subject: &Subject) -> HashMap<usize, Vec<usize>> {
    let all = Role::ALL.into_iter().flat_map(|role| subject.samples.of(role));
    all.map(|&Sample { position, group }| (group, position)).into_group_map()
}

/// The ascending `samples`, with the rest of their groups if a claim compares those.
pub(super) fn with_whole_groups(subject: &Subject, samples: Vec<usize>) -> Vec<usize> {
    if subject.object.members().is_empty() {
        return samples;
    }
    let is_wanted = |group: &Vec<usize>| group.iter().any(|it| samples.binary_search(it).is_ok());
    let others = groups(subject).into_values().filter(is_wanted).flatten();
    others.chain(samples.iter().copied()).sorted().dedup().collect()
}

/// Gives every sample its group's value, and drops the columns that this was worked out from. A
/// group with an invalid sample has none.
pub(super) fn compare(subject: &Subject, plan: &Plan, table: &mut MeasurementTable) {
    let Some(columns) = plan.comparisons.first().map(|it| it.first) else { return };
    for group in groups(subject).into_values() {
        if !group.iter().all(|&sample| table.has(sample) && table.fault(sample).is_none()) {
            continue;
        }
        for Comparison { column, term, pilots, first } in &plan.comparisons {
            let members = term.members();
            let known = |kind: &TermKind| match kind {
                TermKind::Member(_, member) => {
                    let at = members.iter().position(|(_, known)| std::ptr::eq(*known, member))?;
                    let sample = group.iter().find(|&&it| subject.samples.is_member(it, member))?;
                    table.column(first + at).get(*sample).ok()
                }
                TermKind::Pilot(index) => pilots[*index],
                _ => None,
            };
            let value = term.constant(&known).map_or(f64::NAN, |number| number.value());
            group.iter().for_each(|&sample| table.set(sample, *column, value));
        }
    }
    table.keep_columns(columns);
}
