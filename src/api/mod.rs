//! The library: contracts from a string, judged on arrays in memory.

mod arrays;

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

pub(crate) use arrays::misfit;
pub use arrays::{Arrays, Float};
use common::diagnostic::{Diagnostic, Diagnostics, SourceText, count, offer, sentence};
use engine::{MeasurementTable, Shared, evaluate};
use itertools::Itertools;
use lang::check::Namespace;
use lang::contract::{self, Conformal, Object, Sets};
use lang::plan::{Origin, Plan};

use crate::evidence::{Calibration, Predictions, Ruling, Verdict};

/// Parses and checks the text of a `.claim` file.
pub fn compile(text: &str) -> Result<Contracts, Diagnostics> {
    let mut diagnostics = Diagnostics::default();
    let objects = Namespace::new(&[SourceText::new("<text>", text)], &mut diagnostics)
        .check_all(&mut diagnostics);
    match diagnostics.gate() {
        Ok(()) => Ok(Contracts::new(objects, diagnostics)),
        Err(_) => Err(diagnostics),
    }
}

/// The checked contracts of a text.
#[derive(Debug)]
pub struct Contracts {
    pub(crate) objects: Vec<Arc<Object>>,
    warnings: Diagnostics,
}

impl Contracts {
    pub(crate) fn new(objects: Vec<Object>, warnings: Diagnostics) -> Self {
        Self { objects: objects.into_iter().map(Arc::new).collect(), warnings }
    }

    /// What `claimc check` would warn of.
    pub fn warnings(&self) -> &Diagnostics {
        &self.warnings
    }

    /// One claim on one object, such as `("burgers.nu0_01", "arrival")`.
    ///
    /// It is judged by its primary standard. A contract that has pilots or strata, whose grid comes
    /// from a dataset, or whose primary standard is joint or a selection, needs a study.
    pub fn get(&self, object: &str, claim: &str) -> Result<Contract, Diagnostics> {
        let unknown =
            |title: String, help: String| Diagnostic::error("no-contract", title).help(help);
        let Some(found) = self.objects.iter().find(|known| known.name == object) else {
            let help = offer(object, self.objects.iter().map(|known| &known.name), "objects");
            return Err(unknown(format!("there is no object `{object}`"), help).into());
        };
        let Some(contract) = found.contracts.iter().find(|contract| contract.claim == claim) else {
            let help =
                offer(claim, found.contracts.iter().map(|contract| &contract.claim), "claims");
            return Err(unknown(format!("`{object}` has no claim `{claim}`"), help).into());
        };
        let needs_study = |obstacle| {
            let title = format!("`{claim}` cannot be judged in memory");
            let help = match obstacle {
                GRID | PILOTS => "run it in a study, or in Python take it from `claimc.contracts`",
                _ => "run it in a study",
            };
            Diagnostic::error("needs-study", title).note(obstacle).help(help)
        };
        let sets = sets_without_study(found, contract).map_err(needs_study)?;
        let conformal = standard_without_study(contract).map_err(needs_study)?;
        let scale = conformal.scale.as_ref().map(|scale| &scale.term);
        let columns = [&contract.coordinate.term].into_iter().chain(scale);
        let plan = Plan::of_coordinates(&found.schema, columns.map(|term| (contract, term)));
        Ok(Contract {
            object: found.clone(),
            conformal: conformal.clone(),
            sets: sets.clone(),
            plan: Arc::new(plan),
        })
    }
}

const GRID: &str = "Its grid is read from a reference file.";
const PILOTS: &str = "Its pilots come from the validation role.";

/// A contract's sets, or else why it cannot do without a study.
fn sets_without_study<'a>(
    object: &Object,
    contract: &'a contract::Contract,
) -> Result<&'a Sets, &'static str> {
    if contract.not_applicable.is_some() {
        return Err("It is declared not applicable.");
    }
    if !object.waits_for.is_empty() {
        return Err(GRID);
    }
    if contract.stratum.is_some() {
        return Err("Its strata come from a samples table, and must not be pooled.");
    }
    match &contract.sets {
        Some(sets) if contract.pilots.iter().all(|pilot| pilot.value.is_some()) => Ok(sets),
        _ => Err(PILOTS),
    }
}

/// A contract's primary standard, or else why it cannot do without a study.
fn standard_without_study(contract: &contract::Contract) -> Result<&Conformal, &'static str> {
    match contract.primary().conformal() {
        Some(Conformal { joint: Some(_), .. }) => {
            Err("Its primary standard is `joint`, so its radius depends on other claims.")
        }
        Some(conformal) => Ok(conformal),
        None => {
            Err("Its primary standard is `selection`, which judges a batch of groups together.")
        }
    }
}

/// One claim on one object.
#[derive(Clone, Debug)]
pub struct Contract {
    pub(crate) object: Arc<Object>,
    conformal: Conformal,
    sets: Sets,
    plan: Arc<Plan>,
}

impl Contract {
    /// Finds the radius from predictions and their references, each sample independent of the rest.
    pub fn calibrate(
        &self,
        predictions: &Arrays,
        references: &Arrays,
    ) -> Result<Calibrated, Diagnostics> {
        self.calibrate_groups(predictions, references, &(0..references.len()).collect_vec())
    }

