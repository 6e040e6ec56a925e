//! `controls.json`.

use std::collections::BTreeMap;

use common::diagnostic::count;
use itertools::Itertools;
use serde::{Deserialize, Serialize, Serializer};

use super::format::FORMAT;
use crate::controls::{
    Attainability, Board, Controls, Corruption, Entry, Gate, LEAST_SEPARATION, Outcome, RESOLVED,
    RISK, Rate, Regime, Specificity, Standing,
};
use crate::document::numbers::rounded;
use crate::protocol::Registration;

#[derive(Serialize, Deserialize)]
pub(crate) struct ControlsFile {
    format: u32,
    pub registration: Registration,
    confidence: f64,
    pub sources: Vec<SourcesRecord>,
    pub attainability: Vec<AttainabilityRecord>,
    pub specificity: Vec<SpecificityRecord>,
    pub leaderboards: Vec<BoardControls>,
    #[serde(default)]
    pub native: Vec<SpreadRecord>,
}

/// The fit and validation groups of one object, from which the oracle's cases are made.
#[derive(Serialize, Deserialize)]
pub(crate) struct SourcesRecord {
    pub object: String,
    pub groups: usize,
    pub read: usize,
    pub distinct: usize,
    pub set_aside: usize,
    pub swapped_with: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct AttainabilityRecord {
    pub object: String,
    pub claim: String,
    pub outcome: Outcome,
    calibration_cases: usize,
    radius: Option<f64>,
    pub focal: SideRecord,
    pub complement: SideRecord,
    pub near: NearRecord,
    unreached_complements: Vec<String>,
    controls: Vec<ControlRecord>,
    /// Where the test fell short, and why. They are only printed.
    #[serde(skip)]
    pub remarks: Vec<String>,
}

/// The cases that lie clearly inside the focal set, or clearly inside a complement.
#[derive(Serialize, Deserialize)]
pub(crate) struct SideRecord {
    pub cases: usize,
    pub constructed: usize,
    pub groups: usize,
    pub correct: usize,
    /// A bound on the chance that a new source's cases are all resolved. Absent with no cases.
    pub lower: Option<f64>,
}

/// The cases that lie near a boundary.
#[derive(Serialize, Deserialize)]
pub(crate) struct NearRecord {
    pub cases: usize,
    pub constructed: usize,
    groups: usize,
    pub unknown: usize,
}

#[derive(Serialize, Deserialize)]
struct ControlRecord {
    control: String,
    radius: Option<f64>,
    correct: usize,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SpecificityRecord {
    pub control: String,
    pub cases: usize,
    pub groups: usize,
    pub oracle_correct: usize,
    pub correct: usize,
    pub separation: Option<Rate>,
    pub threshold: f64,
    pub outcome: SeparationOutcome,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum SeparationOutcome {
    Untested,
    #[serde(untagged)]
    Tested(Standing),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct BoardControls {
    pub name: String,
    pub null_s: f64,
    pub typical_s: Option<f64>,
    pub methods: Vec<MethodControls>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct MethodControls {
    pub method: String,
    pub s: f64,
    pub corrupted_s: BTreeMap<Corruption, f64>,
    pub coverage: Option<GateRecord>,
    pub wrong_direction: GateRecord,
    pub invalid: GateRecord,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct GateRecord {
    count: usize,
    verdicts: usize,
    pub groups: usize,
    pub rate: Rate,
    #[serde(serialize_with = "as_short_decimal")]
    pub threshold: f64,
    pub outcome: Standing,
}

/// A threshold is a short decimal, but for the rounding of its mean over the groups.
fn as_short_decimal<S: Serializer>(threshold: &f64, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_f64((threshold * 1e9).round() / 1e9)
}

/// One method on a native leaderboard, with its spread perturbed or as it is.
#[derive(Serialize, Deserialize)]
pub(crate) struct SpreadRecord {
    pub leaderboard: String,
    pub method: String,
    pub spread: String,
    pub s: f64,
    pub correct_rate: f64,
    pub coverage: Option<f64>,
}

impl ControlsFile {
    pub fn new(controls: &Controls, registration: &Registration) -> Self {
        let sources = controls.objects.iter().map(|tested| SourcesRecord {
            object: tested.object.name.clone(),
            groups: tested.account.available,
            read: tested.account.read,
            distinct: tested.account.distinct,
            set_aside: tested.account.set_aside,
            swapped_with: tested.donor.map(|donor| donor.name.clone()),
        });
        let native = controls.dispersions.iter().map(|dispersed| SpreadRecord {
            leaderboard: dispersed.leaderboard.clone(),
            method: dispersed.method.clone(),
            spread: dispersed.spread.to_owned(),
            s: dispersed.support,
            correct_rate: dispersed.correct,
            coverage: dispersed.coverage,
        });
        Self {
            format: FORMAT,
            registration: registration.clone(),
            confidence: 1.0 - RISK,
            sources: sources.collect(),
            attainability: controls.contracts().map(attainability).collect(),
            specificity: controls.specificity().iter().map(specificity).collect(),
            leaderboards: controls.boards.iter().map(board).collect(),
            native: native.collect(),
        }
    }
}

impl SeparationOutcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Untested => "untested",
            Self::Tested(standing) => standing.name(),
        }
    }
}

fn attainability(tested: &Attainability) -> AttainabilityRecord {
    let probe = &tested.probe;
    let side = |side: &Regime| SideRecord {
        cases: side.counts.records(),
        constructed: side.constructed,
        groups: side.counts.groups(),
        correct: side.counts.hits(),
        lower: (!side.is_empty()).then(|| tested.lower_bound(side)),
    };
    let SideRecord { cases, constructed, groups, correct: unknown, .. } = side(&probe.near);
    let controls = probe.controls.iter().map(|response| ControlRecord {
        control: response.control.name().to_owned(),
        radius: response.radius,
        correct: response.counts.hits(),
    });
    AttainabilityRecord {
        object: tested.object.name.clone(),
        claim: tested.contract.claim.clone(),
        outcome: tested.outcome(),
        calibration_cases: probe.calibration_cases,
        radius: probe.radius,
        focal: side(&probe.focal),
        complement: side(&probe.complement),
        near: NearRecord { cases, constructed, groups, unknown },
        unreached_complements: probe.unreached.clone(),
        controls: controls.collect(),
        remarks: if tested.has_sources { remarks(tested) } else { vec![] },
    }
}

fn remarks(tested: &Attainability) -> Vec<String> {
    let probe = &tested.probe;
    let mut found = vec![];
    let standard = tested.contract.primary();
    if standard.fdr().is_some() || standard.scale().is_some() || standard.joint().is_some() {
        found.push(format!("it is tested with a plain region, in place of {standard}"));
    }
    if probe.focal.is_empty() {
        found.push("no case was found clearly inside the focal set".to_owned());
    }
    if !probe.unreached.is_empty() {
        let names = probe.unreached.iter().map(|name| format!("`{name}`")).join(" or ");
        found.push(format!("no case was found clearly inside {names}"));
    }
    if probe.near.is_empty() {
        found.push("no case was found near a boundary, so abstention is untested".to_owned());
    }
    if !probe.focal.reaches(RESOLVED) || !probe.complement.reaches(RESOLVED) {
        let cause = match probe.radius {
            Some(radius) => {
                format!(
                    "its radius is {}",
                    tested.contract.coordinate.unit.show(rounded(radius, 3))
                )
            }
            None => {
                format!("{} gave it no radius", count(probe.calibration_cases, "calibration case"))
            }
        };
        found.push(format!("the oracle resolves under {RESOLVED}% of a side; {cause}"));
    }
    let least = tested.least_unknown();
    if !probe.near.reaches(least) {
        found.push(format!("the oracle leaves under {least}% of the near cases unknown"));
    }
    found
}

fn specificity(specificity: &Specificity) -> SpecificityRecord {
    let (separation, standing) = specificity.separation().unzip();
    SpecificityRecord {
        control: specificity.control.name().to_owned(),
        cases: specificity.own.records(),
        groups: specificity.own.groups(),
        oracle_correct: specificity.oracle.hits(),
        correct: specificity.own.hits(),
        separation,
        threshold: LEAST_SEPARATION,
        outcome: standing.map_or(SeparationOutcome::Untested, SeparationOutcome::Tested),
    }
}

fn board(board: &Board) -> BoardControls {
    let gate = |&Gate { count, verdicts, groups, rate, threshold, standing }: &Gate| GateRecord {
        count,
        verdicts,
        groups,
        rate,
        threshold,
        outcome: standing,
    };
    let method = |Entry { method, support, corrupted_support, gates }: &Entry| MethodControls {
        method: method.clone(),
        s: *support,
        corrupted_s: Corruption::ALL.into_iter().zip(corrupted_support.iter().copied()).collect(),
        coverage: gates.coverage.as_ref().map(gate),
        wrong_direction: gate(&gates.wrong_direction),
        invalid: gate(&gates.invalid),
    };
    BoardControls {
        name: board.name.clone(),
        null_s: board.null_support,
        typical_s: board.typical_support,
        methods: board.entries.iter().map(method).collect(),
    }
}
