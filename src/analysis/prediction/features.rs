//! What the predictors know of a case. It all comes from a [`Preview`], which holds no evaluation
//! measurement and nothing that leads to one: no study, trial or file.

use engine::MeasurementTable;
use itertools::Itertools;
use lang::contract::{Criterion, Interval, quantile};

use crate::analysis::Locality;
use crate::evidence::{Calibration, Predictions, Sample, Strata};

/// Each model takes the first so many. A gap is the leader's value against its rival's.
pub(super) const NAMES: [&str; 13] = [
    "leader_error",
    "accuracy_gap",
    "accuracy_certainty",
    "task_error",
    "focal_share",
    "calibration_groups",
    "evaluation_groups",
    "clearance",
    "directed_error_gap",
    "locality_gap",
    "half_width",
    "half_width_gap",
    "half_width_contrast",
];

pub(super) type Features = [f64; NAMES.len()];

/// Each knows what the one before it does, so a gain is due to the features that it adds.
#[derive(Clone, Copy)]
pub(super) enum Model {
    Accuracy,
    Difficulty,
    Mechanism,
}

impl Model {
    pub const ALL: [Self; 3] = [Self::Accuracy, Self::Difficulty, Self::Mechanism];

    pub fn name(self) -> &'static str {
        ["accuracy", "difficulty", "mechanism"][self as usize]
    }

    pub fn features(self) -> usize {
        [3, 7, NAMES.len()][self as usize]
    }
}

/// One lineage, as it looks before its evaluation samples are opened.
pub(crate) struct Preview<'a> {
    /// The primary standard and the strata of each applicable contract.
    pub contracts: Vec<(Criterion<'a>, &'a Strata)>,
    /// Those of the validation role, which alone have rows in the tables.
    pub samples: &'a [Sample],
    pub reference: MeasurementTable,
    /// Those of the nominal methods.
    pub runs: Vec<RunPreview>,
    pub calibration_groups: usize,
    pub evaluation_groups: usize,
}

pub(crate) struct RunPreview {
    pub method: usize,
    pub table: MeasurementTable,
    /// By contract and stratum.
    pub calibrations: Vec<Vec<Calibration>>,
    /// By contract.
    pub localities: Vec<Option<Locality>>,
}

impl Preview<'_> {
    /// Whether some validation sample has a valid prediction from every seed of a method.
    pub(super) fn shows(&self, method: usize) -> bool {
        self.samples.iter().any(|sample| self.error(method, sample).is_some())
    }

    fn runs_of(&self, method: usize) -> impl Iterator<Item = &RunPreview> {
        self.runs.iter().filter(move |run| run.method == method)
    }

    /// Minus q, as a mean over seeds.
    fn error(&self, method: usize, sample: &Sample) -> Option<f64> {
        let errors = self.runs_of(method).map(|run| Some(-run.table.accuracy(sample.position)?));
        errors.collect::<Option<Vec<_>>>().map(mean)
    }
}

/// The two methods with the leader first, which is the more accurate on the validation samples
/// that both predict, and their features. Absent if there are no such samples.
pub(super) fn of_pair(
    preview: &Preview,
    contract: usize,
    mut methods: [usize; 2],
) -> Option<([usize; 2], Features)> {
    let is_shared = |own: &&Sample| methods.iter().all(|&m| preview.error(m, own).is_some());
    let samples = preview.samples.iter().filter(is_shared).copied();
    let samples = samples.sorted_by_key(|sample| sample.group).collect_vec();
    if samples.is_empty() {
        return None;
    }
    let mut errors = methods.map(|method| errors_by_group(preview, method, &samples));
    if mean(errors[1].clone()) < mean(errors[0].clone()) {
        methods.reverse();
        errors.reverse();
    }
    let claim = Claim::new(preview, contract);
    let features = itertools::chain!(
        accuracy(&errors, preview.evaluation_groups),
        difficulty(preview, &claim),
        mechanism(&claim, methods, &samples)
    );
    Some((methods, features.collect_array().expect("each feature has a name")))
}

/// `samples` are in the order of their groups.
fn errors_by_group(preview: &Preview, method: usize, samples: &[Sample]) -> Vec<f64> {
    let groups = samples.chunk_by(|a, b| a.group == b.group);
    groups.map(|group| mean(group.iter().filter_map(|own| preview.error(method, own)))).collect()
}

