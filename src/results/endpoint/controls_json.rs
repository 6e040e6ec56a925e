//! `controls.json`.

use itertools::Itertools;
use serde_json::{Value, json};

use super::rate;
use crate::controls::{
    Attainability, Board, Controls, Corruption, Dispersed, Entry, Gate, LEAST_SEPARATION, RISK,
    Regime, Specificity, Tested,
};
use crate::protocol::Registration;
use crate::results::FORMAT;

pub(crate) fn controls_json(controls: &Controls, registration: &Registration) -> Value {
    json!({
        "format": FORMAT,
        "registration": registration,
        "confidence": 1.0 - RISK,
        "sources": controls.objects.iter().map(sources).collect_vec(),
        "attainability": controls.contracts().map(attainability).collect_vec(),
        "specificity": controls.specificity().iter().map(specificity).collect_vec(),
        "leaderboards": controls.boards.iter().map(board).collect_vec(),
        "native": controls.dispersions.iter().map(dispersed).collect_vec(),
    })
}

fn sources(Tested { object, account, donor, .. }: &Tested) -> Value {
    json!({
        "object": object.name,
        "groups": account.available,
        "read": account.read,
        "distinct": account.distinct,
        "set_aside": account.set_aside,
        "swapped_with": donor.map(|donor| &donor.name),
    })
}

fn attainability(tested: &Attainability) -> Value {
    let probe = &tested.probe;
    let regime = |regime: &Regime, hits: &str| {
        json!({
            "cases": regime.counts.records(),
            "constructed": regime.constructed,
            "groups": regime.counts.groups(),
            hits: regime.counts.hits(),
        })
    };
    let side = |side: &Regime| {
        let mut value = regime(side, "correct");
        value["lower"] = json!((!side.is_empty()).then(|| tested.lower_bound(side)));
        value
    };
    let controls = probe.controls.iter().map(|response| {
        json!({
            "control": response.control.name(),
            "radius": response.radius,
            "correct": response.counts.hits(),
        })
    });
    json!({
        "object": tested.object.name,
        "claim": tested.contract.claim,
        "outcome": tested.outcome().name(),
        "calibration_cases": probe.calibration_cases,
        "radius": probe.radius,
        "focal": side(&probe.focal),
        "complement": side(&probe.complement),
        "near": regime(&probe.near, "unknown"),
        "unreached_complements": probe.unreached,
        "controls": controls.collect_vec(),
    })
}

fn specificity(specificity: &Specificity) -> Value {
    let (separation, standing) = specificity.separation().unzip();
    json!({
        "control": specificity.control.name(),
        "cases": specificity.own.records(),
        "groups": specificity.own.groups(),
        "oracle_correct": specificity.oracle.hits(),
        "correct": specificity.own.hits(),
        "separation": separation.map(rate),
        "threshold": LEAST_SEPARATION,
        "outcome": standing.map_or("untested", |standing| standing.name()),
    })
}

fn board(board: &Board) -> Value {
    json!({
        "name": board.name,
        "null_s": board.null_support,
        "typical_s": board.typical_support,
        "methods": board.entries.iter().map(entry).collect_vec(),
    })
}

fn entry(Entry { method, support, corrupted_support, gates }: &Entry) -> Value {
    let corrupted =
        Corruption::ALL.map(Corruption::name).into_iter().zip(corrupted_support.clone());
    json!({
        "method": method,
        "s": support,
        "corrupted_s": Value::from_iter(corrupted),
        "coverage": gates.coverage.as_ref().map(gate),
        "wrong_direction": gate(&gates.wrong_direction),
        "invalid": gate(&gates.invalid),
    })
}

fn dispersed(own: &Dispersed) -> Value {
    json!({
        "leaderboard": own.leaderboard,
        "method": own.method,
        "spread": own.spread,
        "s": own.support,
        "correct_rate": own.correct,
        "coverage": own.coverage,
    })
}

fn gate(gate: &Gate) -> Value {
    json!({
        "count": gate.count,
        "verdicts": gate.verdicts,
        "groups": gate.groups,
        "rate": rate(gate.rate),
        "threshold": rounded(gate.threshold),
        "outcome": gate.standing.name(),
    })
}

/// A threshold is a short decimal, but for the rounding of its mean over the groups.
fn rounded(threshold: f64) -> f64 {
    (threshold * 1e9).round() / 1e9
}
