//! What the predictors know of a case. It all comes from a [`Preview`], which holds no evaluation
//! measurement and nothing that leads to one: no study, trial or file.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use engine::{Column, MeasurementTable};
use itertools::{Itertools, chain};
use lang::contract::{Interval, quantile};
use serde::{Deserialize, Serialize};

use crate::analysis::measurements::Locality;
use crate::evidence::{Sample, Verdicts};

/// A gap is the leader's value against its rival's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Feature {
    LeaderError,
    AccuracyGap,
    AccuracyCertainty,
    TaskError,
    FocalShare,
    CalibrationGroups,
    EvaluationGroups,
    Clearance,
    DirectedErrorGap,
    LocalityGap,
    HalfWidth,
    HalfWidthGap,
    HalfWidthContrast,
}

pub(super) type Features = BTreeMap<Feature, f64>;

/// Each model knows what the one before it does, so a gain is due to the features that it adds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Model {
    Accuracy,
    Difficulty,
    Mechanism,
}

impl Model {
    pub(super) const ALL: [Self; 3] = [Self::Accuracy, Self::Difficulty, Self::Mechanism];
    pub(super) const BASELINES: [Self; 2] = [Self::Accuracy, Self::Difficulty];

    pub(super) fn features(self, all: &Features) -> impl Iterator<Item = (&Feature, &f64)> {
        match self {
            Self::Accuracy => all.range(..Feature::TaskError),
            Self::Difficulty => all.range(..Feature::Clearance),
            Self::Mechanism => all.range(..),
        }
    }
}

/// One claim on one lineage, as it looks before the evaluation samples are opened.
pub(super) struct Preview<'a> {
    /// The validation samples, which alone have rows in the tables.
    pub samples: &'a [Sample],
    pub truths: Column<'a>,
    pub focal: &'a Interval,
    /// The runs of the nominal methods.
    pub runs: Vec<RunPreview<'a>>,
    pub calibration_groups: usize,
    pub evaluation_groups: usize,
    /// It is the same for every pair.
    pub difficulty: OnceLock<[(Feature, f64); 4]>,
}

pub(super) struct RunPreview<'a> {
    pub method: usize,
    pub table: &'a MeasurementTable,
    /// The validation samples under the calibrated radii.
    pub verdicts: Verdicts<'a>,
    pub locality: Option<Locality>,
}

