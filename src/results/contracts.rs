//! `contracts.json`, and the plan as JSON.

use itertools::Itertools;
use lang::contract::{Conformal, Contract, Interval, Level, Object, Unit};
use lang::plan::Plan;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::claim_text::ClaimTexts;
use super::format::FORMAT;
use crate::study::Study;

/// What each contract meant in a run, with its pilots as they were resolved.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct ContractsFile {
    format: u32,
    pub contracts: Vec<ContractRecord>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ContractRecord {
    pub object: String,
    pub claim: String,
    pub swept: Option<SweptRecord>,
    pub sentence: Option<String>,
    pub assumptions: Vec<String>,
    pub coordinate: String,
    pub unit: Option<String>,
    pub pilots: Vec<PilotRecord>,
    /// The focal set, the gap and the complements are absent while a pilot has no value.
    pub focal: Option<SetRecord>,
    pub gap: Option<f64>,
    pub complements: Option<Vec<ComplementRecord>>,
    stratum: Option<String>,
    /// The primary standard's level. Selection has none.
    pub level: Option<f64>,
    pub not_applicable: Option<String>,
    pub standards: Vec<StandardRecord>,
    /// The claim as its author wrote it. A plan leaves it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Option<String>>,
}

/// The claim with a `for` clause that a contract comes from, and its value there.
#[derive(Serialize, Deserialize)]
pub(crate) struct SweptRecord {
    pub claim: String,
    pub name: String,
    pub value: f64,
    pub unit: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct PilotRecord {
    pub level: f64,
    pub of: String,
    pub value: Option<f64>,
    pub unit: Option<String>,
}

/// An unbounded end is written as null.
#[derive(Serialize, Deserialize)]
pub(crate) struct SetRecord {
    pub lower: Option<f64>,
    pub lower_closed: bool,
    pub upper: Option<f64>,
    pub upper_closed: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ComplementRecord {
    pub name: String,
    pub set: SetRecord,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct StandardRecord {
    pub name: String,
    level: Option<f64>,
    confidence: Option<f64>,
    pub decision: bool,
    pub scale: Option<String>,
    pub reweight: Option<String>,
    pub joint: Option<String>,
    fdr: Option<f64>,
    pub guarantee: String,
}

impl ContractsFile {
    pub fn new(objects: &[&Object]) -> Self {
        let (mut texts, mut contracts) = (ClaimTexts::default(), vec![]);
        for object in objects {
            contracts.extend(object.contracts.iter().map(|contract| ContractRecord {
                source: Some(texts.of(contract).map(str::to_owned)),
                ..ContractRecord::new(object, contract)
            }));
        }
        Self { format: FORMAT, contracts }
    }

    /// With what each object's samples mean for its guarantees.
    pub fn of_study(study: &Study) -> Self {
        let mut file = Self::new(&study.objects());
        for subject in &study.subjects {
            let Some(caveat) = subject.samples.caveat() else { continue };
            let contracts = file.contracts.iter_mut().filter(|it| it.object == subject.object.name);
            contracts
                .flat_map(|it| &mut it.standards)
                .for_each(|it| it.guarantee += &format!(" {caveat}"));
        }
        file
    }
}

pub(crate) fn plan_json(objects: &[Object]) -> Value {
    let object = |object: &Object| {
        let record = |contract| ContractRecord::new(object, contract);
        json!({
            "object": object.name,
            "axes": object.schema.axes.iter().map(|axis| &axis.name).collect_vec(),
            "contracts": object.contracts.iter().map(record).collect_vec(),
            "waits_for": object.waits_for,
            "plan": object.waits_for.is_empty().then(|| Plan::of_object(object)),
        })
    };
    json!({ "format": FORMAT, "objects": objects.iter().map(object).collect_vec() })
}

impl ContractRecord {
    fn new(object: &Object, contract: &Contract) -> Self {
        let unit = |unit: &Unit| (!unit.is_plain()).then(|| unit.to_string());
        let pilots = contract.pilots.iter().map(|pilot| PilotRecord {
            level: pilot.level,
            of: pilot.of.span.text().to_owned(),
            value: pilot.value,
            unit: unit(&pilot.of.unit),
        });
        let confidence = |conformal: &Conformal| conformal.confidence.as_ref().map(Level::value);
        let standards = contract.standards.iter().map(|standard| StandardRecord {
            name: standard.to_string(),
            level: standard.conformal().map(|conformal| conformal.level.value()),
            confidence: standard.conformal().and_then(confidence),
            scale: standard.scale().map(|scale| scale.text.clone()),
            decision: standard.is_decision(),
            reweight: standard.reweight().map(|weight| weight.text.clone()),
            joint: standard.joint().map(str::to_owned),
            fdr: standard.fdr().map(Level::value),
            guarantee: standard.promise(),
        });
        let complement = |(name, set): &(String, Interval)| ComplementRecord {
            name: name.clone(),
            set: SetRecord::new(set),
        };
        let sets = contract.sets.as_ref();
        Self {
            object: object.name.clone(),
            claim: contract.claim.clone(),
            swept: contract.swept.as_ref().map(|swept| SweptRecord {
                claim: swept.claim.clone(),
                name: swept.name.clone(),
                value: swept.value,
                unit: unit(&swept.unit),
            }),
            sentence: contract.sentence.clone(),
            assumptions: contract.assumptions.clone(),
            coordinate: contract.coordinate.span.text().to_owned(),
            unit: unit(&contract.coordinate.unit),
            pilots: pilots.collect(),
            focal: sets.map(|sets| SetRecord::new(&sets.focal)),
            gap: sets.map(|sets| sets.gap),
            complements: sets.map(|sets| sets.complements.iter().map(complement).collect()),
            stratum: contract.stratum(),
            level: contract.primary().conformal().map(|conformal| conformal.level.value()),
            not_applicable: contract.not_applicable.clone(),
            standards: standards.collect(),
            source: None,
        }
    }
}

impl SetRecord {
    fn new(Interval { lower, upper }: &Interval) -> Self {
        Self {
            lower: Some(lower.at),
            lower_closed: lower.closed,
            upper: Some(upper.at),
            upper_closed: upper.closed,
        }
    }

    pub fn ends(&self) -> [f64; 2] {
        [self.lower.unwrap_or(f64::NEG_INFINITY), self.upper.unwrap_or(f64::INFINITY)]
    }
}