fn accuracy([leader, rival]: &[Vec<f64>; 2], evaluation_groups: usize) -> [f64; 3] {
    let leads = rival.iter().zip(leader).map(|(rival, leader)| rival - leader).collect_vec();
    let (error, lead) = (mean(leader.clone()), mean(leads.clone()));
    // About the least lead that the evaluation will resolve.
    let resolvable = 2.0 * deviation(&leads) / (evaluation_groups as f64).sqrt();
    [log_error(error), against(lead, error), against(lead, resolvable)]
}

fn difficulty(preview: &Preview, claim: &Claim) -> [f64; 4] {
    let errors = preview.runs.iter().cartesian_product(preview.samples);
    let errors = errors.filter_map(|(run, sample)| Some(-run.table.accuracy(sample.position)?));
    let holds =
        preview.samples.iter().map(|own| f64::from(claim.focal.contains(&claim.truth(own))));
    [
        log_error(median(errors)),
        mean(holds),
        (preview.calibration_groups as f64).ln_1p(),
        (preview.evaluation_groups as f64).ln_1p(),
    ]
}

fn mechanism(claim: &Claim, methods: [usize; 2], samples: &[Sample]) -> [f64; 6] {
    let over_samples = |value: fn(&Claim, &RunPreview, &Sample) -> f64| {
        methods.map(|method| {
            let all = claim.preview.runs_of(method).cartesian_product(samples);
            mean(all.map(|(run, sample)| value(claim, run, sample)))
        })
    };
    let directed = over_samples(|claim, run, sample| claim.directed_error(run, sample));
    let widths = over_samples(|claim, run, sample| claim.half_width(run, sample));
    let locality_gap = match methods.map(|method| claim.error_share(method)) {
        [Some(leader), Some(rival)] => leader - rival,
        _ => 0.0,
    };
    let truths = claim.preview.samples.iter().map(|own| claim.truth(own)).collect_vec();
    [
        against(claim.clearance, deviation(&truths)),
        directed[0] - directed[1],
        locality_gap,
        widths[0].min(widths[1]),
        widths[0] - widths[1],
        (widths[0] - widths[1]).abs(),
    ]
}

/// The parts of one contract's margin.
struct Claim<'a> {
    preview: &'a Preview<'a>,
    index: usize,
    criterion: Criterion<'a>,
    strata: &'a Strata,
    focal: &'a Interval,
    /// The median distance of a truth from the nearer boundary. Errors and widths are measured
    /// against it, so that claims in different units can be compared.
    clearance: f64,
}

impl<'a> Claim<'a> {
    fn new(preview: &'a Preview<'a>, index: usize) -> Self {
        let (criterion, strata) = preview.contracts[index];
        let focal = &criterion.contract.resolved_sets().focal;
        let claim = Self { preview, index, criterion, strata, focal, clearance: 0.0 };
        let distance = |sample| {
            let [below, above] = focal.room([claim.truth(sample); 2]);
            below.min(above).abs()
        };
        Self { clearance: median(preview.samples.iter().map(distance)), ..claim }
    }

    fn truth(&self, sample: &Sample) -> f64 {
        self.preview.reference.column(self.criterion.coordinate_column).truth(sample.position)
    }

    /// Positive away from the boundary nearer to the truth, inwards. An invalid estimate is at -1.
    fn directed_error(&self, run: &RunPreview, sample: &Sample) -> f64 {
        let truth = self.truth(sample);
        let [below, above] = self.focal.room([truth; 2]);
        let inwards = if below <= above { 1.0 } else { -1.0 };
        let estimate = run.table.column(self.criterion.coordinate_column).get(sample.position);
        estimate.map_or(-1.0, |estimate| against(inwards * (estimate - truth), self.clearance))
    }

    /// Of the calibrated region. With no region it is at 1.
    fn half_width(&self, run: &RunPreview, sample: &Sample) -> f64 {
        let radius = run.calibrations[self.index][self.strata.of_group[sample.group]].radius;
        let family = Predictions::of(self.criterion, &run.table).get(sample.position).ok();
        let width = family.zip(radius).map(|(family, radius)| family.width(radius));
        width.map_or(1.0, |width| against(width / 2.0, self.clearance))
    }

    fn error_share(&self, method: usize) -> Option<f64> {
        let shares = self.preview.runs_of(method).map(|run| run.localities[self.index]);
        let shares = shares.flatten().map(|locality| locality.error_share).collect_vec();
        (!shares.is_empty()).then(|| mean(shares))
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
