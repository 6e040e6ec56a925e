//! Where the validation references put a claim's coordinate.

use engine::Column;
use itertools::Itertools;
use lang::contract::{Interval, Sets};
use serde::Serialize;

use crate::controls::{Counts, Estimate, RISK};
use crate::evidence::{Prediction, Sample, count_groups};
use crate::study::Samples;

/// In each share, as in S, every group weighs the same. With no validation groups, all are absent.
#[derive(Default, Serialize)]
pub(crate) struct TruthShares {
    pub validation_groups: usize,
    /// This is also the support of a perfect method.
    pub focal: Option<Estimate>,
    #[serde(skip)]
    pub outside: Option<f64>,
    pub complement: Option<f64>,
    pub neither: Option<f64>,
    /// The largest radius at which exact estimates keep half of a perfect method's support.
    pub half_radius: Option<f64>,
}

impl TruthShares {
    pub(super) fn of(all: &Samples, samples: &[Sample], truths: Column, sets: &Sets) -> Self {
        if samples.is_empty() {
            return Self::default();
        }
        let independent = all.independent(samples);
        let count = |holds: &dyn Fn(&f64) -> bool| {
            let mut counts = Counts::default();
            for sample in samples {
                counts.add((0, independent(sample)), holds(&truths.truth(sample.position)));
            }
            counts
        };
        let is_true = |truth: &f64| sets.focal.contains(truth);
        let is_false = |truth: &f64| sets.complements.iter().any(|(_, set)| set.contains(truth));
        Self {
            validation_groups: count_groups(samples),
            focal: Some(count(&is_true).rate(RISK / 2.0)),
            outside: Some(count(&|truth| !is_true(truth)).share()),
            complement: Some(count(&is_false).share()),
            neither: Some(count(&|truth| !is_true(truth) && !is_false(truth)).share()),
            half_radius: half_radius(samples, truths, &sets.focal),
        }
    }
}

fn half_radius(samples: &[Sample], truths: Column, focal: &Interval) -> Option<f64> {
    let sizes = samples.iter().counts_by(|sample| sample.group);
    let mut radii = vec![];
    for sample in samples {
        let estimate = truths.truth(sample.position);
        if focal.contains(&estimate) {
            let weight = 1.0 / sizes[&sample.group] as f64;
            radii.push((Prediction::Plain { estimate }.critical_radius(focal), weight));
        }
    }
    radii.sort_by(|a, b| b.0.total_cmp(&a.0));
    // A hair less, so that rounding in the weights cannot spoil an exact half.
    let mut missing = radii.iter().map(|(_, weight)| weight).sum::<f64>() * (0.5 - 1e-12);
    for (radius, weight) in radii {
        missing -= weight;
        if missing <= 0.0 {
            return Some(radius);
        }
    }
    None
}
