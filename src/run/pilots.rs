//! Resolves pilots. Only the references of the validation role are measured here.

use std::sync::Arc;

use itertools::Itertools;

use super::truth::Truth;
use super::{Workshop, sheets};
use crate::check::resolve_sets;
use crate::contract::{Contract, Object, Pilot, quantile};
use crate::diagnostic::{Diagnostic, Diagnostics, Reported, count};
use crate::plan::Plan;
use crate::study::{Role, Subject};

/// A pilot, by its contract and its place there.
#[derive(Clone, Copy)]
struct Place {
    contract: usize,
    pilot: usize,
}

pub(super) fn resolve(
    subject: &mut Subject,
    workshop: &Workshop,
    diagnostics: &mut Diagnostics,
) -> Result<(), Reported> {
    // A pilot of a coordinate that holds a pilot takes a second round.
    loop {
        let ready = ready_pilots(&subject.object);
        if ready.is_empty() {
            break;
        }
        let values = quantiles(subject, &ready, workshop, diagnostics)?;
        for (place, value) in ready.into_iter().zip(values) {
            subject.object.contracts[place.contract].pilots[place.pilot].value = Some(value);
        }
    }
    let object = &mut subject.object;
    for contract in &mut object.contracts {
        if contract.sets.is_none() && contract.not_applicable.is_none() {
            let Contract { written, coordinate, pilots, .. } = &*contract;
            let sets = resolve_sets(&object.name, written, coordinate, pilots, diagnostics);
            contract.sets = sets.unwrap_or_default();
        }
    }
    Ok(())
}

/// The pilots that have no value yet, and wait for no other.
fn ready_pilots(object: &Object) -> Vec<Place> {
    let mut ready = vec![];
    for (index, contract) in object.contracts.iter().enumerate() {
        if contract.not_applicable.is_some() {
            continue;
        }
        let is_ready =
            |pilot: &Pilot| pilot.value.is_none() && pilot.of.term.is_ready(&contract.pilots);
        for pilot in contract.pilots.iter().positions(is_ready) {
            ready.push(Place { contract: index, pilot });
        }
    }
    ready
}

fn quantiles(
    subject: &Subject,
    places: &[Place],
    workshop: &Workshop,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<f64>, Reported> {
    let object = &subject.object;
    let pilot_at = |place: &Place| {
        let contract = &object.contracts[place.contract];
        (contract, &contract.pilots[place.pilot])
    };
    let pilots = places.iter().map(pilot_at).collect_vec();
    // Pilots of one coordinate share a column, so asking for another quantile measures nothing.
    let coordinates = pilots
        .iter()
        .map(|&(contract, pilot)| (contract, &pilot.of.term))
        .unique_by(|(_, term)| Arc::as_ptr(term))
        .collect_vec();
    let plan = Plan::of_coordinates(&object.schema, coordinates.iter().copied());
    let (truth, samples) = (Truth::of(subject), subject.samples.positions(Role::Validation));
    let wanted = [(Role::Validation, samples.clone())];
    let table = diagnostics.keep(sheets::tables(&plan, &truth, &[], &wanted, workshop))?.reference;

    let mut quantiles = vec![];
    for (_, pilot) in pilots {
        let column = coordinates.iter().position(|(_, term)| Arc::ptr_eq(term, &pilot.of.term));
        let truths = table.column(column.expect("each pilot's coordinate is in the plan"));
        diagnostics.keep(truth.check_finite(&pilot.of, truths, &samples))?;
        let values = samples.iter().map(|&sample| truths.truth(sample)).collect_vec();
        if values.iter().all_equal() {
            diagnostics.push(constant_pilot(object, pilot, &values));
        }
        quantiles.push(quantile(values.into_iter().map(|value| (value, 1.0)), pilot.level));
    }
    Ok(quantiles)
}

fn constant_pilot(object: &Object, pilot: &Pilot, values: &[f64]) -> Diagnostic {
    let title = format!("this has one value in all the validation references of `{}`", object.name);
    let label =
        format!("is {} in {}", pilot.of.unit.show(values[0]), count(values.len(), "sample"));
    let help = "use more validation samples, or a coordinate that varies, \
                or declare the contract not applicable";
    Diagnostic::warning("constant-pilot", title)
        .at(&pilot.of.span, label)
        .note("Every quantile of it is the same, so a pilot cannot tell typical from unusual.")
        .help(help)
}
