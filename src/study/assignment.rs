//! Gives each sample its role, group, strata and shifts.

use std::collections::HashMap;

use common::Sparse;
use common::diagnostic::{Diagnostic, Diagnostics, Reported, Span, count};
use common::random::Stream;
use itertools::Itertools;
use lang::contract::Object;

use super::blocks::Blocking;
use super::file::{ObjectEntry, Split, StudyFile};
use super::role::Role;
use super::samples::Samples;
use super::shifted::{self, Shift};
use super::starts::Periods;
use super::table::{SampleRow, SamplesTable};
use super::{group_names, members, strata, stratum_names, table_inputs};
use crate::data::{Catalogue, Starts};
use crate::evidence::{Sample, Strata};

/// A sample before it has its role.
struct Unassigned<'a> {
    position: usize,
    group: &'a str,
    row: Option<&'a SampleRow>,
}

/// Without the `reference`, a sample's position is its row in the table.
pub(super) fn assign(
    entry: &ObjectEntry,
    file: &StudyFile,
    object: &Object,
    table: Option<&SamplesTable>,
    reference: Option<&Catalogue>,
    diagnostics: &mut Diagnostics,
) -> Result<Samples, Reported> {
    let shifts = table.map_or(Ok(vec![]), |table| shifted::find(&entry.shifted, file, table));
    let shifts = diagnostics.keep(shifts)?;
    let mut listed = match (table, reference) {
        (Some(table), Some(reference)) => diagnostics.keep(find_rows(table, reference))?,
        (Some(table), None) => table.rows.iter().enumerate().map(in_table).collect(),
        (None, Some(all)) => all.in_use().map(|at| in_reference(all, at)).collect(),
        (None, None) => vec![],
    };
    listed.retain(|sample| reference.is_none_or(|all| all.in_use().contains(&sample.position)));
    let starts = reference.and_then(|reference| reference.starts.as_deref());
    let periods = starts.map_or(Ok(None), |starts| Periods::of(entry, file, &starts.clock));
    let periods = diagnostics.keep(periods)?.zip(starts);
    let role = |sample: &Unassigned| match &periods {
        Some((periods, starts)) => periods.role_of(starts.times[sample.position], &starts.clock),
        None => sample.row?.role,
    };
    listed.retain(|sample| periods.is_none() || role(sample).is_some());

    let mut numbers: HashMap<&str, usize> = HashMap::with_capacity(listed.len());
    let (mut firsts, mut all) = (Vec::<&Unassigned>::new(), Vec::with_capacity(listed.len()));
    for sample in &listed {
        let group = *numbers.entry(sample.group).or_insert(firsts.len());
        if group == firsts.len() {
            firsts.push(sample);
        } else if let (Some(table), Some(first), Some(row)) = (table, firsts[group].row, sample.row)
        {
            let rows = [(first, role(firsts[group])), (row, role(sample))];
            diagnostics.keep(check_alike(table, &shifts, sample.group, rows))?;
        }
        all.push(Sample { position: sample.position, group });
    }
    let groups = firsts.iter().map(|first| first.group.to_owned()).collect_vec();
    let has = |group: usize, shift: &Shift| firsts[group].row.is_some_and(|row| shift.marks(row));
    let is_shifted = |group: usize| shifts.iter().any(|shift| has(group, shift));
    let roles = match entry.split.as_ref().filter(|_| periods.is_none()) {
        Some(split) => {
            diagnostics.keep(deal(&groups, is_shifted, split.get_ref(), &file.span(split)))?
        }
        None => firsts.iter().map(|first| role(first).unwrap_or(Role::Fit)).collect(),
    };
    let places = firsts.iter().map(|first| (first.position, first.row)).collect_vec();
    if let Some(table) = table {
        let rows = firsts.iter().filter_map(|first| first.row).collect_vec();
        let with_roles = rows.iter().copied().zip(roles.iter().copied());
        diagnostics.keep(shifted::check_calibration(&shifts, table, with_roles.clone()))?;
        diagnostics.keep(group_names::check(table, with_roles))?;
        if let Some(starts) = starts.filter(|_| periods.is_none()) {
            diagnostics.keep(check_apart(table, &listed, starts))?;
        }
        for index in 0..table.strata.len() {
            diagnostics.push_all(stratum_names::check(table, index, &rows));
        }
    }
    let mut strata = HashMap::from([(None, Strata::single(groups.len()))]);
    for contract in
        object.applicable().filter(|it| it.stratum().is_some()).unique_by(|it| it.stratum())
    {
        let division = strata::divide(&contract.strata_by, table, starts, &places, &roles);
        strata.insert(contract.stratum(), diagnostics.keep(division)?);
    }
    let blocking = diagnostics.keep(Blocking::of(entry, file, table, starts, &places))?;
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
    // A period may leave an entry no start.
    let shifted = shifted.filter(|(_, samples)| !samples.is_empty()).collect();
    let mut samples =
        Samples { by_role, unshifted, shifted, groups, strata, blocking, ..Samples::default() };
    if let Some(table) = table {
        let rows = listed.iter().map(|it| (it.position, it.row.map(|row| row.index as u32)));
        samples.rows = Sparse::with(None, rows);
        let needed = all.iter().filter(|sample| roles[sample.group] != Role::Fit);
        let needed = needed.map(|sample| sample.position).collect_vec();
        samples.inputs = diagnostics
            .keep(table_inputs::read(&object.schema, table, &samples.rows, &needed))?
            .into();
        samples.columns = table.other_columns();
        diagnostics.keep(members::check(object, table, &samples))?;
    }
    Ok(samples)
}

