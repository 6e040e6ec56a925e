//! The interpreter's outputs as rows: validity, coordinates and accuracy.

use common::diagnostic::count;
use common::{ReadError, Remedy};
use itertools::Itertools;
use lang::contract::Metric;
use lang::plan::{NodeId, Plan, PlannedAccuracy};

use super::Rows;
use super::interpreter::Outputs;

/// With the `reference`'s outputs, the rows have their accuracy.
pub(super) fn rows(
    plan: &Plan,
    samples: &[usize],
    outputs: &Outputs,
    reference: Option<&Outputs>,
) -> Rows {
    let mut rows =
        Rows { samples: samples.to_vec(), values: vec![], faults: vec![], were_read: true };
    let accuracy = plan.accuracy.as_ref().zip(reference);
    for (at, &sample) in samples.iter().enumerate() {
        rows.values.extend(plan.coordinates.iter().map(|&node| outputs.of(node, at)[0]));
        let error = accuracy
            .map(|(accuracy, reference)| error(accuracy, &accuracy.errors, outputs, reference, at));
        rows.values.push(error.map_or(f64::NAN, |error| 0.0 - error));
        let mut bad =
            plan.validity.iter().map(|&(field, node)| (field, outputs.of(node, at)[0] as usize));
        if let Some((field, bad)) = bad.find(|&(_, bad)| bad > 0) {
            let message =
                format!("`{}` has {}", plan.fields[field].name, count(bad, "non-finite value"));
            rows.faults.push((sample, ReadError::of_sample(message).with(Remedy::Mask)));
        }
    }
    rows
}

/// Under `rmse`, a reference's accuracy is that of a prediction of zeros, which tells what is small.
pub(super) fn of_reference(
    plan: &Plan,
    samples: &[usize],
    outputs: &Outputs,
    with_accuracy: bool,
) -> Rows {
    let mut rows = rows(plan, samples, outputs, None);
    if let Some(accuracy) =
        plan.accuracy.as_ref().filter(|it| with_accuracy && !it.sizes.is_empty())
    {
        for (at, row) in rows.values.chunks_mut(plan.coordinates.len() + 1).enumerate() {
            row[plan.coordinates.len()] = -error(accuracy, &accuracy.sizes, outputs, outputs, at);
        }
    }
    rows
}

/// The first sample of a reference that has values in cells that were masked for being missing.
pub(super) fn unexpected_values(
    plan: &Plan,
    samples: &[usize],
    reference: &Outputs,
) -> Option<(usize, ReadError)> {
    let mut counts = samples.iter().enumerate().cartesian_product(&plan.unexpected);
    counts.find_map(|((at, &sample), &(field, node))| {
        let values = Some(reference.of(node, at)[0] as usize).filter(|&values| values > 0)?;
        let why = format!(
            "`{}` has {} where the first sample has none, but the mask needs the same cells \
             to be missing throughout",
            plan.fields[field].name,
            count(values, "value")
        );
        Some((sample, ReadError::of_sample(why)))
    })
}

/// The first sample of a reference on items that is 0 throughout in what `nrmse` divides by. Most
/// often that is the third component of a flat mesh, which would leave every method without a Q.
pub(super) fn zero_scale(
    plan: &Plan,
    samples: &[usize],
    reference: &Outputs,
) -> Option<(usize, ReadError)> {
    let accuracy =
        plan.accuracy.as_ref().filter(|it| it.metric == Metric::Nrmse && !plan.items.is_empty())?;
    let mut scales =
        samples.iter().enumerate().cartesian_product(accuracy.scales.iter().zip(&accuracy.names));
    let ((_, &sample), (_, name)) = scales
        .find(|((at, _), (node, _))| reference.of(**node, *at).iter().all(|&it| it == 0.0))?;
    let why = format!(
        "{name} is 0 throughout, and `nrmse` divides by its size; \
         leave it out of the schema, or choose another `accuracy`"
    );
    Some((sample, ReadError::of_sample(why)))
}

fn error(
    accuracy: &PlannedAccuracy,
    errors: &[NodeId],
    artifact: &Outputs,
    reference: &Outputs,
    at: usize,
) -> f64 {
    let fields = errors.iter().zip(&accuracy.scales);
    let fields = fields.map(|(&error, &scale)| (artifact.of(error, at), reference.of(scale, at)));
    let ratio = |error: f64, scale: f64| error.sqrt() / scale.sqrt();
    match accuracy.metric {
        Metric::RelativeL2 | Metric::Rmse => {
            let (error, scale) =
                fields.fold((0.0, 0.0), |sum, (error, scale)| (sum.0 + error[0], sum.1 + scale[0]));
            ratio(error, scale)
        }
        Metric::Nrmse | Metric::Vrmse => {
            let over_frames = |(errors, scales): (&[f64], &[f64])| {
                errors.iter().zip(scales).map(|(&error, &scale)| ratio(error, scale)).sum::<f64>()
                    / errors.len() as f64
            };
            fields.map(over_frames).sum::<f64>() / accuracy.errors.len() as f64
        }
    }
}
