//! `scores.json` and `regions.json`: as much of each contract as a figure can show, under its
//! primary standard. They stay small however many samples there are, and so does the page.

use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::format::FORMAT;
use crate::evidence::{Calibration, Verdict};
use crate::trial::{Audited, Trial};

/// The points of one file, which its excerpts share.
const POINTS: usize = 24_000;

/// A method's excerpt of one contract.
#[derive(Serialize, Deserialize)]
pub(crate) struct Excerpt<T> {
    pub object: String,
    pub claim: String,
    pub method: String,
    /// The method's first seed, which stands for the others.
    pub seed: Option<u64>,
    #[serde(flatten)]
    pub content: T,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Excerpts<T> {
    format: u32,
    pub excerpts: Vec<Excerpt<T>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct CalibrationScores {
    pub stratum: String,
    pub groups: usize,
    pub rank: usize,
    pub radius: Option<f64>,
    /// Under `reweight`, which has no one rank or radius.
    #[serde(default)]
    pub effective_groups: Option<f64>,
    /// The groups whose score is infinite.
    pub invalid: usize,
    /// The finite scores, ascending, or some that are evenly spaced in rank.
    pub scores: Vec<f64>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Regions {
    /// The count of each verdict over all seeds, in the order of [`Verdict::ALL`].
    pub verdicts: [usize; 5],
    /// How many verdicts cover the truth. Absent under a standard with no regions.
    pub covered: Option<usize>,
    /// The evaluation samples of one seed.
    pub samples: usize,
    /// All those samples, or some that are evenly spaced in the study's order.
    pub cases: Vec<RegionCase>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct RegionCase {
    pub verdict: Verdict,
    pub estimate: Option<f64>,
    pub lower: Option<f64>,
    pub upper: Option<f64>,
    pub truth: Option<f64>,
    pub covered: Option<bool>,
}

pub(crate) fn scores(trials: &[&Trial]) -> Excerpts<CalibrationScores> {
    let firsts = by_method(trials, |trial| trial).into_iter().map(|runs| *runs[0]);
    let mut strata = vec![];
    for trial in firsts.filter(|trial| trial.criterion.standard.conformal().is_some()) {
        let calibrations = trial.strata.names.iter().zip(&trial.verdicts.calibrations);
        strata.extend(calibrations.map(|stratum| (trial, stratum)));
    }
    let most = share_of_points(strata.len());
    let excerpts = strata.par_iter().map(|&(trial, (stratum, calibration))| {
        Excerpt::new(trial, CalibrationScores::new(stratum, calibration, most))
    });
    Excerpts { format: FORMAT, excerpts: excerpts.collect() }
}

pub(crate) fn regions(audited: &[Audited]) -> Excerpts<Regions> {
    let methods = by_method(audited, |audited| &audited.trial);
    let most = share_of_points(methods.len());
    let excerpts =
        methods.par_iter().map(|runs| Excerpt::new(&runs[0].trial, Regions::new(runs, most)));
    Excerpts { format: FORMAT, excerpts: excerpts.collect() }
}

/// The runs of each method on each contract, in the study's order.
fn by_method<'t, 'a: 't, T>(
    all: &'t [T],
    trial: impl Fn(&'t T) -> &'t Trial<'a>,
) -> Vec<Vec<&'t T>> {
    let primary = || all.iter().filter(|&run| trial(run).criterion.is_primary);
    let key = |run: &'t T| {
        let trial = trial(run);
        (trial.subject.id, trial.criterion.coordinate_column, trial.run.method)
    };
    let mut runs = primary().into_group_map_by(|&run| key(run));
    primary().filter_map(|run| runs.remove(&key(run))).collect()
}

pub(crate) fn run_name(method: &str, seed: Option<u64>) -> String {
    seed.map_or(method.to_owned(), |seed| format!("{method}, seed {seed}"))
}

/// How many points each of so many excerpts gets.
pub(crate) fn share_of_points(excerpts: usize) -> usize {
    (POINTS / excerpts.max(1)).clamp(20, 100)
}

/// At most `most` of the items, evenly spaced, with the first and the last.
pub(crate) fn evenly<T>(items: &[T], most: usize) -> impl Iterator<Item = &T> {
    let taken = items.len().min(most);
    (0..taken).map(move |step| &items[step * (items.len() - 1) / (taken - 1).max(1)])
}

impl<T> Excerpt<T> {
    pub fn contract(&self) -> (&str, &str) {
        (&self.object, &self.claim)
    }

    fn new(trial: &Trial, content: T) -> Self {
        Self {
            object: trial.subject.object.name.clone(),
            claim: trial.contract.claim.clone(),
            method: trial.method.name.clone(),
            seed: trial.run.seed,
            content,
        }
    }
}

impl CalibrationScores {
    fn new(stratum: &str, calibration: &Calibration, most: usize) -> Self {
        let mut finite = calibration.scores.clone();
        finite.retain(|score| score.is_finite());
        finite.sort_unstable_by(f64::total_cmp);
        Self {
            stratum: stratum.to_owned(),
            groups: calibration.groups(),
            rank: calibration.rank,
            radius: calibration.radius,
            effective_groups: calibration.effective_groups(),
            invalid: calibration.groups() - finite.len(),
            scores: evenly(&finite, most).copied().collect(),
        }
    }
}

impl Regions {
    fn new(runs: &[&Audited], most: usize) -> Self {
        let (mut verdicts, mut covered) = ([0; Verdict::ALL.len()], 0);
        for run in runs {
            for sample in &*run.trial.by_verdict(run.trial.samples()) {
                let (ruling, audit) = run.audit(sample);
                verdicts[ruling.verdict as usize] += 1;
                covered += usize::from(audit.covered == Some(true));
            }
        }
        let (first, samples) = (runs[0], &runs[0].trial.by_verdict(runs[0].trial.samples()));
        let case = |sample| {
            let (ruling, audit) = first.audit(sample);
            RegionCase {
                verdict: ruling.verdict,
                estimate: ruling.estimate,
                lower: ruling.region().map(|region| region.ends[0]),
                upper: ruling.region().map(|region| region.ends[1]),
                truth: Some(audit.truth),
                covered: audit.covered,
            }
        };
        Self {
            verdicts,
            covered: first.trial.criterion.standard.has_regions().then_some(covered),
            samples: samples.len(),
            cases: evenly(samples, most).map(case).collect(),
        }
    }
}
