//! The library: contracts from a string, judged on arrays in memory.

mod arrays;
mod labels;

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use arrays::misfit;
pub use arrays::{Arrays, Float};
use common::diagnostic::{Diagnostic, Diagnostics, SourceText, count, offer, sentence};
use engine::{MeasurementTable, Shared, evaluate};
use itertools::Itertools;
pub use labels::{Arrangement, Described, Dimension, arrange};
use lang::check::{GridRequest, Namespace, Regrid, Setting};
use lang::contract::{self, Axis, Criterion, MeshKind, Object};
use lang::plan::{Origin, Plan};

pub use crate::data::{Labels, ReferenceLabels};
use crate::evidence::{self, Calibration, Predictions, Rule, Sample, Scores, Strata, Verdict};
use crate::protocol::Protocol;

/// Parses and checks the text of a `.claim` file.
pub fn compile(text: &str) -> Result<Contracts, Diagnostics> {
    let mut diagnostics = Diagnostics::default();
    let namespace = Namespace::new(&[SourceText::new("<text>", text)], &mut diagnostics);
    let objects = namespace.check_all(&mut diagnostics);
    match diagnostics.gate() {
        Ok(()) => Ok(Contracts { objects, warnings: diagnostics, text: Some(text.into()) }),
        Err(_) => Err(diagnostics),
    }
}

fn checked(text: &str, object: &str, setting: &Setting) -> Result<Object, Diagnostics> {
    let mut found = Diagnostics::default();
    let namespace = Namespace::new(&[SourceText::new("<text>", text)], &mut found);
    let object =
        namespace.check_object(&SourceText::new("", object).line_at(0), setting, &mut found);
    found.gate().and(object).map_err(|_| found)
}

/// An object as a study with `plain = true` has it, before any dataset is read.
pub fn plain_object(text: &str, object: &str) -> Result<Object, Diagnostics> {
    let regrid = Regrid { is_plain: true, ..Regrid::default() };
    checked(text, object, &Setting { regrid, datasets: None })
}

/// Each group's score, any weights, and the kind of each axis's mesh.
pub type CalibrationState = (Vec<f64>, Option<Vec<f64>>, HashMap<String, [f64; 2]>);

/// The checked contracts of a text.
#[derive(Debug)]
pub struct Contracts {
    objects: Vec<Object>,
    warnings: Diagnostics,
    /// Absent for those of a study.
    text: Option<Arc<str>>,
}

impl Contracts {
    pub(crate) fn new(objects: Vec<Object>, warnings: Diagnostics) -> Self {
        Self { objects, warnings, text: None }
    }

    /// What `claimc check` would warn of.
    pub fn warnings(&self) -> &Diagnostics {
        &self.warnings
    }

    /// The object and the claim of each applicable contract.
    #[doc(hidden)]
    pub fn names(&self) -> Vec<(&str, &str)> {
        let names = self.objects.iter().flat_map(|object| {
            object.applicable().map(|contract| (&*object.name, &*contract.claim))
        });
        names.collect()
    }

    /// The objects whose samples are start dates or windows, and so depend on each other.
    #[doc(hidden)]
    pub fn dependent(&self) -> Vec<&str> {
        let objects =
            self.objects.iter().filter(|it| it.schema.is_dated() || it.schema.windows.is_some());
        objects.map(|object| &*object.name).collect()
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
        if let Some(obstacle) = need_for_study(found, contract) {
            let title = format!("`{claim}` cannot be judged in memory");
            let help = match obstacle {
                GRID | PILOTS => {
                    "run it in a study, or in Python use `claimc.evaluate` or `claimc.contracts`"
                }
                _ => "run it in a study, or in Python with `claimc.evaluate`",
            };
            return Err(Diagnostic::error("needs-study", title).note(obstacle).help(help).into());
        }
        let contract =
            contract::Contract { standards: vec![contract.primary().clone()], ..contract.clone() };
        let object = Object { contracts: vec![contract], ..found.clone() };
        let plan = Plan::of_coordinates(&object.schema, object.columns());
        let text = self.text.clone().filter(|_| !object.waits_for.is_empty());
        Ok(Contract { object: Arc::new(object), plan: Arc::new(plan), text })
    }
}

const GRID: &str = "Its grid is read from a reference file.";
const PILOTS: &str = "Its pilots come from the validation role.";

/// Why a contract cannot be judged without a study.
fn need_for_study(object: &Object, contract: &contract::Contract) -> Option<&'static str> {
    let meshes = object.schema.axes.iter().filter(|axis| axis.mesh.is_some());
    let is_mesh =
        |name: &String| meshes.clone().any(|axis| GridRequest::Mesh(axis).dataset() == name);
    Some(if contract.not_applicable.is_some() {
        "It is declared not applicable."
    } else if !object.waits_for.iter().all(is_mesh) {
        GRID
    } else if contract.is_of_group() {
        "It compares the samples of a group, by their entries in a samples table."
    } else if contract.stratum().is_some() {
        "Its strata come from a samples table, and must not be pooled."
    } else if contract.sets.is_none() || contract.pilots.iter().any(|pilot| pilot.value.is_none()) {
        PILOTS
    } else if contract.primary().joint().is_some() {
        "Its primary standard is `joint`, so its radius depends on other claims."
    } else if contract.primary().fdr().is_some() {
        "Its primary standard is `selection`, which judges a batch of groups together."
    } else {
        return None;
    })
}

