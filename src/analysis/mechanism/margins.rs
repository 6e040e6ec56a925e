//! The three parts of a margin, as means over samples.

use itertools::{Itertools, iproduct};
use serde::{Deserialize, Serialize};
use statrs::statistics::Statistics;

use crate::analysis::judged::TrialSet;
use crate::analysis::measurements::{ExtraMeasurements, truth_deviation};
use crate::evidence::{Audit, Predictions, Ruling, audit};
use crate::study::Role;
use crate::trial::{Audited, Trial};

/// One method on one contract. The margin is `clearance + directed_error - half_width`, in the
/// coordinate's unit, and its parts are absent if no verdict has a region.
#[derive(Serialize, Deserialize)]
pub(crate) struct Margin {
    pub object: String,
    pub claim: String,
    pub method: String,
    pub unit: Option<String>,
    /// The standard deviation of the calibration truths, if they vary.
    pub scale: Option<f64>,
    pub clearance: Option<f64>,
    pub directed_error: Option<f64>,
    pub half_width: Option<f64>,
    pub error_share: Option<f64>,
    pub cell_share: Option<f64>,
}

impl Margin {
    pub fn parts(&self) -> [Option<f64>; 3] {
        [self.clearance, self.directed_error, self.half_width]
    }
}

/// The clearance, the truth's distance from the boundary on either side, the directed error and
/// the half-width.
type MarginParts = [f64; 4];

fn parts((ruling, audit): (Ruling, Audit)) -> Option<MarginParts> {
    let clearance = audit.clearance?;
    Some([clearance, clearance.abs(), audit.directed_error?, ruling.reach?.width() / 2.0])
}

fn mean(all: impl Iterator<Item = MarginParts>) -> Option<MarginParts> {
    let all = all.collect_vec();
    let mean = |part: usize| all.iter().map(|parts| parts[part]).mean();
    (!all.is_empty()).then(|| std::array::from_fn(mean))
}

fn scale(audited: &Audited) -> Option<f64> {
    truth_deviation(audited.truths, audited.trial.subject.samples.of(Role::Calibration))
}

/// The trials of each method's seeds on each contract.
pub(super) fn by_contract_and_method<'a>(trials: &'a TrialSet) -> Vec<Vec<&'a Audited<'a>>> {
    let mut all = vec![];
    for subject in &trials.study.subjects {
        let methods = subject.runs.iter().map(|run| run.method).dedup();
        let pairs = iproduct!(0..subject.object.applicable().count(), methods);
        all.extend(pairs.map(|(claim, method)| trials.of_method(subject, method, claim)));
    }
    all
}

pub(super) fn margins(trials: &TrialSet, extras: &[ExtraMeasurements]) -> Vec<Margin> {
    let margin = |seeds: Vec<&Audited>| {
        let Trial { subject, contract, criterion, method, .. } = seeds[0].trial;
        let (localities, claim) = (&extras[subject.id].localities, criterion.coordinate_column);
        let localities = seeds.iter().filter_map(|seed| localities[seed.trial.run.id][claim]);
        let error_share = localities.clone().map(|locality| locality.error_share).mean();
        let cell_share = localities.map(|locality| locality.cell_share).next();
        let parts = mean(seeds.iter().filter_map(|seed| {
            mean(seed.trial.samples().iter().filter_map(|sample| parts(seed.audit(sample))))
        }));
        let unit = &contract.coordinate.unit;
        Margin {
            object: subject.object.name.clone(),
            claim: contract.claim.clone(),
            method: method.name.clone(),
            unit: (!unit.is_plain()).then(|| unit.to_string()),
            scale: scale(seeds[0]),
            clearance: parts.map(|[clearance, ..]| clearance),
            directed_error: parts.map(|[.., directed_error, _]| directed_error),
            half_width: parts.map(|[.., half_width]| half_width),
            error_share: cell_share.and(Some(error_share)),
            cell_share,
        }
    };
    by_contract_and_method(trials).into_iter().map(margin).collect()
}

/// The mean geometry of some trials, which is low for near boundaries, errors against the claim and
/// wide evidence. It is taken on the validation samples, in standard deviations of the truth.
pub(super) fn geometry(trials: Vec<&Audited>, extras: &[ExtraMeasurements]) -> Option<f64> {
    let standardised = |audited: &Audited| {
        let Trial { subject, run, criterion, sets, ref verdicts, .. } = audited.trial;
        let rows = &extras[subject.id].validation;
        let predictions = Predictions::of(criterion, &rows.artifacts[run.id]);
        let truths = rows.reference.column(criterion.coordinate_column);
        let parts = mean(subject.samples.of(Role::Validation).iter().filter_map(|sample| {
            let ruling = verdicts.ruling_on(predictions, sample);
            parts((ruling, audit(&ruling, truths.truth(sample.position), sets)))
        }))?;
        scale(audited).map(|scale| parts.map(|part| part / scale))
    };
    let [_, distance, directed_error, half_width] =
        mean(trials.into_iter().filter_map(standardised))?;
    Some(distance + directed_error - half_width)
}