impl Preview<'_> {
    /// Whether some validation sample has a valid prediction from every seed of a method.
    pub fn has_predictions(&self, method: usize) -> bool {
        self.samples.iter().any(|sample| self.error(method, sample).is_some())
    }

    /// The two methods with the leader first, which is the more accurate on the validation samples
    /// that both predict, and their features. Absent if there are no such samples.
    pub fn features(&self, mut methods: [usize; 2]) -> Option<([usize; 2], Features)> {
        let mut shared = self.samples.to_vec();
        shared.retain(|sample| methods.iter().all(|&method| self.error(method, sample).is_some()));
        shared.sort_by_key(|sample| sample.group);
        if shared.is_empty() {
            return None;
        }
        let mut errors = methods.map(|method| {
            let error = |sample| self.error(method, sample);
            let groups = shared.chunk_by(|a, b| a.group == b.group);
            groups.map(|group| mean(group.iter().filter_map(error))).collect_vec()
        });
        if mean(errors[1].clone()) < mean(errors[0].clone()) {
            methods.reverse();
            errors.reverse();
        }
        let features = chain!(
            self.accuracy(&errors),
            *self.difficulty.get_or_init(|| self.difficulty()),
            self.mechanism(methods, &shared)
        );
        Some((methods, features.collect()))
    }

    /// From the errors of each group.
    fn accuracy(&self, [leader, rival]: &[Vec<f64>; 2]) -> [(Feature, f64); 3] {
        let leads = rival.iter().zip(leader).map(|(rival, leader)| rival - leader).collect_vec();
        let (error, lead) = (mean(leader.clone()), mean(leads.clone()));
        // About the least lead that the evaluation will resolve.
        let resolvable = 2.0 * deviation(&leads) / (self.evaluation_groups as f64).sqrt();
        [
            (Feature::LeaderError, log_error(error)),
            (Feature::AccuracyGap, against(lead, error)),
            (Feature::AccuracyCertainty, against(lead, resolvable)),
        ]
    }

    fn difficulty(&self) -> [(Feature, f64); 4] {
        let errors = self.runs.iter().cartesian_product(self.samples);
        let errors = errors.filter_map(|(run, sample)| Some(-run.table.accuracy(sample.position)?));
        let holds = self.all_truths().map(|truth| f64::from(self.focal.contains(&truth)));
        [
            (Feature::TaskError, log_error(median(errors))),
            (Feature::FocalShare, mean(holds)),
            (Feature::CalibrationGroups, (self.calibration_groups as f64).ln_1p()),
            (Feature::EvaluationGroups, (self.evaluation_groups as f64).ln_1p()),
        ]
    }

    fn mechanism(&self, methods: [usize; 2], shared: &[Sample]) -> [(Feature, f64); 6] {
        // Errors and widths are measured against the median distance of a truth from the nearer
        // boundary, so that claims in different units can be compared.
        let rooms = self.all_truths().map(|truth| self.focal.room([truth; 2]));
        let clearance = median(rooms.map(|[below, above]| below.min(above).abs()));
        let over_samples = |value: &dyn Fn(&Verdicts, &Sample) -> f64| {
            methods.map(|method| {
                let all = self.runs_of(method).cartesian_product(shared);
                mean(all.map(|(run, sample)| value(&run.verdicts, sample)))
            })
        };
        // An error is positive inwards from the nearer boundary, and an invalid estimate is at -1.
        let directed = over_samples(&|verdicts, sample| {
            let truth = self.truths.truth(sample.position);
            let [below, above] = self.focal.room([truth; 2]);
            let inwards = if below <= above { 1.0 } else { -1.0 };
            let estimate = verdicts.predictions.estimates.get(sample.position);
            estimate.map_or(-1.0, |estimate| against(inwards * (estimate - truth), clearance))
        });
        // A verdict with no region is at 1.
        let widths = over_samples(&|verdicts, sample| {
            let region = verdicts.ruling(sample).reach;
            region.map_or(1.0, |region| against(region.width() / 2.0, clearance))
        });
        let [leader, rival] = methods.map(|method| {
            let localities = self.runs_of(method).filter_map(|run| run.locality);
            let shares = localities.map(|locality| locality.error_share).collect_vec();
            (!shares.is_empty()).then(|| mean(shares))
        });
        [
            (Feature::Clearance, against(clearance, deviation(&self.all_truths().collect_vec()))),
            (Feature::DirectedErrorGap, directed[0] - directed[1]),
            (Feature::LocalityGap, leader.zip(rival).map_or(0.0, |(leader, rival)| leader - rival)),
            (Feature::HalfWidth, widths[0].min(widths[1])),
            (Feature::HalfWidthGap, widths[0] - widths[1]),
            (Feature::HalfWidthContrast, (widths[0] - widths[1]).abs()),
        ]
    }

    fn all_truths(&self) -> impl Iterator<Item = f64> {
        self.samples.iter().map(|sample| self.truths.truth(sample.position))
    }

    fn runs_of(&self, method: usize) -> impl Iterator<Item = &RunPreview<'_>> {
        self.runs.iter().filter(move |run| run.method == method)
    }

    /// Minus q, as a mean over seeds.
    fn error(&self, method: usize, sample: &Sample) -> Option<f64> {
        let errors = self.runs_of(method).map(|run| Some(-run.table.accuracy(sample.position)?));
        errors.collect::<Option<Vec<_>>>().map(mean)
    }
}

/// A ratio squeezed into [-1, 1], so that one diverged method cannot rule a fit. It is a half
/// where `value` equals `scale`.
fn against(value: f64, scale: f64) -> f64 {
    match value / (value.abs() + scale) {
        _ if value == 0.0 => 0.0,
        ratio if ratio.is_nan() => 1.0_f64.copysign(value),
        ratio => ratio,
    }
}

/// Relative errors beyond these bounds are as good as exact, or as bad as any.
fn log_error(error: f64) -> f64 {
    error.clamp(1e-6, 1e2).ln()
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let values = values.into_iter().collect_vec();
    values.iter().map(|value| value / values.len() as f64).sum()
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    quantile(values.map(|value| (value, 1.0)), 0.5)
}

fn deviation(values: &[f64]) -> f64 {
    let centre = mean(values.iter().copied());
    mean(values.iter().map(|value| (value - centre).powi(2))).sqrt()
}
