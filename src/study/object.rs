//! One `[[object]]`: its grid, its files and its samples.

use common::diagnostic::{Diagnostic, Diagnostics, Reported, offer};
use itertools::Itertools;
use lang::check::{Datasets, Namespace, Regrid, Setting};
use lang::contract::{Object, Windows};
use lang::syntax::parse_grid;

use super::data::{Data, Supply};
use super::file::{NotApplicable, ObjectEntry, SpannedText, StudyFile};
use super::sources::{read_source, unreadable};
use super::table::SamplesTable;
use super::{NamedSamples, Samples, Subject, sufficiency};
use crate::data::Catalogue;

pub(super) enum Opened {
    Subject(Box<Subject>),
    Idle(Box<Object>),
}

/// Checks an object without its data files.
pub(super) fn check(
    entry: &ObjectEntry,
    file: &StudyFile,
    namespace: &Namespace,
    diagnostics: &mut Diagnostics,
) -> Result<(Object, Option<NamedSamples>), Reported> {
    let object = contracts(entry, file, namespace, None, diagnostics)?;
    if !is_idle(&object) {
        let (reference, table) =
            (reference_pattern(entry, file, diagnostics), table(entry, file, &object, diagnostics));
        // Which samples share a group may be known to the reference alone.
        let grouped_by_table = entry.group.is_none() && object.schema.windows.is_none();
        if let Some(table) = reference.and(table)?.filter(|_| grouped_by_table) {
            let samples = samples(entry, file, &object, Some(&table), None, diagnostics)?;
            let ids = table.rows.into_iter().map(|row| row.id).collect();
            return Ok((object, Some((ids, samples))));
        } else if let Some(split) = &entry.split {
            sufficiency::check_split(
                &object,
                split.get_ref(),
                &file.span(&entry.name),
                diagnostics,
            );
        }
    }
    Ok((object, None))
}

pub(super) fn open(
    entry: &ObjectEntry,
    file: &StudyFile,
    namespace: &Namespace,
    data: Data,
    diagnostics: &mut Diagnostics,
) -> Result<Opened, Reported> {
    let mut object = contracts(entry, file, namespace, None, diagnostics)?;
    if is_idle(&object) {
        return Ok(Opened::Idle(Box::new(object)));
    }
    let (pattern, table) =
        (reference_pattern(entry, file, diagnostics), table(entry, file, &object, diagnostics));
    let (pattern, table) = (pattern?, table?);
    // A schema with a fault may lack fields or axes, and would make the files look wrong.
    diagnostics.gate()?;
    let supply = diagnostics.keep(Supply::new(entry, file, pattern, data))?;
    if !object.waits_for.is_empty() {
        let datasets = |path: &str| supply.dataset(path);
        object = contracts(entry, file, namespace, Some(&datasets), diagnostics)?;
        diagnostics.gate()?;
    }
    let reference = diagnostics.keep(supply.reference(&object))?;
    let inputs = diagnostics.keep(supply.inputs(&object, &reference))?;
    let samples = samples(entry, file, &object, table.as_ref(), Some(&reference), diagnostics)?;
    let grid = supply.grid.into_inner();
    Ok(Opened::Subject(Box::new(Subject {
        id: 0,
        object,
        reference,
        inputs,
        grid,
        samples,
        runs: vec![],
    })))
}

fn is_idle(object: &Object) -> bool {
    !object.contracts.is_empty() && object.applicable().next().is_none()
}

fn missing(entry: &ObjectEntry, file: &StudyFile, what: &str, help: &str) -> Diagnostic {
    let title = format!("the object `{}` has no {what}", entry.name.get_ref());
    Diagnostic::error("incomplete-object", title).at(&file.span(&entry.name), "").help(help)
}

fn reference_pattern<'a>(
    entry: &'a ObjectEntry,
    file: &StudyFile,
    diagnostics: &mut Diagnostics,
) -> Result<&'a SpannedText, Reported> {
    let pattern = entry.reference.as_ref();
    diagnostics.keep(
        pattern.ok_or_else(|| missing(entry, file, "reference", "add `reference = \"FILE.h5\"`")),
    )
}

