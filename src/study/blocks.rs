//! Blocks of groups that depend on each other, as neighbouring starts do. A radius still ranks single
//! groups, but intervals and tests count blocks.

use std::collections::HashMap;

use common::diagnostic::Diagnostic;
use itertools::Itertools;

use super::file::{BlockEntry, ObjectEntry, StudyFile};
use super::role::Role;
use super::starts::step;
use super::table::{SampleRow, SamplesTable};
use crate::data::Starts;
use crate::evidence::Sample;

/// For each role. More blocks would be too short to take in a long memory, and fewer would cost power.
const MOST_BLOCKS: f64 = 10.0;

#[derive(Clone)]
pub(super) enum Blocking {
    /// Each group's entry in a column.
    Named(Vec<String>),
    /// Each group's time, and the length that the study gives a block, or else the least that it may have.
    InTime { times: Vec<i64>, length: i64, is_stated: bool },
}

/// The block of each of some groups, counted from 0.
pub(crate) struct Blocks {
    of_group: HashMap<usize, usize>,
    pub count: usize,
}

impl Blocks {
    pub fn of(&self, group: usize) -> usize {
        self.of_group[&group]
    }
}

impl Blocking {
    /// `firsts` has the position and the row of each group's first sample.
    pub fn of(
        entry: &ObjectEntry,
        file: &StudyFile,
        table: Option<&SamplesTable>,
        starts: Option<&Starts>,
        firsts: &[(usize, Option<&SampleRow>)],
    ) -> Result<Option<Self>, Diagnostic> {
        let in_time = |starts: &Starts, length, is_stated| {
            let time = |&(at, _): &(usize, _)| starts.clock.between(0, starts.times[at]);
            Some(Self::InTime { times: firsts.iter().map(time).collect(), length, is_stated })
        };
        let Some(block) = &entry.block else {
            return Ok(
                starts.and_then(|starts| in_time(starts, starts.clock.longest_lead(), false))
            );
        };
        let at = file.span(block);
        let fault =
            |title: &str, help: &str| Diagnostic::error("block", title).at(&at, "").help(help);
        match (block.get_ref(), starts, table) {
            (BlockEntry::Length(text), Some(starts), _) => match step(text, &at, &starts.clock)? {
                length if length < starts.clock.longest_lead() => Err(fault(
                    "a block is shorter than the longest lead",
                    "forecasts that overlap are not independent, so lengthen it",
                )),
                length => Ok(in_time(starts, length, true)),
            },
            (BlockEntry::Column { column }, _, Some(table)) => {
                let cells = &table.column(column).map_err(|it| it.at(&at, "needed here"))?.cells;
                let rows = firsts.iter().filter_map(|(_, row)| *row);
                match rows
                    .clone()
                    .find(|row| cells[row.index].is_empty() && row.role != Some(Role::Fit))
                {
                    Some(row) => Err(fault("a sample is in no block", "fill it in")
                        .at(&table.line(row), format!("has no `{column}`"))),
                    None => {
                        Ok(Some(Self::Named(rows.map(|row| cells[row.index].to_owned()).collect())))
                    }
                }
            }
            _ => Err(fault(
                "these samples cannot be put into such blocks",
                "a length needs start dates, and a `column` needs a samples table",
            )),
        }
    }

    /// What the study has chosen for a group, in the words of the lock.
    pub fn stated(&self, group: usize) -> Option<String> {
        match self {
            Self::Named(names) => Some(format!("block `{}`", names[group])),
            Self::InTime { length, is_stated, .. } => {
                is_stated.then(|| format!("blocks of {length}"))
            }
        }
    }

    /// The samples of one role or of several, together.
    pub fn divide(&self, roles: &[&[Sample]]) -> Blocks {
        let mut groups =
            roles.iter().copied().flatten().map(|sample| sample.group).unique().collect_vec();
        let numbers = match *self {
            Self::Named(ref names) => {
                groups.sort_by_key(|&group| &names[group]);
                let runs = groups.chunk_by(|&a, &b| names[a] == names[b]).enumerate();
                runs.flat_map(|(block, run)| vec![block; run.len()]).collect()
            }
            Self::InTime { ref times, length, is_stated } => {
                groups.sort_by_key(|&group| times[group]);
                let by_rule = (0.4 * (groups.len() as f64).powf(2.0 / 3.0))
                    .round()
                    .min(MOST_BLOCKS * roles.len() as f64);
                let most = if is_stated { groups.len() } else { by_rule as usize };
                contiguous(&groups.iter().map(|&group| times[group]).collect_vec(), most, length)
            }
        };
        let count = numbers.last().map_or(0, |last| last + 1);
        Blocks { of_group: groups.into_iter().zip(numbers).collect(), count }
    }
}

/// The block of each of some ascending times. There are at `most` so many, of about one size, and
/// each lasts for at least `length`.
fn contiguous(times: &[i64], most: usize, length: i64) -> Vec<usize> {
    let step = times.array_windows().map(|[a, b]| b - a).min().unwrap_or(0);
    let (mut block, mut first, mut numbers) = (0, 0, vec![]);
    for (at, &time) in times.iter().enumerate() {
        let is_due = at * most / times.len() > first * most / times.len();
        let leaves_a_block = times[times.len() - 1] + step - time >= length;
        if is_due && time - times[first] >= length && leaves_a_block {
            (block, first) = (block + 1, at);
        }
        numbers.push(block);
    }
    numbers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_even_and_never_too_short() {
        let sizes = |times: Vec<i64>, most, length| {
            contiguous(&times, most, length)
                .into_iter()
                .dedup_with_count()
                .map(|(size, _)| size)
                .collect_vec()
        };
        assert_eq!(sizes((0..12).collect(), 4, 2), [3, 3, 3, 3]);
        assert_eq!(sizes((0..12).collect(), 4, 5), [5, 7]);
        assert_eq!(sizes((0..12).collect(), 12, 4), [4, 4, 4]);
        assert_eq!(sizes(vec![0, 1, 2, 50, 51, 52], 6, 3), [3, 3]);
        assert_eq!(sizes(vec![7], 0, 3), [1]);
    }
}
