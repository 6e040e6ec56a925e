//! One `[[object]]`: its grid, its files and its samples.

use common::diagnostic::{Diagnostic, Diagnostics, Reported, Span, offer};
use itertools::Itertools;
use lang::check::{Datasets, GridRequest, Regrid, Setting};
use lang::contract::{Contract, Criterion, DatePart, Field, Object, TermKind, Windows};
use lang::syntax::parse_grid;

use super::data::{DataSource, GridDatasets, ObjectData};
use super::file::{NotApplicable, ObjectEntry, Share, SpannedText, StudyFile};
use super::method::Run;
use super::role::Role;
use super::samples::Samples;
use super::sources::read_table;
use super::table::SamplesTable;
use super::{assignment, sufficiency};
use crate::data::{Catalogue, Ids};
use crate::evidence::{Sample, check_weights};

/// An object, with its samples and the runs of each method on it.
pub(crate) struct Subject {
    /// Its place among the study's subjects.
    pub id: usize,
    pub object: Object,
    pub reference: Catalogue,
    /// The files with what the models were given, unless that is in the reference.
    pub inputs: Option<Catalogue>,
    pub grid: GridDatasets,
    pub samples: Samples,
    pub runs: Vec<Run>,
}

impl Subject {
    /// Why no artifact can be made up for it, as the controls and the interventions do.
    pub fn why_not_synthesised(&self) -> Option<String> {
        (!self.object.has_fixed_cells()).then(|| {
            format!(
                "Artifacts are made up on one fixed grid, but `{}` has items, cells that \
                 its inputs choose or weigh, or a claim on groups.",
                self.object.name
            )
        })
    }
}

/// Samples with their ids.
pub(super) type NamedSamples = (Ids, Samples);

pub(super) enum Opened {
    Subject(Box<Subject>),
    Idle(Box<Object>),
}

/// Checks an object without its data files.
pub(super) fn check(
    entry: &ObjectEntry,
    file: &StudyFile,
    diagnostics: &mut Diagnostics,
) -> Result<(Object, Option<NamedSamples>), Reported> {
    let object = contracts(entry, file, None, diagnostics)?;
    if is_not_applicable(&object) {
        return Ok((object, None));
    }
    let pattern = diagnostics.keep(reference(entry, file));
    let table = pattern.and(table(entry, file, &object, diagnostics))?;
    // Which samples there are, and which share a group, may be known to the reference alone.
    let is_dated = object.schema.is_dated();
    let grouped_by_table = entry.group.is_none()
        && entry.rows.is_none()
        && object.schema.windows.is_none()
        && !is_dated;
    if let Some(table) = table.filter(|_| grouped_by_table) {
        let samples = samples(entry, file, &object, Some(&table), None, diagnostics)?;
        let ids = table.rows.into_iter().map(|row| row.id).collect();
        return Ok((object, Some((ids, samples))));
    }
    if let Some(split) = entry.split.as_ref().filter(|_| !is_dated) {
        let at = file.span(&entry.name);
        diagnostics.absorb(sufficiency::split_faults(&object, split.get_ref(), &at));
    }
    Ok((object, None))
}

pub(super) fn open(
    entry: &ObjectEntry,
    file: &StudyFile,
    data: DataSource,
    diagnostics: &mut Diagnostics,
) -> Result<Opened, Reported> {
    let mut object = contracts(entry, file, None, diagnostics)?;
    if is_not_applicable(&object) {
        return Ok(Opened::Idle(Box::new(object)));
    }
    let pattern = diagnostics.keep(reference(entry, file));
    let (table, pattern) = (table(entry, file, &object, diagnostics)?, pattern?);
    // A schema with a fault may lack fields or axes, and would make the files look wrong.
    diagnostics.gate()?;
    let data = diagnostics.keep(ObjectData::new(entry, file, pattern, data))?;
    if !object.waits_for.is_empty() {
        let datasets = |request: GridRequest| data.dataset(request);
        object = contracts(entry, file, Some(&datasets), diagnostics)?;
        diagnostics.gate()?;
    }
    let reference = diagnostics.keep(data.reference(&object, table.as_ref()))?;
    let inputs = diagnostics.keep(data.inputs(&object, &reference, table.as_ref()))?;
    let samples = samples(entry, file, &object, table.as_ref(), Some(&reference), diagnostics)?;
    diagnostics.push_all(data.warnings.into_inner());
    let grid = data.grid.into_inner();
    let subject = Subject { id: 0, object, reference, inputs, grid, samples, runs: vec![] };
    Ok(Opened::Subject(Box::new(subject)))
}

fn is_not_applicable(object: &Object) -> bool {
    !object.contracts.is_empty() && object.applicable().next().is_none()
}

fn missing(entry: &ObjectEntry, file: &StudyFile, what: &str, help: &str) -> Diagnostic {
    let title = format!("the object `{}` has no {what}", entry.name.get_ref());
    Diagnostic::error("incomplete-object", title).at(&file.span(&entry.name), "").help(help)
}

