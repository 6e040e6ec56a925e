//! One run on one contract: its radii, and its estimates for the evaluation samples.

use super::{Ruling, rule};
use crate::calibrate::Calibration;
use crate::contract::{Contract, Sets};
use crate::measure::Column;
use crate::study::{Method, Role, Run, Sample, Strata, Subject};

/// Verdicts are worked out as they are asked for, so a large study holds none in memory.
pub(crate) struct Trial<'a> {
    pub subject: &'a Subject,
    pub contract: &'a Contract,
    pub sets: &'a Sets,
    pub method: &'a Method,
    pub run: &'a Run,
    pub strata: &'a Strata,
    /// By stratum.
    pub calibrations: Vec<Calibration>,
    pub estimates: Column<'a>,
}

impl<'a> Trial<'a> {
    pub fn samples(&self) -> &'a [Sample] {
        self.subject.samples.of(Role::Evaluation)
    }

    /// The radius above which a sample would not be supported, and below which it would.
    pub fn critical_radius(&self, sample: &Sample) -> f64 {
        let room = |estimate| self.sets.focal.room([estimate; 2]);
        self.estimates.get(sample.position).map(room).map_or(f64::NEG_INFINITY, |[a, b]| a.min(b))
    }

    pub fn rule(&self, sample: &Sample) -> Ruling<'a> {
        rule(
            self.estimates.get(sample.position),
            &self.calibrations[self.strata.of_group[sample.group]],
            self.sets,
        )
    }
}
