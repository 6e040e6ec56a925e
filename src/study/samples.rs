//! Gives each sample its role, group and strata.

use std::collections::HashMap;

use common::diagnostic::{Diagnostic, Diagnostics, Reported, Span, count};
use common::random::Stream;
use itertools::Itertools;
use lang::contract::Contract;

use super::file::Split;
use super::role::Role;
use super::table::{SampleRow, SamplesTable};
use super::{group_names, stratum_names};
use crate::data::Catalogue;
use crate::evidence::{Sample, Strata};

#[derive(Clone, Default)]
pub(crate) struct Samples {
    /// The samples of each role, in the reference's order.
    by_role: [Vec<Sample>; 4],
    pub groups: Vec<String>,
    strata: HashMap<Option<String>, Strata>,
}

/// A sample before it has its role.
struct Unassigned<'a> {
    position: usize,
    group: &'a str,
    row: Option<&'a SampleRow>,
}

impl Samples {
    pub fn of(&self, role: Role) -> &[Sample] {
        &self.by_role[role as usize]
    }

    pub fn positions(&self, role: Role) -> Vec<usize> {
        self.of(role).iter().map(|sample| sample.position).collect()
    }

    pub fn strata(&self, contract: &Contract) -> &Strata {
        &self.strata[&contract.stratum.as_ref().map(|(column, _)| column.clone())]
    }

    pub fn count(&self) -> usize {
        self.by_role.iter().map(Vec::len).sum()
    }

    pub fn forget(&mut self, role: Role) {
        self.by_role[role as usize].clear();
    }

    /// These samples with others to evaluate, placed from `first` on and each a group of its own.
    /// `strata` has their stratum for each column.
    pub fn evaluating(&self, first: usize, ids: &[String], strata: &[(String, usize)]) -> Self {
        let mut samples = self.clone();
        let sample = |at: usize| Sample { position: first + at, group: self.groups.len() + at };
        samples.by_role[Role::Evaluation as usize] = (0..ids.len()).map(sample).collect();
        samples.groups.extend_from_slice(ids);
        for (column, division) in &mut samples.strata {
            let chosen = strata.iter().find(|(name, _)| Some(name) == column.as_ref());
            division.of_group.resize(samples.groups.len(), chosen.map_or(0, |(_, at)| *at));
        }
        samples
    }

    /// Without the `reference`, a sample's position is its row in the table.
    pub(super) fn assign(
        table: Option<&SamplesTable>,
        reference: Option<&Catalogue>,
        split: Option<(Split, Span)>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Reported> {
        let listed = match (table, reference) {
            (Some(table), Some(reference)) => diagnostics.keep(find_rows(table, reference))?,
            (Some(table), None) => table.rows.iter().enumerate().map(in_table).collect(),
            (None, Some(all)) => (0..all.ids.len()).map(|at| in_reference(all, at)).collect(),
            (None, None) => vec![],
        };
        let mut numbers: HashMap<&str, usize> = HashMap::with_capacity(listed.len());
        let mut firsts: Vec<&Unassigned> = vec![];
        let mut all = Vec::with_capacity(listed.len());
        for sample in &listed {
            let group = *numbers.entry(sample.group).or_insert(firsts.len());
            if group == firsts.len() {
                firsts.push(sample);
            } else if let (Some(table), Some(first), Some(row)) =
                (table, firsts[group].row, sample.row)
            {
                diagnostics.keep(check_alike(table, sample.group, first, row))?;
            }
            all.push(Sample { position: sample.position, group });
        }
        let groups = firsts.iter().map(|first| first.group.to_owned()).collect_vec();
        let role = |sample: &Unassigned| sample.row?.role;
        let roles = match split {
            Some((split, span)) => diagnostics.keep(deal(&groups, split, &span))?,
            None => firsts.iter().map(|first| role(first).unwrap_or(Role::Fit)).collect(),
        };
        let mut strata = HashMap::from([(None, Strata::single(groups.len()))]);
        if let Some(table) = table {
            let rows = firsts.iter().filter_map(|first| first.row).collect_vec();
            let with_roles = rows.iter().copied().zip(roles.iter().copied());
            diagnostics.keep(group_names::check(table, with_roles))?;
            for (index, column) in table.strata.iter().enumerate() {
                diagnostics.push_all(stratum_names::check(table, index, &rows));
                let division = diagnostics.keep(divide(table, index, &rows, &roles))?;
                strata.insert(Some(column.clone()), division);
            }
        }
        let by_role = Role::ALL
            .map(|role| all.iter().copied().filter(|sample| roles[sample.group] == role).collect());
        Ok(Self { by_role, groups, strata })
    }
}

fn in_table((position, row): (usize, &SampleRow)) -> Unassigned<'_> {
    Unassigned { position, group: row.group.as_ref().unwrap_or(&row.id), row: Some(row) }
}

/// A sample for which the reference has no group is a group by itself.
fn in_reference(reference: &Catalogue, position: usize) -> Unassigned<'_> {
    let group = reference.groups.get(position).unwrap_or(&reference.ids[position]);
    Unassigned { position, group, row: None }
}

