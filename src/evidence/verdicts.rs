//! The verdicts on a batch of samples. Nothing here can name a truth of theirs.

use lang::contract::Guarantee;

use super::calibration::Calibration;
use super::prediction::Predictions;
use super::rule::Rule;
use super::ruling::Ruling;
use super::sample::Sample;
use super::selection::{GroupSelection, select};

/// `calibrations` has one for each stratum. Under selection the verdicts within each of the
/// `batches` depend on each other.
pub(crate) fn judge<'a>(
    rule: Rule<'a>,
    predictions: Predictions<'a>,
    calibrations: Vec<Calibration>,
    batches: &[&[Sample]],
) -> Verdicts<'a> {
    let selection = match rule.guarantee {
        Guarantee::Selection { fdr } => {
            Some(select(rule, fdr, predictions, &calibrations, batches))
        }
        Guarantee::Conformal(_) => None,
    };
    Verdicts { rule, predictions, calibrations, selection, widening: 1.0 }
}

/// A region's verdict is worked out when it is asked for, so a large study holds none in memory.
pub(crate) struct Verdicts<'a> {
    pub rule: Rule<'a>,
    pub predictions: Predictions<'a>,
    /// One for each stratum.
    pub calibrations: Vec<Calibration>,
    /// What every radius has been multiplied by.
    pub widening: f64,
    /// Under selection, what it found for each group.
    selection: Option<Vec<GroupSelection>>,
}

impl<'a> Verdicts<'a> {
    pub fn calibration(&self, sample: &Sample) -> &Calibration {
        &self.calibrations[self.rule.strata.of(sample)]
    }

    /// The largest radius that supports a sample.
    pub fn depth(&self, sample: usize) -> f64 {
        self.predictions.depth(sample, &self.rule.deciding(&self.rule.sets.focal))
    }

    pub fn ruling(&self, sample: &Sample) -> Ruling<'a> {
        match &self.selection {
            Some(groups) => {
                groups[sample.group].ruling(self.predictions.estimates.get(sample.position))
            }
            None => self.ruling_on(self.predictions, sample),
        }
    }

    /// What the same radius makes of another prediction for the sample.
    pub fn ruling_on<'p>(&self, predictions: Predictions<'p>, sample: &Sample) -> Ruling<'p> {
        let radius = self.calibration(sample).radius_at(predictions.weight(sample.position));
        Ruling::at_radius(predictions.get(sample.position), radius, self.rule)
    }

    /// What the radius of `other` makes of this prediction for the sample. Selection has no radius
    /// to exchange, and keeps its verdict.
    pub fn ruling_with_radius_of(&self, other: &Self, sample: &Sample) -> Ruling<'a> {
        if self.selection.is_some() {
            return self.ruling(sample);
        }
        // A radius means nothing without the scale that it was calibrated on.
        let predictions = Predictions { scales: other.predictions.scales, ..self.predictions };
        other.ruling_on(predictions, sample)
    }

    /// Multiplies every radius.
    pub fn widen(&mut self, factor: f64) {
        self.widening *= factor;
        self.calibrations.iter_mut().for_each(|calibration| calibration.widen(factor));
    }
}
