//! Weighted conformal prediction (Tibshirani et al., arXiv:1904.06019), in which a new group's
//! radius depends on its weight.

use common::diagnostic::{Diagnostic, decimal};
use engine::{Column, is_same_measurement};
use itertools::Itertools;
use lang::contract::Standard;

use super::sample::Sample;

/// Weights that reach the level exactly must not fall short of it by rounding.
const ROUNDING: f64 = 1e-12;

/// One stratum's calibration scores with their weights.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct WeightedScores {
    /// One for each group, as the scores are.
    pub weights: Vec<f64>,
    /// Weights are summed in this unit. So they cannot overflow, and equal ones sum exactly.
    pub(super) unit: f64,
    level: f64,
    /// The scores in ascending order, each with the sum of the weights up to it.
    pub(super) sums: Vec<(f64, f64)>,
}

impl WeightedScores {
    pub(super) fn new(level: f64, scores: &[f64], weights: Vec<f64>) -> Self {
        let unit = weights.iter().copied().reduce(f64::max).unwrap_or(1.0);
        let (mut sums, mut sum) = (vec![], 0.0);
        for (&score, weight) in scores.iter().zip(&weights).sorted_by(|a, b| a.0.total_cmp(b.0)) {
            sum += weight / unit;
            sums.push((score, sum));
        }
        Self { weights, unit, level, sums }
    }

    /// A weight in the unit of the sums.
    pub fn relative(&self, weight: f64) -> f64 {
        weight / self.unit
    }

    pub fn total(&self) -> f64 {
        self.sums.last().map_or(0.0, |&(_, sum)| sum)
    }

    /// How much of a `total` the radius must cover, for a new group of this `relative` weight.
    pub fn needed(&self, total: f64, relative: f64) -> f64 {
        self.level * (total + relative) * (1.0 - ROUNDING)
    }

    /// The score that is the radius for a new group, unless all the scores weigh too little.
    pub(super) fn quantile(&self, weight: f64) -> Option<f64> {
        let needed = self.needed(self.total(), self.relative(weight));
        self.sums.get(self.sums.partition_point(|&(_, sum)| sum < needed)).map(|&(score, _)| score)
    }

    /// The greatest weight of a new group for which the radius is a score that passes the test.
    pub fn heaviest(&self, is_small: impl Fn(f64) -> bool) -> f64 {
        let small = self.sums.iter().take_while(|&&(score, _)| is_small(score));
        (small.last().map_or(0.0, |&(_, sum)| sum) / self.level - self.total()) * self.unit
    }
}

/// How many groups of equal weight would give as steady a mean, by Kish's formula.
pub(crate) fn effective_groups(weights: &[f64]) -> f64 {
    let Some(unit) = weights.iter().copied().reduce(f64::max) else { return 0.0 };
    let sum = |power: i32| weights.iter().map(|weight| (weight / unit).powi(power)).sum::<f64>();
    sum(1).powi(2) / sum(2)
}

/// A sample's weight, if it is one.
pub(super) fn weight(weights: Column, sample: usize) -> Option<f64> {
    weights.get(sample).ok().filter(|&weight| weight > 0.0)
}

/// Each group must have one positive weight. A sample comes once for each claim that shares its
/// radius, and `name` gives its id.
pub(crate) fn check_weights<'a>(
    standard: &Standard,
    weights: impl IntoIterator<Item = (&'a Sample, f64)>,
    name: impl Fn(&Sample) -> String,
) -> Result<(), Diagnostic> {
    let fault = |title: &str, label: String, help: &str| {
        Diagnostic::error("bad-weight", title).at(&standard.span, label).help(help)
    };
    let mut firsts = std::collections::HashMap::new();
    for (sample, weight) in weights {
        if !(weight > 0.0 && weight.is_finite()) {
            let value =
                if weight.is_finite() { decimal(weight) } else { "no finite number".to_owned() };
            let label = format!("gives {value} for sample {}", name(sample));
            let help = "leave out the samples that cannot occur in evaluation, or mend the formula";
            return Err(fault("a weight must be finite and positive", label, help));
        }
        let (first, other) = *firsts.entry(sample.group).or_insert((sample, weight));
        if !is_same_measurement(weight, other, weight) {
            let [weight, other] = [weight, other].map(decimal);
            let (first, id) = (name(first), name(sample));
            let (label, help) = match first == id {
                true => (
                    format!("gives {other} for sample {id}, and a joint claim gives {weight}"),
                    "give the claims of a joint region one formula",
                ),
                false => (
                    format!("gives {other} for sample {first}, but {weight} for sample {id}"),
                    "weigh by an input that all the samples of a group share",
                ),
            };
            return Err(fault("a group must have one weight", label, help));
        }
    }
    Ok(())
}
