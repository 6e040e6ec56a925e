//! Resolves pilots. Only the references of the validation role are measured here.

use std::sync::Arc;

use common::diagnostic::{Diagnostic, Diagnostics, Reported, count};
use engine::is_same_measurement;
use itertools::Itertools;
use lang::check::resolve_sets;
use lang::contract::{Contract, Object, Pilot, quantile};
use lang::plan::Plan;

use super::truth::Truth;
use super::{Workshop, sheets};
use crate::protocol::Protocol;
use crate::study::{Role, Study, Subject};

/// A pilot, by its contract and its place there.
#[derive(Clone, Copy)]
struct Place {
    contract: usize,
    pilot: usize,
}

/// Where a pilot comes out as it was `frozen` but for rounding, it takes the frozen value.
pub(super) fn resolve_all(
    study: &mut Study,
    frozen: Option<&Protocol>,
    workshop: &Workshop,
    diagnostics: &mut Diagnostics,
) -> Result<(), Reported> {
    for subject in &mut study.subjects {
        // A fault is among the diagnostics by now, and the other objects may have more.
        let _ = resolve(subject, frozen, workshop, diagnostics);
    }
    diagnostics.gate()
}

fn resolve(
    subject: &mut Subject,
    frozen: Option<&Protocol>,
    workshop: &Workshop,
    diagnostics: &mut Diagnostics,
) -> Result<(), Reported> {
    // A pilot of a coordinate that holds a pilot takes a second round.
    loop {
        let ready = ready_pilots(&subject.object);
        if ready.is_empty() {
            break;
        }
        let quantiles = quantiles(subject, &ready, workshop, diagnostics)?;
        for (place, Quantile { value, scale }) in ready.into_iter().zip(quantiles) {
            let object = &mut subject.object;
            let frozen = frozen
                .and_then(|own| own.pilots(object, &object.contracts[place.contract])[place.pilot])
                .filter(|&frozen| is_same_measurement(frozen, value, scale));
            object.contracts[place.contract].pilots[place.pilot].value = frozen.or(Some(value));
        }
    }
    settle_sets(&mut subject.object, diagnostics);
    Ok(())
}

/// Takes the values from a protocol and reads nothing. A pilot that it lacks stays unresolved.
pub(super) fn adopt(object: &mut Object, protocol: &Protocol, diagnostics: &mut Diagnostics) {
    for index in 0..object.contracts.len() {
        let values = protocol.pilots(object, &object.contracts[index]);
        for (pilot, value) in object.contracts[index].pilots.iter_mut().zip(values) {
            pilot.value = value;
        }
    }
    settle_sets(object, diagnostics);
}

fn settle_sets(object: &mut Object, diagnostics: &mut Diagnostics) {
    for contract in &mut object.contracts {
        if contract.sets.is_none() && contract.not_applicable.is_none() {
            let Contract { written, coordinate, pilots, .. } = &*contract;
            let sets = resolve_sets(&object.name, written, coordinate, pilots, diagnostics);
            contract.sets = sets.unwrap_or_default();
        }
    }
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

struct Quantile {
    value: f64,
    /// The largest magnitude among the values that it was taken from.
    scale: f64,
}

fn quantiles(
    subject: &Subject,
    places: &[Place],
    workshop: &Workshop,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Quantile>, Reported> {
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
        quantiles.push(Quantile {
            value: quantile(values.iter().map(|&value| (value, 1.0)), pilot.level),
            scale: values.into_iter().map(f64::abs).fold(0.0, f64::max),
        });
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
