//! Tells whether predictions are their references on another scale.
//!
//! A bad model is noisy, biased or damped. Values on another scale differ from that in two ways at
//! once: they follow the reference closely, and they are several times off.

use serde::{Deserialize, Serialize};

const FEWEST_PAIRS: usize = 8;
/// A smaller factor, up or down, could be a model's own error.
const LEAST_FACTOR: f64 = 4.0;
/// The share of the predictions' sum of squares that a factor alone must explain.
const EXPLAINED_BY_FACTOR: f64 = 0.95;
/// The share of their variance that a factor with an offset must explain.
const EXPLAINED_BY_LINE: f64 = 0.8;
/// In standard deviations.
const LEAST_OFFSET: f64 = 3.0;

/// Predictions are about `factor` × reference + `offset`.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub(super) struct Relation {
    pub factor: f64,
    pub offset: f64,
    pub reference: Summary,
    pub predicted: Summary,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub(super) struct Summary {
    pub mean: f64,
    pub sd: f64,
}

impl Summary {
    fn of(values: impl ExactSizeIterator<Item = f64> + Clone) -> Self {
        let centre = mean(values.clone());
        Self { mean: centre, sd: mean(values.map(|value| (value - centre).powi(2))).sqrt() }
    }

    pub fn rms(self) -> f64 {
        self.mean.hypot(self.sd)
    }
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let len = values.len() as f64;
    values.sum::<f64>() / len
}

impl Relation {
    /// From pairs of a reference's value and its prediction. Nothing if they are on one scale, or
    /// are too loosely related to tell.
    pub fn between(pairs: &[(f64, f64)]) -> Option<Self> {
        if pairs.len() < FEWEST_PAIRS {
            return None;
        }
        let reference = Summary::of(pairs.iter().map(|pair| pair.0));
        let predicted = Summary::of(pairs.iter().map(|pair| pair.1));
        let covariance =
            mean(pairs.iter().map(|(r, p)| (r - reference.mean) * (p - predicted.mean)));
        let slope = covariance / reference.sd.powi(2);
        let ratio = (covariance + reference.mean * predicted.mean) / reference.rms().powi(2);
        let correlation = covariance / (reference.sd * predicted.sd);
        if !(correlation.is_finite() && correlation >= 0.5) {
            return None;
        }
        let line = Self {
            factor: slope,
            offset: predicted.mean - slope * reference.mean,
            reference,
            predicted,
        };
        let multiple = Self { factor: ratio, offset: 0.0, ..line };

        // An offset is believed only if it halves what a factor leaves unexplained.
        let rounding = (f64::from(f32::EPSILON) * predicted.rms()).powi(2);
        let left = multiple.unexplained(pairs);
        if left <= 2.0 * line.unexplained(pairs) + rounding && (0.5..2.0).contains(&(slope / ratio))
        {
            let fits = left <= (1.0 - EXPLAINED_BY_FACTOR) * predicted.rms().powi(2);
            return (fits && ratio.max(1.0 / ratio) >= LEAST_FACTOR).then_some(multiple);
        }
        // A small slope alone is what a model does that hedges towards the mean.
        let is_off = slope >= LEAST_FACTOR || line.is_displaced();
        (correlation.powi(2) >= EXPLAINED_BY_LINE && is_off).then_some(line)
    }

    /// The mean square of what this relation misses.
    fn unexplained(&self, pairs: &[(f64, f64)]) -> f64 {
        mean(pairs.iter().map(|(r, p)| (p - self.factor * r - self.offset).powi(2)))
    }

    /// Whether the means are far apart, both for their size and for the values' spread.
    fn is_displaced(&self) -> bool {
        let Self { reference, predicted, .. } = self;
        let apart = (predicted.mean - reference.mean).abs();
        let larger = predicted.mean.abs().max(reference.mean.abs());
        apart >= larger * (1.0 - 1.0 / LEAST_FACTOR)
            && apart >= LEAST_OFFSET * reference.sd.min(predicted.sd)
    }
}
