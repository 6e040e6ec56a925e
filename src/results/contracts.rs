//! `contracts.json`, and the plan as JSON. Each key is spelt out here.

use lang::contract::{Contract, Interval, Level, Object, Pilot, Standard, Unit};
use lang::plan::Plan;
use serde_json::{Value, json};

use super::FORMAT;
use super::claim_text::ClaimTexts;

pub(super) fn each_contract<'a>(
    objects: &[&'a Object],
) -> impl Iterator<Item = (&'a Object, &'a Contract)> {
    objects
        .iter()
        .flat_map(|&object| object.contracts.iter().map(move |contract| (object, contract)))
}

/// What each contract meant in a run, with its pilots as they were resolved.
pub(crate) fn contracts_json(objects: &[&Object]) -> Value {
    let mut texts = ClaimTexts::default();
    let with_source = |(object, own)| {
        let mut value = contract(object, own);
        value["source"] = json!(texts.of(own));
        value
    };
    let contracts: Value = each_contract(objects).map(with_source).collect();
    json!({ "format": FORMAT, "contracts": contracts })
}

pub(crate) fn plan_json(objects: &[Object]) -> Value {
    let object = |object: &Object| {
        let contracts: Value = object.contracts.iter().map(|own| contract(object, own)).collect();
        json!({
            "object": object.name,
            "axes": object.schema.axes.iter().map(|axis| axis.name.as_str()).collect::<Value>(),
            "contracts": contracts,
            "waits_for": object.waits_for,
            "plan": object.waits_for.is_empty().then(|| Plan::of_object(object)),
        })
    };
    json!({ "format": FORMAT, "objects": objects.iter().map(object).collect::<Value>() })
}

fn contract(object: &Object, contract: &Contract) -> Value {
    let complement =
        |(name, set): &(String, Interval)| json!({ "name": name, "set": interval(set) });
    let sets = contract.sets.as_ref();
    json!({
        "object": object.name,
        "claim": contract.claim,
        "sentence": contract.sentence,
        "assumptions": contract.assumptions,
        "coordinate": contract.coordinate.span.text(),
        "unit": unit(&contract.coordinate.unit),
        "pilots": contract.pilots.iter().map(pilot).collect::<Value>(),
        "focal": sets.map(|sets| interval(&sets.focal)),
        "gap": sets.map(|sets| sets.gap),
        "complements": sets.map(|sets| sets.complements.iter().map(complement).collect::<Value>()),
        "stratum": contract.stratum.as_ref().map(|(column, _)| column),
        "level": contract.primary().conformal().map(|own| own.level.value()),
        "not_applicable": contract.not_applicable,
        "standards": contract.standards.iter().map(standard).collect::<Value>(),
    })
}

fn standard(standard: &Standard) -> Value {
    let conformal = standard.conformal();
    json!({
        "name": standard.to_string(),
        "level": conformal.map(|own| own.level.value()),
        "confidence": conformal.and_then(|own| own.confidence.as_ref()).map(Level::value),
        "scale": standard.scale().map(|scale| &scale.text),
        "joint": standard.joint(),
        "fdr": standard.fdr().map(Level::value),
        "guarantee": standard.promise(),
    })
}

fn pilot(pilot: &Pilot) -> Value {
    json!({
        "level": pilot.level,
        "of": pilot.of.span.text(),
        "value": pilot.value,
        "unit": unit(&pilot.of.unit),
    })
}

/// An unbounded end becomes null.
fn interval(set: &Interval) -> Value {
    json!({
        "lower": set.lower.at,
        "lower_closed": set.lower.closed,
        "upper": set.upper.at,
        "upper_closed": set.upper.closed,
    })
}

fn unit(unit: &Unit) -> Option<String> {
    (!unit.is_plain()).then(|| unit.to_string())
}