fn reference<'a>(entry: &'a ObjectEntry, file: &StudyFile) -> Result<&'a SpannedText, Diagnostic> {
    let absent = || missing(entry, file, "reference", "add `reference = \"FILE.h5\"`");
    entry.reference.as_ref().ok_or_else(absent)
}

pub(super) fn regrid(
    entry: &ObjectEntry,
    file: &StudyFile,
    diagnostics: &mut Diagnostics,
) -> Result<Regrid, Reported> {
    let restated = entry.axes.iter().map(|(name, grid)| {
        Ok((file.inside(name), diagnostics.keep(parse_grid(&file.inside(grid)))?))
    });
    let strides = entry.stride.iter().map(|(name, &stride)| (file.inside(name), stride as usize));
    Ok(Regrid {
        restated: restated.collect_vec().into_iter().collect::<Result<_, Reported>>()?,
        strides: strides.collect(),
        is_plain: entry.plain,
        units: entry
            .units
            .iter()
            .map(|(key, unit)| (file.inside(key), unit.get_ref().trim().to_owned()))
            .collect(),
        given: entry.given.as_ref().map(|given| (file.span(given), *given.get_ref() as usize)),
        windows: entry.windows.as_ref().map(|windows| Windows {
            first: windows.first as usize,
            every: windows.every.get() as usize,
            count: windows.count.map(|count| count.get() as usize),
        }),
    })
}

fn contracts(
    entry: &ObjectEntry,
    file: &StudyFile,
    datasets: Option<Datasets>,
    diagnostics: &mut Diagnostics,
) -> Result<Object, Reported> {
    let regrid = regrid(entry, file, diagnostics)?;
    let reason = |contract: &Contract| match entry.not_applicable.as_ref()?.get_ref() {
        NotApplicable::All(reason) => Some(reason.clone()),
        NotApplicable::Claims(reasons) => {
            reasons.iter().find(|(name, _)| contract.is_named(name)).map(|(_, it)| it.clone())
        }
    };
    let (name, setting) = (file.inside(&entry.name), Setting { regrid, datasets });
    let mut object = file.namespace.check_object(&name, &setting, diagnostics)?;
    for contract in &mut object.contracts {
        contract.not_applicable = reason(contract).or(contract.not_applicable.take());
    }
    if diagnostics.gate().is_err() {
        return Ok(object);
    }
    if object.contracts.is_empty() {
        let name = &object.name;
        let help =
            format!("write a claim with `object {name}`, and list its file under `contracts`");
        return Err(diagnostics.report(missing(entry, file, "claim", &help)));
    }
    let claims = || object.contracts.iter().map(|contract| &contract.claim);
    if let Some(written) = &entry.not_applicable
        && let NotApplicable::Claims(reasons) = written.get_ref()
    {
        for unknown in
            reasons.keys().filter(|name| !object.contracts.iter().any(|it| it.is_named(name)))
        {
            let title = format!("`{}` has no claim `{unknown}`", object.name);
            let fault = Diagnostic::error("unknown-claim", title).at(&file.span(written), "");
            diagnostics.push(fault.help(offer(unknown, claims(), "claims")));
        }
    }
    Ok(object)
}

/// Refuses keys that do not go with the object's schema.
fn check_keys(entry: &ObjectEntry, file: &StudyFile, object: &Object) -> Result<(), Diagnostic> {
    let refuse = |at: Span, title: &str, help: &str| {
        Err(Diagnostic::error("object-key", title).at(&at, "").help(help))
    };
    let (is_dated, needs_date) =
        (object.schema.is_dated(), "for start dates, write `date` in the layout of each truth");
    for (role, share) in entry.split.iter().flat_map(|split| split.get_ref().shares()) {
        match (share.get_ref(), is_dated) {
            (Share::Groups(_), true) => {
                let help = "dealt at random, overlapping forecasts would share their truths; give it a period, as in `[\"2009\", \"2014\"]`";
                return refuse(file.span(share), "start dates are split by periods", help);
            }
            (Share::Period(_), false) => {
                return refuse(
                    file.span(share),
                    "these samples have no dates to split by",
                    needs_date,
                );
            }
            (Share::Groups(_), false) if role == Role::Fit => {
                return refuse(
                    file.span(share),
                    "`fit` gets the groups that are left",
                    "remove it",
                );
            }
            _ => {}
        }
    }
    if let Some(starts) = entry.starts.as_ref().filter(|_| !is_dated) {
        return refuse(file.span(starts), "these samples are no start dates", needs_date);
    }
    if let Some(rows) = entry.rows.as_ref().filter(|_| is_dated) {
        return refuse(
            file.span(rows),
            "start dates have no rows",
            "choose them by period, in `split`",
        );
    }
    if is_dated && (entry.group.is_some() || entry.ids.is_some()) {
        return refuse(
            file.span(&entry.name),
            "start dates take no `group` or `ids`",
            "remove it; `block` sets how starts depend on each other",
        );
    }
    if let Some(absent) = object.files.iter().find(|name| !entry.files.contains_key(name.as_str()))
    {
        let help = format!(
            "its schema reads something `in {absent}`, so add `files = {{ {absent} = \"PATH\" }}`"
        );
        return Err(missing(entry, file, &format!("file `{absent}`"), &help));
    }
    match entry.files.keys().find(|name| !object.files.contains(name.get_ref())) {
        Some(name) => refuse(
            file.span(name),
            "nothing is read from this file",
            &format!("write `in {name}` after the `stored` of what lies there"),
        ),
        None => Ok(()),
    }
}

