//! Gives each sample its role, group, strata and shifts.

use std::collections::HashMap;
use std::sync::Arc;

use common::diagnostic::{Diagnostic, Diagnostics, Reported, Span, count};
use common::random::Stream;
use itertools::Itertools;
use lang::contract::{Contract, Schema};

use super::file::Split;
use super::role::Role;
use super::shifted::Shift;
use super::table::{SampleRow, SamplesTable, TextColumn};
use super::table_inputs::{self, TableInputs};
use super::{group_names, stratum_names};
use crate::data::Catalogue;
use crate::evidence::{Sample, Strata};

#[derive(Clone, Default)]
pub(crate) struct Samples {
    /// The samples of each role, in the reference's order.
    by_role: [Vec<Sample>; 4],
    /// The evaluation samples that have no shift.
    unshifted: Vec<Sample>,
    /// Those that have each shift. One may have several.
    shifted: Vec<(String, Vec<Sample>)>,
    pub groups: Vec<String>,
    strata: HashMap<Option<String>, Strata>,
    /// The samples table's other columns.
    pub columns: Vec<TextColumn>,
    pub inputs: Arc<TableInputs>,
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

    pub fn unshifted(&self, role: Role) -> &[Sample] {
        if role == Role::Evaluation { &self.unshifted } else { self.of(role) }
    }

    /// The samples that need a weight under `reweight`. A shifted one that has none is invalid.
    pub fn weighed(&self) -> impl Iterator<Item = &Sample> {
        [Role::Validation, Role::Calibration, Role::Evaluation]
            .into_iter()
            .flat_map(|role| self.unshifted(role))
    }

    /// The evaluation samples with this shift, or those with none.
    pub fn ranked(&self, shift: Option<&str>) -> &[Sample] {
        let Some(shift) = shift else { return &self.unshifted };
        self.shifted.iter().find(|(name, _)| name == shift).map_or(&[], |(_, samples)| samples)
    }

    pub fn shifts(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.shifted.iter().map(|(name, _)| name.as_str())
    }

    /// The shifts of an evaluation sample.
    pub fn shifts_of(&self, sample: &Sample) -> impl DoubleEndedIterator<Item = &str> {
        self.shifts().filter(|&shift| {
            self.ranked(Some(shift))
                .binary_search_by_key(&sample.position, |it| it.position)
                .is_ok()
        })
    }

    /// The evaluation samples that are judged together. A shifted one must not sway the rest.
    pub fn batches(&self) -> Vec<&[Sample]> {
        [None].into_iter().chain(self.shifts().map(Some)).map(|shift| self.ranked(shift)).collect()
    }

    /// The last of the batches that holds the sample, which gives its verdict.
    pub fn batch_of(&self, sample: &Sample) -> &[Sample] {
        self.ranked(self.shifts_of(sample).next_back())
    }

    pub fn strata(&self, contract: &Contract) -> &Strata {
        &self.strata[&contract.stratum.as_ref().map(|(column, _)| column.clone())]
    }

    pub fn count(&self) -> usize {
        self.by_role.iter().map(Vec::len).sum()
    }

    pub fn forget_evaluation(&mut self) {
        self.evaluate_only(vec![]);
    }

    fn evaluate_only(&mut self, samples: Vec<Sample>) {
        (self.unshifted, self.shifted, self.columns) = (samples.clone(), vec![], vec![]);
        self.by_role[Role::Evaluation as usize] = samples;
    }

    /// These samples with others to evaluate, placed from `first` on and each a group of its own.
    /// `strata` has their stratum for each column.
    pub fn evaluating(&self, first: usize, ids: &[String], strata: &[(String, usize)]) -> Self {
        let mut samples = self.clone();
        let sample = |at: usize| Sample { position: first + at, group: self.groups.len() + at };
        samples.evaluate_only((0..ids.len()).map(sample).collect());
        samples.groups.extend_from_slice(ids);
        for (column, division) in &mut samples.strata {
            let chosen = strata.iter().find(|(name, _)| Some(name) == column.as_ref());
            division.of_group.resize(samples.groups.len(), chosen.map_or(0, |(_, at)| *at));
        }
        samples
    }