/// The samples that a table's rows stand for, in the reference's order.
fn find_rows<'a>(
    table: &'a SamplesTable,
    reference: &'a Catalogue,
) -> Result<Vec<Unassigned<'a>>, Diagnostic> {
    let mut listed = Vec::with_capacity(table.rows.len());
    // The table may join the reference's groups, but not divide them.
    let mut joined: HashMap<&str, &SampleRow> = HashMap::new();
    for row in &table.rows {
        let positions = reference.positions(&row.id);
        if positions.is_empty() {
            let (ids, path) = (&reference.ids, reference.path_of(0).display());
            let (all, first, last) = (count(ids.len(), "sample"), &ids[0], &ids[ids.len() - 1]);
            let title = format!("the reference has no sample {}", row.id);
            let help =
                "an id is a row's number, counted from 0, or the name of a sample's HDF5 group";
            return Err(Diagnostic::error("unknown-sample", title)
                .at(&table.line(row), "listed here")
                .note(format!(
                    "It has {all}, with ids from {first} to {last}; the first is in {path}."
                ))
                .help(help));
        }
        for position in positions {
            let group = in_reference(reference, position).group;
            let earlier = reference.groups.get(position).and_then(|_| joined.insert(group, row));
            if let Some(first) = earlier.filter(|first| first.group != row.group) {
                let title = "samples that are not independent are in different groups";
                return Err(Diagnostic::error("divided-group", title)
                    .at(&table.line(row), "and this in another")
                    .at(&table.line(first), "this is in one group")
                    .note(format!("Both belong to `{group}` of the reference."))
                    .help("give them one `group`, or remove that column"));
            }
            let group = row.group.as_deref().unwrap_or(group);
            listed.push(Unassigned { position, group, row: Some(row) });
        }
    }
    listed.sort_by_key(|sample| sample.position);
    let twins = listed.array_windows().find(|[a, b]| a.position == b.position);
    let Some((first, again)) = twins.and_then(|[a, b]| a.row.zip(b.row)) else { return Ok(listed) };
    Err(table.listed_twice("a window is listed both alone and with its trajectory", first, again))
}

/// Two samples of one group must agree in role and strata.
fn check_alike(
    table: &SamplesTable,
    group: &str,
    first: &SampleRow,
    row: &SampleRow,
) -> Result<(), Diagnostic> {
    let role = |row: &SampleRow| row.role.map_or("", Role::name);
    let (kinds, one, other) = match first.strata.iter().zip(&row.strata).find(|(a, b)| a != b) {
        _ if first.role != row.role => ("roles", role(first), role(row)),
        Some((a, b)) => ("strata", a.as_str(), b.as_str()),
        None => return Ok(()),
    };
    Err(Diagnostic::error("split-group", format!("the group `{group}` is in two {kinds}"))
        .at(&table.line(row), format!("`{other}` here"))
        .at(&table.line(first), format!("`{one}` here"))
        .help("samples that are not independent must stay together, or the guarantee is void"))
}

/// Deals whole groups, starting from their names' order so that the table's order has no effect.
fn deal(groups: &[String], split: Split, span: &Span) -> Result<Vec<Role>, Diagnostic> {
    let wanted = [
        (Role::Validation, split.validation),
        (Role::Calibration, split.calibration),
        (Role::Evaluation, split.evaluation),
    ];
    let total: usize = wanted.iter().map(|&(_, n)| n as usize).sum();
    if total > groups.len() {
        let title = "this split needs more groups than there are";
        return Err(Diagnostic::error("split-too-large", title)
            .at(span, format!("deals {total}, of {}", count(groups.len(), "group")))
            .help("a split counts independent groups, not samples"));
    }
    let mut order = (0..groups.len())
        .sorted_by(|&a, &b| natord::compare(&groups[a], &groups[b]).then(groups[a].cmp(&groups[b])))
        .collect_vec();
    Stream::new(split.seed, 0).shuffle(&mut order);
    let mut roles = vec![Role::Fit; groups.len()];
    let dealt = wanted.into_iter().flat_map(|(role, n)| std::iter::repeat_n(role, n as usize));
    order.into_iter().zip(dealt).for_each(|(group, role)| roles[group] = role);
    Ok(roles)
}

/// Divides the groups by one column. `rows` and `roles` have an entry for each group.
fn divide(
    table: &SamplesTable,
    column: usize,
    rows: &[&SampleRow],
    roles: &[Role],
) -> Result<Strata, Diagnostic> {
    let mut judged = rows.iter().zip(roles).filter(|(_, role)| role.is_judged());
    if let Some((row, _)) = judged.find(|(row, _)| row.strata[column].is_empty()) {
        let title = format!("the sample {} has no `{}`", row.id, table.strata[column]);
        return Err(Diagnostic::error("no-stratum", title)
            .at(&table.line(row), "is in no stratum")
            .help("fill it in, or remove the row to leave the sample out"));
    }
    let names = rows.iter().map(|row| &row.strata[column]).filter(|name| !name.is_empty());
    let names = names.unique().sorted().cloned().collect_vec();
    let of_group =
        rows.iter().map(|row| names.binary_search(&row.strata[column]).unwrap_or(0)).collect();
    Ok(Strata { names, of_group })
}