fn in_table((position, row): (usize, &SampleRow)) -> Unassigned<'_> {
    Unassigned { position, group: row.group.as_ref().unwrap_or(&row.id), row: Some(row) }
}

/// A sample for which the reference has no group is a group by itself.
fn in_reference(reference: &Catalogue, position: usize) -> Unassigned<'_> {
    let group = reference.groups.get(position).unwrap_or_else(|| &reference.ids[position]);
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
        // A start that is not among the reference's was not chosen, or has been warned of.
        if positions.is_empty() && reference.starts.is_none() {
            let (ids, path) = (&reference.ids, reference.path_of(0).display());
            let (all, span) = (count(ids.len(), "sample"), ids.span());
            let title = format!("the reference has no sample {}", row.id);
            let help =
                "an id is a row's number, counted from 0, or the name of a sample's HDF5 group";
            return Err(Diagnostic::error("unknown-sample", title)
                .at(&table.line(row), "listed here")
                .note(format!("It has {all}, with ids {span}; the first is in {path}."))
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
    let title = match reference.starts {
        Some(_) => "one start is listed in two spellings",
        None => "a window is listed both alone and with its trajectory",
    };
    Err(table.listed_twice(title, first, again))
}

/// No truth may serve two roles. The samples are in the order of time.
fn check_apart(
    table: &SamplesTable,
    listed: &[Unassigned],
    starts: &Starts,
) -> Result<(), Diagnostic> {
    let extent = |sample: &Unassigned| starts.clock.extent(starts.times[sample.position]);
    let overlapping = listed.array_windows().filter(|[a, b]| extent(b).start < extent(a).end);
    match overlapping.filter_map(|[a, b]| a.row.zip(b.row)).find(|(a, b)| a.role != b.role) {
        None => Ok(()),
        Some((first, next)) => Err(Diagnostic::error(
            "period",
            "forecasts of two roles overlap in time",
        )
        .at(&table.line(next), "this starts before the other's last frame is over")
        .at(&table.line(first), "this has another role")
        .help("leave out the starts between two roles, or give the roles by period in `split`")),
    }
}

/// Two samples of one group must agree in role, strata and shifts.
fn check_alike(
    table: &SamplesTable,
    shifts: &[Shift],
    group: &str,
    [(first, first_role), (row, role)]: [(&SampleRow, Option<Role>); 2],
) -> Result<(), Diagnostic> {
    let stratum = first.strata.iter().zip(&row.strata).find(|(a, b)| a != b);
    let shift = shifts.iter().find(|shift| shift.marks(first) != shift.marks(row));
    let quoted = |name: &str| format!("`{name}`");
    let (how, [one, other]) = match (stratum, shift) {
        _ if first_role != role => {
            ("in two roles", [first_role, role].map(|it| quoted(it.map_or("", Role::name))))
        }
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
    split: &Split,
    span: &Span,
) -> Result<Vec<Role>, Diagnostic> {
    let (shifted, mut order): (Vec<_>, Vec<_>) = (0..groups.len()).partition(|&it| is_shifted(it));
    let wanted =
        [Role::Validation, Role::Calibration, Role::Evaluation].map(|it| (it, split.groups(it)));
    let total: usize = wanted.iter().map(|&(_, n)| n).sum();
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
    let dealt = wanted.into_iter().flat_map(|(role, n)| std::iter::repeat_n(role, n));
    order.into_iter().zip(dealt).for_each(|(group, role)| roles[group] = role);
    Ok(roles)
}