/// One claim on one object.
#[derive(Clone, Debug)]
pub struct Contract {
    /// With this contract alone, under its primary standard alone.
    #[doc(hidden)]
    pub object: Arc<Object>,
    plan: Arc<Plan>,
    /// The text that it is from, until it has been checked with its meshes.
    text: Option<Arc<str>>,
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
        if let Some(text) = &self.text {
            let kind_of = |axis: &Axis| {
                Some(references.meshes_of(axis, &self.object.schema)?.first()?.kind())
            };
            return self.with_meshes(text, kind_of)?.calibrate_groups(
                predictions,
                references,
                groups,
            );
        }
        let truths = self.measure(references, references, None)?;
        if let Some((index, fault)) =
            (0..groups.len()).find_map(|at| Some((at, truths.column(0).get(at).err()?)))
        {
            let title = format!("reference {index} cannot be used");
            return Err(Diagnostic::error("bad-reference", title).note(sentence(fault)).into());
        }
        let estimates = self.measure(predictions, references, Some(references))?;
        let (criterion, strata) = (self.criterion(), Strata::single(groups.len()));
        let samples = samples(groups);
        let columns = criterion.weight_column.map(|column| truths.column(column));
        let pairs = samples.iter().cartesian_product(columns);
        let weights = pairs.map(|(it, column)| (it, column.get(it.position).unwrap_or(f64::NAN)));
        evidence::check_weights(criterion.standard, weights, |it| it.position.to_string())?;
        let scores = Scores::new(&self.object, criterion, &estimates, &truths);
        let calibration =
            evidence::calibrate(Rule::new(criterion, &strata), &scores, &samples).remove(0);
        Ok(Calibrated { contract: self.clone(), calibration })
    }

    /// The contract checked anew, since the first mesh decides the unit of a size.
    fn with_meshes(
        &self,
        text: &str,
        kind_of: impl Fn(&Axis) -> Option<MeshKind>,
    ) -> Result<Self, Diagnostics> {
        let (name, schema) = (&self.object.name, &self.object.schema);
        let kind = |request: GridRequest| {
            let axis = schema
                .axes
                .iter()
                .find(|it| matches!(request, GridRequest::Mesh(of) if of.name == it.name));
            let assumed = axis.and_then(|axis| axis.mesh.as_ref()).map(|mesh| mesh.kind);
            Ok(axis.and_then(&kind_of).or(assumed).unwrap_or_default().into())
        };
        let object = checked(text, name, &Setting { datasets: Some(&kind), ..Setting::default() })?;
        Contracts::new(vec![object], Diagnostics::default())
            .get(name, &self.object.contracts[0].claim)
    }

    /// What a lock would say of it, as a digest.
    #[doc(hidden)]
    pub fn digest(&self) -> String {
        Protocol::digest_of(&self.object)
    }

    /// The calibration that gave this [`Calibrated::state`].
    #[doc(hidden)]
    pub fn restore(
        &self,
        (scores, weights, meshes): CalibrationState,
    ) -> Result<Calibrated, Diagnostics> {
        let kind_of = |axis: &Axis| meshes.get(&axis.name).copied().map(MeshKind::of_numbers);
        let contract =
            self.text.as_ref().map_or(Ok(self.clone()), |text| self.with_meshes(text, kind_of))?;
        let conformal =
            contract.criterion().standard.conformal().expect("a selection needs a study");
        Ok(Calibrated { calibration: Calibration::new(conformal, scores, weights), contract })
    }

    fn criterion(&self) -> Criterion<'_> {
        self.object.criteria()[0]
    }

    fn measure(
        &self,
        answers: &Arrays,
        inputs: &Arrays,
        reference: Option<&Arrays>,
    ) -> Result<MeasurementTable, Diagnostic> {
        let schema = &self.object.schema;
        let samples = (0..answers.len()).collect_vec();
        let answers = answers.answers(schema)?;
        let mut wanted = self.plan.reads(Origin::Input);
        wanted.retain(|&field| field < schema.fields.len());
        // A reference holds its prediction to its own number of items.
        let reference =
            reference.filter(|_| schema.has_items()).map(|it| it.answers(schema)).transpose()?;
        let inputs = inputs.memory(schema, &wanted, true)?;
        let shared =
            Shared { reference: reference.as_ref().map(|it| it as _), inputs: Some(&inputs) };
        let measured = evaluate(&self.plan, shared, vec![Ok(&answers)], &samples);
        Ok(measured
            .map_err(|bad| match schema.has_items() {
                true => misfit(sentence(format!("sample {}: {}", bad.sample, bad.fault))),
                false => misfit(sentence(&bad.fault)),
            })?
            .artifacts
            .remove(0))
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
    /// Under `decision`, the depth that an estimate must exceed. There is none with too few groups
    /// or too many invalid ones, nor under `reweight`, where each sample has its own.
    pub fn radius(&self) -> Option<f64> {
        self.calibration.radius
    }

    /// Under `reweight`: how many groups of equal weight the calibration groups are worth.
    pub fn effective_groups(&self) -> Option<f64> {
        self.calibration.effective_groups()
    }

    #[doc(hidden)]
    pub fn state(&self) -> CalibrationState {
        let axes = self.contract.object.schema.axes.iter();
        let meshes =
            axes.filter_map(|it| Some((it.name.clone(), it.mesh.as_ref()?.kind.to_numbers())));
        let weights = self.calibration.weighted.as_ref().map(|it| it.weights.clone());
        (self.calibration.scores.clone(), weights, meshes.collect())
    }

    /// Why every verdict will be `no-region`, if it will.
    #[doc(hidden)]
    pub fn warning(&self) -> Option<Diagnostic> {
        // The lightest sample would get the least radius.
        let (rank, radius) = (self.calibration.rank, self.calibration.radius_at(0.0));
        let (groups, conformal) =
            (self.calibration.groups(), self.contract.criterion().standard.conformal()?);
        let why = match rank > groups {
            true => format!("It needs at least {} independent groups.", conformal.groups_needed()),
            false => "Too many of them have an invalid prediction.".to_owned(),
        };
        let verb = if groups == 1 { "group gives" } else { "groups give" };
        let title = format!("{groups} calibration {verb} no {} region", conformal.level);
        radius.is_err().then(|| {
            Diagnostic::warning("no-region", title).note(why).note("No sample will be supported.")
        })
    }

    /// One judgement for each sample.
    pub fn judge(&self, predictions: &Arrays) -> Result<Vec<Judgement>, Diagnostics> {
        let table = self.contract.measure(predictions, &predictions.inputs_only(), None)?;
        let (criterion, strata) = (self.contract.criterion(), Strata::single(predictions.len()));
        let (rule, calibrations) = (Rule::new(criterion, &strata), vec![self.calibration.clone()]);
        let samples = samples(0..predictions.len());
        let verdicts =
            evidence::judge(rule, Predictions::of(criterion, &table), calibrations, &[&samples]);
        let judge = |sample: &Sample| {
            let ruling = verdicts.ruling(sample);
            Judgement {
                verdict: ruling.verdict,
                estimate: ruling.estimate,
                region: ruling.region().map(|region| region.ends),
                margin: ruling.reach.map(|reach| reach.margin),
                complement: ruling.complement.map(|index| rule.sets.complements[index].0.clone()),
                reason: ruling.reason.map(str::to_owned),
            }
        };
        Ok(samples.iter().map(judge).collect())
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
    /// The lower and upper end of the conformal region. A decision has none.
    pub region: Option<[f64; 2]>,
    /// How far the region stays inside the focal set; negative if it reaches out. Under `decision`,
    /// by how much the estimate's depth in that set exceeds the radius.
    pub margin: Option<f64>,
    /// The complement that holds the region of a refuted verdict.
    pub complement: Option<String>,
    /// Why the prediction is invalid, or why there is no region.
    pub reason: Option<String>,
}

/// A sample for each of these group labels.
fn samples(groups: impl IntoIterator<Item = impl Hash + Eq>) -> Vec<Sample> {
    let mut numbers = HashMap::new();
    let sample = |(position, label)| {
        let next = numbers.len();
        Sample { position, group: *numbers.entry(label).or_insert(next) }
    };
    groups.into_iter().enumerate().map(sample).collect()
}

/// S of one claim on one object: each group's share of supported samples, averaged over the groups.
/// Without `groups`, each sample is one.
pub fn support(judgements: &[Judgement], groups: Option<&[String]>) -> Result<f64, Diagnostic> {
    let samples = groups.map_or_else(|| samples(0..judgements.len()), samples);
    if judgements.is_empty() {
        return Err(misfit("They hold no sample."));
    }
    if samples.len() != judgements.len() {
        let (predictions, labels) =
            (count(judgements.len(), "prediction"), count(samples.len(), "group label"));
        return Err(misfit(format!("There are {predictions}, but {labels}.")));
    }
    let mut tallies =
        vec![(0.0, 0.0); samples.iter().map(|sample| sample.group + 1).max().unwrap_or(0)];
    for (judgement, sample) in judgements.iter().zip(samples) {
        let (supported, all) = &mut tallies[sample.group];
        *supported += f64::from(judgement.verdict == Verdict::Supported);
        *all += 1.0;
    }
    Ok(tallies.iter().map(|(supported, all)| supported / all).sum::<f64>() / tallies.len() as f64)
}
