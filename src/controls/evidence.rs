//! The one way from the controls and forecasts to a level, a radius and an audited verdict.

use lang::contract::{Conformal, Contract, Guarantee, Sets, Standard};

use super::binomial::lower_bound;
use crate::evidence::{Calibration, Prediction, Ruling, Verdict, audit};

/// What a standard asks of a region. Selection has none, so it stands for the region that misses
/// as often as it may discover falsely.
pub(crate) struct Demand {
    conformal: Conformal,
    groups_needed: usize,
}

impl Demand {
    pub fn of(standard: &Standard) -> Self {
        let conformal = match &standard.guarantee {
            Guarantee::Conformal(conformal) => (**conformal).clone(),
            Guarantee::Selection { fdr } => {
                Conformal { level: fdr.complement(), confidence: None, scale: None, joint: None }
            }
        };
        Self { conformal, groups_needed: standard.groups_needed() }
    }

    pub fn level(&self) -> f64 {
        self.conformal.level.value()
    }

    pub fn groups_needed(&self) -> usize {
        self.groups_needed
    }

    /// The coverage that a radius from so many groups falls below with a chance of `risk`.
    pub fn coverage_at_worst(&self, groups: usize, risk: f64) -> f64 {
        let rank = self.conformal.rank(groups);
        // That coverage has the beta distribution whose quantile is the binomial bound.
        if rank > groups { 0.0 } else { lower_bound(rank, groups, risk) }
    }
}

/// A contract, with one artifact's own calibration at the level of its primary standard.
pub(crate) struct Judge<'a> {
    sets: &'a Sets,
    calibration: Calibration,
}

impl<'a> Judge<'a> {
    /// From each sample's group and score.
    pub fn new(contract: &'a Contract, scores: impl IntoIterator<Item = (usize, f64)>) -> Self {
        let calibration = Calibration::new(&Demand::of(contract.primary()).conformal, scores);
        Self { sets: contract.resolved_sets(), calibration }
    }

    /// Where the groups are too few for the level, takes their largest score as the radius. That
    /// is a forecast, with no guarantee.
    pub fn or_largest_score(mut self) -> Self {
        let calibration = &mut self.calibration;
        if calibration.rank > calibration.groups() {
            let largest = calibration.scores.iter().copied().reduce(f64::max);
            calibration.rank = calibration.groups();
            calibration.radius = largest.filter(|score| score.is_finite());
        }
        self
    }

    pub fn radius(&self) -> Option<f64> {
        self.calibration.radius
    }

    /// The verdict, and whether it names the set that holds the truth. An invalid sample has no
    /// family.
    pub fn judge(&self, family: Option<Prediction>, truth: f64) -> (Verdict, bool) {
        let ruling = Ruling::of_region(family.ok_or("it is invalid"), &self.calibration, self.sets);
        (ruling.verdict, audit(&ruling, truth, self.sets).correct == Some(true))
    }
}
