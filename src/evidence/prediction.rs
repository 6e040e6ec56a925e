//! What a prediction offers under a standard: a region for each radius, growing with it.
//!
//! A truth's score is the least radius whose region holds it. Calibration, verdicts and the audit
//! know regions through this alone, so a new kind of region is one more case here.

use engine::{Column, MeasurementTable};
use lang::contract::{Criterion, End, Interval, Sets};

use super::sample::{Sample, worst_by_group};
use super::weights::weight;

/// A few roundings, relative to the numbers involved. In binary, 0.2 - 0.05 is not exactly 0.15.
const ROUNDING: f64 = 1e-14;

/// The nested regions of one sample.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Prediction {
    /// estimate ± radius
    Plain { estimate: f64 },
    /// estimate ± radius × scale
    Scaled { estimate: f64, scale: f64 },
    /// [lower - radius, upper + radius]. A negative radius narrows it, down to its midpoint.
    Native { estimate: f64, lower: f64, upper: f64 },
}

impl Prediction {
    pub fn estimate(self) -> f64 {
        match self {
            Self::Plain { estimate }
            | Self::Scaled { estimate, .. }
            | Self::Native { estimate, .. } => estimate,
        }
    }

    pub fn score(self, truth: f64) -> f64 {
        let [lower, upper] = self.core();
        self.radius_reaching((lower - truth).max(truth - upper))
    }

    /// The least radius at which it gets no wrong decision.
    pub fn decision_score(self, truth: f64, sets: &Sets) -> f64 {
        let wrong = sets.holding(self.middle()).filter(|(_, set)| !set.contains(&truth));
        wrong.map_or(0.0, |(_, set)| self.critical_radius(set).max(0.0))
    }

    pub fn ends(self, radius: f64) -> [f64; 2] {
        let ([lower, upper], reach) = (self.core(), self.reach(radius));
        [(lower - reach).min(self.middle()), (upper + reach).max(self.middle())]
    }

    /// The ends, each moved onto a threshold that it misses only by rounding.
    pub fn ends_among(
        self,
        radius: f64,
        thresholds: impl Iterator<Item = f64> + Clone,
    ) -> [f64; 2] {
        let ends = self.ends(radius);
        let slack = ROUNDING * ends[0].abs().max(ends[1].abs());
        ends.map(|end| thresholds.clone().find(|at| (at - end).abs() <= slack).unwrap_or(end))
    }

    pub fn width(self, radius: f64) -> f64 {
        let [lower, upper] = self.core();
        (upper - lower + 2.0 * self.reach(radius)).max(0.0)
    }

    /// The radius at which the region leaves a set. It is negative if the estimate is outside.
    pub fn critical_radius(self, set: &Interval) -> f64 {
        if matches!(self, Self::Native { .. }) && !set.contains(&self.middle()) {
            return f64::NEG_INFINITY;
        }
        let [below, above] = set.room(self.core());
        self.radius_reaching(below.min(above))
    }

    /// The largest radius at which the region lies in a set, which falls short of an open end.
    fn depth(self, set: &Interval) -> f64 {
        let (critical, [below, above]) = (self.critical_radius(set), set.room(self.core()));
        let is_open =
            |end: &End, room: f64| room == below.min(above) && !(end.closed && end.at.is_finite());
        let size = self.estimate().abs() + below.min(above).abs();
        let slack = if critical.is_finite() { self.radius_reaching(ROUNDING * size) } else { 0.0 };
        if is_open(&set.lower, below) || is_open(&set.upper, above) {
            (critical - slack).next_down()
        } else {
            critical + slack
        }
    }

    /// The region at radius 0.
    fn core(self) -> [f64; 2] {
        match self {
            Self::Native { lower, upper, .. } => [lower, upper],
            _ => [self.estimate(); 2],
        }
    }

    /// The point to which the region shrinks.
    pub fn middle(self) -> f64 {
        let [lower, upper] = self.core();
        lower.midpoint(upper)
    }

    /// How far the region extends on each side of the core.
    fn reach(self, radius: f64) -> f64 {
        match self {
            Self::Plain { .. } | Self::Native { .. } => radius,
            Self::Scaled { scale, .. } => radius * scale,
        }
    }

    fn radius_reaching(self, distance: f64) -> f64 {
        match self {
            Self::Plain { .. } | Self::Native { .. } => distance,
            Self::Scaled { scale, .. } => distance / scale,
        }
    }
}

/// The predictions of one artifact's samples under one standard.
#[derive(Clone, Copy)]
pub(crate) struct Predictions<'a> {
    pub estimates: Column<'a>,
    pub scales: Option<Column<'a>>,
    /// The lower and upper ends, on the native track.
    pub spreads: Option<[Column<'a>; 2]>,
    pub weights: Option<Column<'a>>,
}

impl<'a> Predictions<'a> {
    pub fn of(criterion: Criterion, artifact: &'a MeasurementTable) -> Self {
        let spread = criterion.spread_column.zip(artifact.spread());
        Self {
            estimates: artifact.column(criterion.coordinate_column),
            scales: criterion.scale_column.map(|column| artifact.column(column)),
            spreads: spread.map(|(lower, spread)| [lower, lower + 1].map(|end| spread.column(end))),
            weights: criterion.weight_column.map(|column| artifact.column(column)),
        }
    }

    /// It is 1 under a standard with no weights, and NaN if it is not a positive number.
    pub fn weight(&self, sample: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weight(weights, sample).unwrap_or(f64::NAN))
    }

    /// The sample's prediction, or why it is invalid under this standard.
    pub fn get(&self, sample: usize) -> Result<Prediction, &'a str> {
        let estimate = self.estimates.get(sample)?;
        if self.weight(sample).is_nan() {
            return Err("the weight is not a positive number");
        }
        if let Some([lower, upper]) = self.spreads {
            return Ok(Prediction::Native {
                estimate,
                lower: lower.get(sample)?,
                upper: upper.get(sample)?,
            });
        }
        match self.scales.map(|scales| scales.get(sample)) {
            None => Ok(Prediction::Plain { estimate }),
            Some(Ok(scale)) if scale > 0.0 => Ok(Prediction::Scaled { estimate, scale }),
            Some(Ok(_)) => Err("the scale is not positive"),
            Some(Err(_)) => Err("the scale is not finite"),
        }
    }

    /// No radius keeps an invalid sample inside.
    pub fn critical_radius(&self, sample: usize, set: &Interval) -> f64 {
        self.get(sample).map_or(f64::NEG_INFINITY, |prediction| prediction.critical_radius(set))
    }

    /// The largest radius that supports the sample.
    pub fn depth(&self, sample: usize, focal: &Interval) -> f64 {
        self.get(sample).map_or(f64::NEG_INFINITY, |prediction| prediction.depth(focal))
    }

    /// What selection orders groups by: the deeper all of a group's estimates lie in the focal set,
    /// the less its nonconformity.
    pub(super) fn nonconformities(
        &self,
        samples: &[Sample],
        focal: &Interval,
    ) -> Vec<(usize, f64)> {
        let nonconformity =
            |sample: &Sample| (sample.group, -self.critical_radius(sample.position, focal));
        worst_by_group(samples.iter().map(nonconformity))
    }
}
