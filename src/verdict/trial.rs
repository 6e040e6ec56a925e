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

    pub fn rule(&self, sample: &Sample) -> Ruling<'a> {
        rule(
            self.estimates.get(sample.position),
            &self.calibrations[self.strata.of_group[sample.group]],
            self.sets,
        )
    }
}
