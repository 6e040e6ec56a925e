//! Coverage, wrong direction and invalid rate of each ranked method, against fixed thresholds.
//! A gate is only ever reported: nothing here reaches a verdict or a ranking.

use itertools::Itertools;

use super::binomial::{Counts, Group, RISK, Rate, Standing};
use super::evidence::Demand;
use crate::evidence::{Calibration, Verdict};
use crate::ranking::Scope;
use crate::trial::Audited;

pub(crate) struct Gates {
    /// Absent under selection, which gives no regions.
    pub coverage: Option<Gate>,
    pub wrong_direction: Gate,
    pub invalid: Gate,
}

pub(crate) struct Gate {
    /// The verdicts that are covered, wrong in direction, or invalid.
    pub count: usize,
    pub verdicts: usize,
    pub groups: usize,
    pub rate: Rate,
    pub threshold: f64,
    pub standing: Standing,
}

/// For each of a leaderboard's methods.
pub(crate) fn gates(scope: &Scope, trials: &[Audited]) -> Vec<Gates> {
    let is_ranked = |audited: &&Audited| {
        scope.admits(&audited.trial) && scope.methods.contains(&audited.trial.run.method)
    };
    let trials = trials.iter().filter(is_ranked).collect_vec();
    let radii: usize = trials.iter().map(|audited| audited.trial.verdicts.calibrations.len()).sum();
    let of_method = |&method: &usize| {
        let mut faults = Faults::default();
        for audited in trials.iter().filter(|audited| audited.trial.run.method == method) {
            let object = scope.subjects.iter().position(|own| own.id == audited.trial.subject.id);
            faults.add(object.expect("the scope admits it"), audited, RISK / radii as f64);
        }
        // Each method has three gates, and each gate two ends.
        faults.gates(RISK / (6 * scope.methods.len()) as f64)
    };
    scope.methods.iter().map(of_method).collect()
}

#[derive(Default)]
struct Faults {
    uncovered: Fault,
    wrong_direction: Fault,
    invalid: Fault,
}

/// One kind of fault, with two rates that are summed over the verdicts.
#[derive(Default)]
struct Fault {
    counts: Counts,
    threshold: f64,
    /// What a sound method can come to by an unlucky draw of its calibration groups.
    excused: f64,
}

impl Faults {
    fn add(&mut self, object: usize, audited: &Audited, risk_of_a_radius: f64) {
        let trial = &audited.trial;
        let demand = Demand::of(trial.criterion.standard);
        let allowed = 1.0 - demand.level();
        // A sound method misses about as often as is allowed, so it needs room to be shown below.
        let tolerated = allowed + allowed.min(demand.level() / 2.0);
        let worst = |own: &Calibration| demand.coverage_at_worst(own.groups(), risk_of_a_radius);
        let worst = trial.verdicts.calibrations.iter().map(worst).collect_vec();
        for sample in trial.samples() {
            let ((ruling, audit), group) = (audited.audit(sample), (object, sample.group));
            let unlucky = 1.0 - worst[trial.strata.of_group[sample.group]];
            if let Some(covered) = audit.covered {
                self.uncovered.add(group, !covered, tolerated, unlucky);
            }
            self.wrong_direction.add(group, audit.correct == Some(false), allowed, unlucky);
            self.invalid.add(group, ruling.verdict == Verdict::Invalid, allowed, 0.0);
        }
    }

    fn gates(&self, risk: f64) -> Gates {
        let has_regions = self.uncovered.counts.records() > 0;
        Gates {
            coverage: has_regions.then(|| self.uncovered.gate(risk).opposite()),
            wrong_direction: self.wrong_direction.gate(risk),
            invalid: self.invalid.gate(risk),
        }
    }
}

impl Fault {
    fn add(&mut self, group: Group, is_fault: bool, threshold: f64, excused: f64) {
        self.counts.add(group, is_fault);
        self.threshold += threshold;
        self.excused += excused;
    }

    fn gate(&self, risk: f64) -> Gate {
        let (rate, verdicts) = (self.counts.rate(risk), self.counts.records());
        let [threshold, excused] = [self.threshold, self.excused].map(|sum| sum / verdicts as f64);
        Gate {
            count: self.counts.hits(),
            verdicts,
            groups: self.counts.groups(),
            rate,
            threshold,
            standing: Standing::new(rate.upper <= threshold, rate.lower > threshold.max(excused)),
        }
    }
}

impl Gate {
    fn opposite(self) -> Self {
        let (count, threshold) = (self.verdicts - self.count, 1.0 - self.threshold);
        Self { count, rate: self.rate.opposite(), threshold, ..self }
    }
}