fn contracts(
    entry: &ObjectEntry,
    file: &StudyFile,
    namespace: &Namespace,
    datasets: Option<Datasets>,
    diagnostics: &mut Diagnostics,
) -> Result<Object, Reported> {
    let restated = entry.axes.iter().map(|(name, grid)| {
        Ok((file.inside(name), diagnostics.keep(parse_grid(&file.inside(grid)))?))
    });
    let regrid = Regrid {
        restated: restated.collect_vec().into_iter().collect::<Result<_, Reported>>()?,
        strides: entry
            .stride
            .iter()
            .map(|(name, &stride)| (file.inside(name), stride as usize))
            .collect(),
        given: entry.given.as_ref().map(|given| (file.span(given), *given.get_ref() as usize)),
        windows: entry.windows.as_ref().map(|windows| Windows {
            first: windows.first as usize,
            every: windows.every.get() as usize,
            count: windows.count.map(|count| count.get() as usize),
        }),
    };
    let reason = |claim: &str| match entry.not_applicable.as_ref()?.get_ref() {
        NotApplicable::All(reason) => Some(reason.clone()),
        NotApplicable::Claims(reasons) => reasons.get(claim).cloned(),
    };
    let mut object = namespace.check_object(
        &file.inside(&entry.name),
        &Setting { regrid, datasets },
        diagnostics,
    )?;
    for contract in &mut object.contracts {
        contract.not_applicable = reason(&contract.claim).or(contract.not_applicable.take());
    }
    if diagnostics.gate().is_err() {
        return Ok(object);
    }
    if object.contracts.is_empty() {
        let help = format!(
            "write a claim with `object {}`, and list its file under `contracts`",
            object.name
        );
        return Err(diagnostics.report(missing(entry, file, "claim", &help)));
    }
    let claims = || object.contracts.iter().map(|contract| &contract.claim);
    if let Some(written) = &entry.not_applicable
        && let NotApplicable::Claims(reasons) = written.get_ref()
    {
        for unknown in reasons.keys().filter(|name| !claims().contains(name)) {
            let fault = Diagnostic::error(
                "unknown-claim",
                format!("`{}` has no claim `{unknown}`", object.name),
            );
            diagnostics.push(fault.at(&file.span(written), "").help(offer(
                unknown,
                claims(),
                "claims",
            )));
        }
    }
    Ok(object)
}

fn table(
    entry: &ObjectEntry,
    file: &StudyFile,
    object: &Object,
    diagnostics: &mut Diagnostics,
) -> Result<Option<SamplesTable>, Reported> {
    let strata = object
        .applicable()
        .filter_map(|contract| contract.stratum.as_ref())
        .unique_by(|(column, _)| column)
        .collect_vec();
    let table = match (&entry.samples, strata.first()) {
        (Some(written), _) => {
            let path = file.path(written);
            let found = path.metadata().map_err(|cause| unreadable(&path, &cause));
            let source = found.and_then(|_| read_source(&path));
            let source = source.map_err(|fault| {
                diagnostics.report_once(fault.at(&file.span(written), "named here"))
            })?;
            Some(SamplesTable::read(source, &strata, diagnostics)?)
        }
        (None, Some((column, span))) => {
            let fault = missing(
                entry,
                file,
                "samples table",
                &format!("add `samples = \"FILE.csv\"`, with a column `{column}`"),
            );
            return Err(diagnostics.report(fault.at(span, "needs one")));
        }
        (None, None) => None,
    };
    let fault = match (table.as_ref().is_some_and(|table| table.has_roles), &entry.split) {
        (false, None) => missing(
            entry,
            file,
            "roles",
            "give it a `samples` table with a `role` column, \
             or `split = { calibration = 39, evaluation = 30 }`",
        ),
        (true, Some(split)) => Diagnostic::error(
            "two-splits",
            format!("the roles of `{}` are given twice", object.name),
        )
        .at(&file.span(split), "the samples table has a `role` column too")
        .help("remove one of them"),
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
    let split = entry.split.as_ref().map(|split| (*split.get_ref(), file.span(split)));
    let samples = Samples::assign(table, reference, split, diagnostics)?;
    if let (Some(table), Some(reference)) = (table, reference.filter(|own| own.has_other_ids())) {
        let title = format!("the ids in {} are taken as row numbers", table.source.name);
        let note = format!(
            "{} has a dataset `sample` that lists other ids.",
            reference.path_of(0).display()
        );
        let help = "if the table means those, save the reference in their order; \
                    if not, rename that dataset";
        diagnostics.push(Diagnostic::warning("row-numbers", title).note(note).help(help));
    }
    let origin =
        table.filter(|table| table.has_roles).map_or("The split", |table| &table.source.name);
    sufficiency::check(object, &samples, origin, &file.span(&entry.name), diagnostics);
    Ok(samples)
}
