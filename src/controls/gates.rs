//! Coverage, wrong direction and invalid rate of each ranked method, against fixed thresholds.
//! A gate is only ever reported: nothing here reaches a verdict or a ranking.

use itertools::Itertools;
use serde::{Deserialize, Serialize, Serializer};

use super::binomial::{Counts, Estimate, GroupId, RISK, ThresholdOutcome, coverage_at_worst};
use crate::evidence::{Verdict, as_region};
use crate::ranking::Scope;
use crate::study::Role;
use crate::trial::Audited;

#[derive(Serialize, Deserialize)]
pub(crate) struct Gates {
    /// Absent under the standards that give no regions.
    pub coverage: Option<GateRecord>,
    pub wrong_direction: GateRecord,
    pub invalid: GateRecord,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct GateRecord {
    /// The verdicts that are covered, wrong in direction, or invalid.
    count: usize,
    verdicts: usize,
    pub groups: usize,
    pub rate: Estimate,
    #[serde(serialize_with = "as_short_decimal")]
    pub threshold: f64,
    pub outcome: ThresholdOutcome,
}

/// A threshold is a short decimal, but for the rounding of its mean over the groups.
fn as_short_decimal<S: Serializer>(threshold: &f64, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_f64((threshold * 1e9).round() / 1e9)
}

impl Gates {
    /// The gates of one of a leaderboard's methods.
    pub(super) fn of(method: usize, scope: &Scope, trials: &[Audited]) -> Self {
        let trials = trials.iter().filter(|audited| scope.admits(&audited.trial)).collect_vec();
        let radii: usize =
            trials.iter().map(|audited| audited.trial.verdicts.calibrations.len()).sum();
        let [mut uncovered, mut wrong_direction, mut invalid]: [FaultTally; 3] = Default::default();
        for audited in trials.iter().filter(|audited| audited.trial.run.method == method) {
            let trial = &audited.trial;
            let region = as_region(trial.criterion.standard);
            let allowed = 1.0 - region.level.value();
            // A sound method misses about as often as is allowed, so it needs room to be shown below.
            let tolerated = allowed + allowed.min(region.level.value() / 2.0);
            // A decision spends the allowance on wrong verdicts, as a region does on misses.
            let wrong = if region.is_decision { tolerated } else { allowed };
            let samples = &trial.subject.samples;
            let calibrating = trial.strata.divide(samples.of(Role::Calibration));
            let groups =
                trial.verdicts.calibrations.iter().zip(&calibrating).map(|(stratum, members)| {
                    let groups = stratum
                        .effective_groups()
                        .map_or(stratum.groups(), |it| it.round() as usize);
                    samples.blocks(&[members]).map_or(groups, |blocks| blocks.count.min(groups))
                });
            let worst =
                groups.map(|groups| coverage_at_worst(&region, groups, RISK / radii as f64));
            let (worst, independent) = (worst.collect_vec(), samples.independent(trial.samples()));
            for sample in trial.samples() {
                let (ruling, audit) = audited.audit(sample);
                let group = (trial.subject.id, independent(sample));
                let unlucky = 1.0 - worst[trial.strata.of(sample)];
                if let Some(covered) = audit.covered {
                    // With weights, a sound method has no region for the heaviest groups.
                    let is_excused =
                        region.reweight.is_some() && ruling.verdict == Verdict::NoRegion;
                    uncovered.add(
                        group,
                        !covered,
                        tolerated,
                        if is_excused { 1.0 } else { unlucky },
                    );
                }
                wrong_direction.add(group, audit.correct == Some(false), wrong, unlucky);
                invalid.add(group, ruling.verdict == Verdict::Invalid, allowed, 0.0);
            }
        }
        // Each method has three gates, and each gate two ends.
        let risk = RISK / (6 * scope.methods.len()) as f64;
        Self {
            coverage: (!uncovered.counts.is_empty()).then(|| uncovered.gate(risk).opposite()),
            wrong_direction: wrong_direction.gate(risk),
            invalid: invalid.gate(risk),
        }
    }
}

/// One kind of fault, with two rates that are summed over the verdicts.
#[derive(Default)]
struct FaultTally {
    counts: Counts,
    threshold: f64,
    /// What a sound method can come to by an unlucky draw of its calibration groups.
    excused: f64,
}

impl FaultTally {
    fn add(&mut self, group: GroupId, is_fault: bool, threshold: f64, excused: f64) {
        self.counts.add(group, is_fault);
        self.threshold += threshold;
        self.excused += excused;
    }

    fn gate(&self, risk: f64) -> GateRecord {
        let (rate, verdicts) = (self.counts.rate(risk), self.counts.records());
        let [threshold, excused] = [self.threshold, self.excused].map(|sum| sum / verdicts as f64);
        let outcome =
            ThresholdOutcome::new(rate.upper <= threshold, rate.lower > threshold.max(excused));
        let (count, groups) = (self.counts.hits(), self.counts.groups());
        GateRecord { count, verdicts, groups, rate, threshold, outcome }
    }
}

impl GateRecord {
    /// The same gate, told by the verdicts that do not have the fault.
    fn opposite(self) -> Self {
        let rate = Estimate { value: 1.0, lower: 1.0, upper: 1.0 }.minus(self.rate);
        Self { count: self.verdicts - self.count, rate, threshold: 1.0 - self.threshold, ..self }
    }
}