fn table(
    entry: &ObjectEntry,
    file: &StudyFile,
    object: &Object,
    diagnostics: &mut Diagnostics,
) -> Result<Option<SamplesTable>, Reported> {
    diagnostics.keep(check_keys(entry, file, object))?;
    let (is_dated, strata) =
        (object.schema.is_dated(), object.applicable().flat_map(|it| &it.strata_by));
    let is_of_date =
        |column: &str| is_dated && DatePart::named(column, DatePart::OF_STRATA).is_some();
    let strata = strata.unique_by(|(column, _)| column).collect_vec();
    let no_table = |column: &str| {
        let help = format!("add `samples = \"FILE.csv\"`, with a column `{column}`");
        missing(entry, file, "samples table", &help)
    };
    let table = match (&entry.samples, strata.iter().find(|(column, _)| !is_of_date(column))) {
        (Some(written), _) => {
            let source = read_table(&file.path(written));
            let source =
                source.map_err(|fault| diagnostics.report_once(file.named_at(written, fault)))?;
            Some(SamplesTable::read(source, &strata, is_dated, diagnostics)?)
        }
        (None, Some((column, span))) => {
            return Err(diagnostics.report(no_table(column).at(span, "needs one")));
        }
        (None, None) => {
            let inputs = object.schema.fields.iter().filter_map(Field::column);
            let members = object.members().into_iter().map(|member| member.column.as_str());
            let mut columns =
                inputs.chain(members).chain(entry.shifted.keys().map(|it| it.get_ref().as_str()));
            if let Some(column) = columns.next() {
                return Err(diagnostics.report(no_table(column)));
            }
            None
        }
    };
    let fault = match (table.as_ref().is_some_and(|table| table.has_roles), &entry.split) {
        (false, None) if is_dated => {
            let help = "give it `split = { calibration = [\"2009\", \"2014\"], evaluation = [\"2015\", \"2020\"] }`";
            missing(entry, file, "roles", help)
        }
        (false, None) => {
            let help = "give it a `samples` table with a `role` column, \
                        or `split = { calibration = 39, evaluation = 30 }`";
            missing(entry, file, "roles", help)
        }
        (true, Some(split)) => {
            let title = format!("the roles of `{}` are given twice", object.name);
            Diagnostic::error("two-splits", title)
                .at(&file.span(split), "the samples table has a `role` column too")
                .help("remove one of them")
        }
        _ => return Ok(table),
    };
    Err(diagnostics.report(fault))
}

fn samples(
    entry: &ObjectEntry,
    file: &StudyFile,
    object: &Object,
    table: Option<&SamplesTable>,
    reference: Option<&Catalogue>,
    diagnostics: &mut Diagnostics,
) -> Result<Samples, Reported> {
    let samples = assignment::assign(entry, file, object, table, reference, diagnostics)?;
    if let (Some(table), Some(reference)) =
        (table, reference.filter(|files| files.has_other_ids() && entry.ids.is_none()))
    {
        let title = format!("the ids in {} are taken as row numbers", table.source.name);
        let path = reference.path_of(0).display();
        let note = format!("{path} has a dataset `sample` that lists other ids.");
        let help =
            "say which the table means, with `ids = \"listed\"` or `ids = \"rows\"` in the object";
        diagnostics
            .push(Diagnostic::warning("row-numbers", title).note(note).help(help).spoiling(true));
    }
    let id = |sample: &Sample| match (reference, table) {
        (Some(reference), _) => reference.ids[sample.position].clone(),
        (None, table) => table.map(|it| it.rows[sample.position].id.clone()).unwrap_or_default(),
    };
    // Weights that the table alone decides are checked now, before the lock binds it.
    for Criterion { standard, .. } in object.criteria() {
        let Some(weight) = standard.reweight() else { continue };
        let weights = samples.weighed().map_while(|sample| {
            let known = |kind: &TermKind| match kind {
                TermKind::Input(field) => Some(samples.inputs.get(field)?[sample.position]),
                _ => None,
            };
            Some((sample, weight.term.constant(&known)?.value()))
        });
        diagnostics.keep(check_weights(standard, weights, id))?;
    }
    let origin =
        table.filter(|table| table.has_roles).map_or("The split", |table| &table.source.name);
    diagnostics.absorb(sufficiency::faults(object, &samples, origin, &file.span(&entry.name)));
    Ok(samples)
}
