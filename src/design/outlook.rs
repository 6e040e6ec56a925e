//! A method's support, with the validation samples standing in for both calibration and evaluation.

use engine::MeasurementTable;
use itertools::Itertools;
use lang::contract::quantile;

use super::{HeldRows, Stratum, Validation};
use crate::controls::{Counts, Judge};
use crate::evidence::{Predictions, Scores, Verdict};
use crate::study::Method;

pub(crate) struct Outlook<'a> {
    pub method: &'a Method,
    /// Absent if it has no valid prediction for a validation sample.
    pub expected: Option<Expected>,
}

pub(crate) struct Expected {
    pub groups: usize,
    pub support: f64,
    /// The median of its regions', if it has any.
    pub width: Option<f64>,
}

/// The mean over those of a method's seeds that have predictions, and the fewest groups of any.
pub(super) fn expected(
    stratum: &Stratum,
    method: usize,
    validation: &Validation,
) -> Option<Expected> {
    let runs = stratum.subject.runs.iter().zip(&validation.artifacts);
    let own = runs.filter(|(run, _)| run.method == method);
    let seeds =
        own.filter_map(|(_, own)| of_run(stratum, own, &validation.reference)).collect_vec();
    Some(Expected {
        groups: seeds.iter().map(|seed| seed.groups).min()?,
        support: seeds.iter().map(|seed| seed.support).sum::<f64>() / seeds.len() as f64,
        width: median(seeds.iter().filter_map(|seed| seed.width).collect()),
    })
}

fn of_run(
    stratum: &Stratum,
    predictions: &HeldRows,
    reference: &MeasurementTable,
) -> Option<Expected> {
    let (criterion, artifact) = (stratum.criterion, &predictions.table);
    let samples = stratum.samples.iter();
    let samples = samples.filter(|own| predictions.held.binary_search(&own.position).is_ok());
    // A file may fill the rows that it does not predict with NaN.
    if samples.clone().all(|sample| artifact.fault(sample.position).is_some()) {
        return None;
    }
    let scores = Scores::new(&stratum.subject.object, criterion, artifact, reference);
    let scores = samples.clone().map(|sample| (sample.group, scores.get(sample.position)));
    let judge = Judge::new(criterion.contract, scores).or_largest_score();

    let families = Predictions::of(criterion, artifact);
    let truths = reference.column(criterion.coordinate_column);
    let (mut supported, mut widths) = (Counts::default(), vec![]);
    for sample in samples {
        let family = families.get(sample.position).ok();
        let (verdict, _) = judge.judge(family, truths.truth(sample.position));
        supported.add((0, sample.group), verdict == Verdict::Supported);
        widths.extend(family.zip(judge.radius()).map(|(family, radius)| family.width(radius)));
    }
    let support = if stratum.has_enough_groups() { supported.share() } else { 0.0 };
    Some(Expected { groups: supported.groups(), support, width: median(widths) })
}

fn median(values: Vec<f64>) -> Option<f64> {
    (!values.is_empty()).then(|| quantile(values.into_iter().map(|value| (value, 1.0)), 0.5))
}
