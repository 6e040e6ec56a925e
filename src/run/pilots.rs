//! Resolves pilots. Only the references of the validation role are measured here.

use std::sync::Arc;

use itertools::Itertools;

use super::truth::Truth;
use super::{Workshop, sheets};
use crate::check::resolve_sets;
use crate::contract::quantile;
use crate::diagnostic::{Diagnostic, Diagnostics, Reported, count};

use crate::plan::Plan;
use crate::study::{Role, Subject};

/// A pilot, by its contract and its place there.
type Place = (usize, usize);

pub(super) fn resolve(
    subject: &mut Subject,
    workshop: &Workshop,
    diagnostics: &mut Diagnostics,
) -> Result<(), Reported> {
    // A pilot of a coordinate that holds a pilot takes a second round.
    loop {
        let contracts = subject
            .object
            .contracts
            .iter()
            .enumerate()
            .filter(|(_, contract)| contract.not_applicable.is_none());
        let ready = contracts.flat_map(|(index, contract)| {
            let ready = contract.pilots.iter().positions(|pilot| {
                pilot.value.is_none() && pilot.of.term.is_ready(&contract.pilots)
            });
            ready.map(move |pilot| (index, pilot))
        });
        let ready = ready.collect_vec();
        if ready.is_empty() {
            break;
        }
        for (&(contract, pilot), value) in
            ready.iter().zip(quantiles(subject, &ready, workshop, diagnostics)?)
        {
            subject.object.contracts[contract].pilots[pilot].value = Some(value);
        }
    }
    let object = &mut subject.object;
    for contract in object
        .contracts
        .iter_mut()
        .filter(|contract| contract.sets.is_none() && contract.not_applicable.is_none())
    {
        contract.sets = resolve_sets(
            &object.name,
            &contract.written,
            &contract.coordinate,
            &contract.pilots,
            diagnostics,
        )
        .unwrap_or_default();
    }
    Ok(())
}

fn quantiles(
    subject: &Subject,
    places: &[Place],
    workshop: &Workshop,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<f64>, Reported> {
    let object = &subject.object;
    let pilots = places
        .iter()
        .map(|&(contract, pilot)| {
            (&object.contracts[contract], &object.contracts[contract].pilots[pilot])
        })
        .collect_vec();
    // Pilots of one coordinate share a column, so asking for another quantile measures nothing.
    let coordinates = pilots
        .iter()
        .map(|&(contract, pilot)| (contract, &pilot.of.term))
        .unique_by(|(_, term)| Arc::as_ptr(term))
        .collect_vec();
    let plan = Plan::of_coordinates(&object.schema, coordinates.iter().copied());
    let (truth, samples) = (Truth::of(subject), subject.samples.positions(Role::Validation));
    let table = diagnostics
        .keep(sheets::tables(&plan, &truth, &[], &[(Role::Validation, samples.clone())], workshop))?
        .reference;

    let mut quantiles = vec![];
    for (_, pilot) in pilots {
        let truths = table.column(
            coordinates.iter().take_while(|(_, term)| !Arc::ptr_eq(term, &pilot.of.term)).count(),
        );
        diagnostics.keep(truth.check_finite(&pilot.of, truths, &samples))?;
        let values = samples.iter().map(|&sample| truths.truth(sample)).collect_vec();
        if values.iter().all_equal() {
            diagnostics.push(
                Diagnostic::warning("constant-pilot", format!("this has one value in all the validation references of `{}`", object.name))
                    .at(&pilot.of.span, format!("is {} in {}", pilot.of.unit.show(values[0]), count(values.len(), "sample")))
                    .note("Every quantile of it is the same, so a pilot cannot tell typical from unusual.")
                    .help("use more validation samples, or a coordinate that varies, or declare the contract not applicable"),
            );
        }
        quantiles.push(quantile(values.into_iter().map(|value| (value, 1.0)), pilot.level));
    }
    Ok(quantiles)
}