    /// Without the `reference`, a sample's position is its row in the table.
    pub(super) fn assign(
        schema: &Schema,
        table: Option<&SamplesTable>,
        shifts: &[Shift],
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
                diagnostics.keep(check_alike(table, shifts, sample.group, first, row))?;
            }
            all.push(Sample { position: sample.position, group });
        }
        let groups = firsts.iter().map(|first| first.group.to_owned()).collect_vec();
        let role = |sample: &Unassigned| sample.row?.role;
        let has =
            |group: usize, shift: &Shift| firsts[group].row.is_some_and(|row| shift.marks(row));
        let is_shifted = |group: usize| shifts.iter().any(|shift| has(group, shift));
        let roles = match split {
            Some((split, span)) => diagnostics.keep(deal(&groups, is_shifted, split, &span))?,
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
        let by_role: [Vec<_>; 4] = Role::ALL
            .map(|role| all.iter().copied().filter(|sample| roles[sample.group] == role).collect());
        let evaluated = |is_meant: &dyn Fn(usize) -> bool| {
            let samples = by_role[Role::Evaluation as usize].iter().copied();
            samples.filter(|sample| is_meant(sample.group)).collect_vec()
        };
        let unshifted = evaluated(&|group| !is_shifted(group));
        if let Some(shift) = shifts.first().filter(|_| unshifted.is_empty()) {
            let fault = Diagnostic::error("shifted", "every evaluation sample is shifted")
                .at(&shift.span, "leaves none that has a guarantee")
                .help("evaluate some samples like the calibration samples too, to compare with");
            return Err(diagnostics.report(fault));
        }
        let shifted = shifts.iter().map(|it| (it.name.clone(), evaluated(&|group| has(group, it))));
        let shifted = shifted.collect();
        let mut samples = Self { by_role, unshifted, shifted, groups, strata, ..Self::default() };
        if let Some(table) = table {
            let mut rows = vec![None; reference.map_or(listed.len(), |all| all.ids.len())];
            listed.iter().for_each(|sample| rows[sample.position] = sample.row);
            let needed = all.iter().filter(|sample| roles[sample.group] != Role::Fit);
            let needed = needed.map(|sample| sample.position).collect_vec();
            samples.inputs =
                diagnostics.keep(table_inputs::read(schema, table, &rows, &needed))?.into();
            samples.columns = table.by_position(&rows);
        }
        Ok(samples)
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

/// Two samples of one group must agree in role, strata and shifts.
fn check_alike(
    table: &SamplesTable,
    shifts: &[Shift],
    group: &str,
    first: &SampleRow,
    row: &SampleRow,
) -> Result<(), Diagnostic> {
    let role = |row: &SampleRow| row.role.map_or("", Role::name);
    let stratum = first.strata.iter().zip(&row.strata).find(|(a, b)| a != b);
    let shift = shifts.iter().find(|shift| shift.marks(first) != shift.marks(row));
    let quoted = |name: &str| format!("`{name}`");
    let (how, [one, other]) = match (stratum, shift) {
        _ if first.role != row.role => ("in two roles", [first, row].map(role).map(quoted)),
        (Some((a, b)), _) => ("in two strata", [quoted(a), quoted(b)]),
        (_, Some(shift)) => {
            let not = |row| if shift.marks(row) { "" } else { "not " };
            (
                "shifted only in part",
                [first, row].map(|row| not(row).to_owned() + &quoted(&shift.name)),
            )
        }
        (None, None) => return Ok(()),
    };
    Err(Diagnostic::error("split-group", format!("the group `{group}` is {how}"))
        .at(&table.line(row), format!("{other} here"))
        .at(&table.line(first), format!("{one} here"))
        .help("samples that are not independent must stay together, or the guarantee is void"))
}

/// Deals whole groups, starting from their names' order so that the table's order has no effect.
/// The shifted ones are not dealt, but all evaluated.
fn deal(
    groups: &[String],
    is_shifted: impl Fn(usize) -> bool,
    split: Split,
    span: &Span,
) -> Result<Vec<Role>, Diagnostic> {
    let (shifted, mut order): (Vec<_>, Vec<_>) = (0..groups.len()).partition(|&it| is_shifted(it));
    let wanted = [
        (Role::Validation, split.validation),
        (Role::Calibration, split.calibration),
        (Role::Evaluation, split.evaluation),
    ];
    let total: usize = wanted.iter().map(|&(_, n)| n as usize).sum();
    if total > order.len() {
        let kind = if shifted.is_empty() { "group" } else { "unshifted group" };
        let title = "this split needs more groups than there are";
        return Err(Diagnostic::error("split-too-large", title)
            .at(span, format!("deals {total}, of {}", count(order.len(), kind)))
            .help("a split counts independent groups, not samples"));
    }
    order.sort_by(|&a, &b| natord::compare(&groups[a], &groups[b]).then(groups[a].cmp(&groups[b])));
    Stream::new(split.seed, 0).shuffle(&mut order);
    let mut roles = vec![Role::Fit; groups.len()];
    shifted.into_iter().for_each(|group| roles[group] = Role::Evaluation);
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