    /// Like [`Self::calibrate`], where samples with equal `groups` entries are not independent.
    pub fn calibrate_groups<G: Hash + Eq>(
        &self,
        predictions: &Arrays,
        references: &Arrays,
        groups: &[G],
    ) -> Result<Calibrated, Diagnostics> {
        if predictions.len() != references.len() || groups.len() != references.len() {
            let why = format!(
                "There are {}, {}, {}; each sample needs one of each.",
                count(predictions.len(), "prediction"),
                count(references.len(), "reference"),
                count(groups.len(), "group label")
            );
            return Err(misfit(why).into());
        }
        let estimates = self.measure(predictions, references)?;
        let truths = self.measure(references, references)?;
        let mut samples = Vec::with_capacity(groups.len());
        for (index, group) in numbered(groups).into_iter().enumerate() {
            let truth = truths.column(0).get(index).map_err(|fault| {
                let title = format!("reference {index} cannot be used");
                Diagnostic::error("bad-reference", title).note(sentence(fault))
            })?;
            samples.push((group, self.families(&estimates).score(index, truth)));
        }
        Ok(Calibrated {
            contract: self.clone(),
            calibration: Calibration::new(&self.conformal, samples),
        })
    }

    fn families<'t>(&self, table: &'t MeasurementTable) -> Predictions<'t> {
        let scales = self.conformal.scale.as_ref().map(|_| table.column(1));
        Predictions { estimates: table.column(0), scales, spreads: None }
    }

    fn measure(&self, answers: &Arrays, inputs: &Arrays) -> Result<MeasurementTable, Diagnostic> {
        let schema = &self.object.schema;
        let samples = (0..answers.len()).collect_vec();
        let answers = answers.answers(schema)?;
        let inputs = inputs.inputs(schema, &self.plan.reads(Origin::Input))?;
        let shared = Shared { reference: None, inputs: Some(&inputs) };
        let measured = evaluate(&self.plan, shared, vec![Ok(&answers)], &samples, samples.len());
        Ok(measured.map_err(|bad| misfit(sentence(&bad.fault)))?.artifacts.remove(0))
    }
}

/// A contract with its radius. It judges predictions without their references.
#[derive(Clone, Debug)]
pub struct Calibrated {
    contract: Contract,
    calibration: Calibration,
}

impl Calibrated {
    /// Half the width of every region, in multiples of the `scale` if the standard has one.
    /// There is none with too few groups, or too many invalid ones.
    pub fn radius(&self) -> Option<f64> {
        self.calibration.radius
    }

    /// Why every verdict will be `no-region`, if it will.
    pub(crate) fn warning(&self) -> Option<Diagnostic> {
        let Calibration { rank, radius, .. } = self.calibration;
        let (groups, conformal) = (self.calibration.groups(), &self.contract.conformal);
        let why = match rank > groups {
            true => format!("It needs at least {} independent groups.", conformal.groups_needed()),
            false => "Too many of them have an invalid prediction.".to_owned(),
        };
        let title = format!(
            "{} no {} region",
            match groups {
                1 => "1 calibration group gives".to_owned(),
                _ => format!("{groups} calibration groups give"),
            },
            conformal.level
        );
        radius.is_none().then(|| {
            Diagnostic::warning("no-region", title).note(why).note("No sample will be supported.")
        })
    }

    /// One judgement for each sample.
    pub fn judge(&self, predictions: &Arrays) -> Result<Vec<Judgement>, Diagnostics> {
        let table = self.contract.measure(predictions, &predictions.inputs_only())?;
        let (families, sets) = (self.contract.families(&table), &self.contract.sets);
        let judge = |sample: usize| {
            let ruling = Ruling::of_region(families.get(sample), &self.calibration, sets);
            Judgement {
                verdict: ruling.verdict,
                estimate: ruling.estimate,
                region: ruling.region.map(|region| region.ends),
                margin: ruling.region.map(|region| region.margin),
                complement: ruling.complement.map(|index| sets.complements[index].0.clone()),
                reason: ruling.reason.map(str::to_owned),
            }
        };
        Ok((0..predictions.len()).map(judge).collect())
    }
}

/// A verdict, with the numbers behind it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Judgement {
    /// What the prediction says about the claim.
    pub verdict: Verdict,
    /// The prediction's coordinate, unless it is invalid.
    pub estimate: Option<f64>,
    /// The lower and upper end of the conformal region.
    pub region: Option<[f64; 2]>,
    /// How far the region stays inside the focal set; negative if it reaches out.
    pub margin: Option<f64>,
    /// The complement that holds the region of a refuted verdict.
    pub complement: Option<String>,
    /// Why the prediction is invalid, or why there is no region.
    pub reason: Option<String>,
}

/// Numbers the labels in the order in which they first appear.
fn numbered<G: Hash + Eq>(labels: &[G]) -> Vec<usize> {
    let numbers: HashMap<_, _> = labels.iter().unique().zip(0..).collect();
    labels.iter().map(|label| numbers[label]).collect()
}

/// S of one claim on one object: each group's share of supported samples, averaged over the groups.
pub(crate) fn support<G: Hash + Eq>(judgements: &[Judgement], groups: &[G]) -> f64 {
    let mut tallies = HashMap::new();
    for (judgement, group) in judgements.iter().zip(groups) {
        let (supported, all) = tallies.entry(group).or_insert((0.0, 0.0));
        *supported += f64::from(judgement.verdict == Verdict::Supported);
        *all += 1.0;
    }
    let shares = groups.iter().unique().map(|group| tallies[group]);
    shares.map(|(supported, all)| supported / all).sum::<f64>() / tallies.len() as f64
}
