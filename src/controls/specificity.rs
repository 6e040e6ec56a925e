//! How much more often the oracle resolves the separated cases than a control does.

use serde::{Deserialize, Serialize};

use super::artifact::Control;
use super::binomial::{Counts, Estimate, RISK, ThresholdOutcome};
use super::oracle::ContractTest;

/// The separation that a control must be shown to exceed.
pub(crate) const LEAST_SEPARATION: f64 = 0.75;

/// One control, over all the contracts that it was put to.
#[derive(Serialize, Deserialize)]
pub(crate) struct SpecificityRecord {
    pub control: Control,
    pub cases: usize,
    pub groups: usize,
    pub oracle_correct: usize,
    pub correct: usize,
    /// Absent if the control met no case.
    pub separation: Option<Estimate>,
    pub threshold: f64,
    pub outcome: ThresholdOutcome,
}

impl SpecificityRecord {
    pub(super) fn pooled(control: Control, tests: &[ContractTest]) -> Self {
        let (mut of_oracle, mut of_control) = (Counts::default(), Counts::default());
        for test in tests {
            if let Some((.., counts)) = test.controls.iter().find(|(tried, ..)| *tried == control) {
                of_control.absorb(counts);
                of_oracle.absorb(&test.focal.counts);
                of_oracle.absorb(&test.complement.counts);
            }
        }
        Self::new(control, &of_oracle, &of_control)
    }

    /// The counts are of the right verdicts on the same cases.
    fn new(control: Control, of_oracle: &Counts, of_control: &Counts) -> Self {
        // Each control has two rates, and each rate two ends.
        let risk = RISK / (4 * Control::ALL.len()) as f64;
        let separation =
            (!of_control.is_empty()).then(|| of_oracle.rate(risk).minus(of_control.rate(risk)));
        Self {
            control,
            cases: of_control.records(),
            groups: of_control.groups(),
            oracle_correct: of_oracle.hits(),
            correct: of_control.hits(),
            separation,
            threshold: LEAST_SEPARATION,
            outcome: separation.map_or(ThresholdOutcome::Untested, |rate| {
                ThresholdOutcome::new(rate.lower > LEAST_SEPARATION, rate.upper <= LEAST_SEPARATION)
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn separation(hits: usize, cases: usize) -> (Estimate, ThresholdOutcome) {
        let (oracle, null) = (Counts::of_singles(cases, cases), Counts::of_singles(hits, cases));
        let record = SpecificityRecord::new(Control::Null, &oracle, &null);
        (record.separation.unwrap(), record.outcome)
    }

    #[test]
    fn the_papers_counts_give_its_separations() {
        let forward = [(958, "0.929"), (722, "0.946"), (489, "0.964"), (267, "0.980")];
        let inverse = [(558, "0.915"), (397, "0.939"), (291, "0.955"), (169, "0.974")];
        for (contracts, figures) in [(70, forward), (34, inverse)] {
            for (hits, figure) in figures {
                let (rate, outcome) = separation(hits, contracts * 192);
                assert_eq!(
                    (&*format!("{:.3}", rate.value), outcome),
                    (figure, ThresholdOutcome::Met)
                );
            }
        }
    }

    #[test]
    fn a_miss_takes_enough_groups() {
        assert_eq!(separation(5, 10).1, ThresholdOutcome::TooFewGroups);
        assert_eq!(separation(500, 1000).1, ThresholdOutcome::Missed);
    }
}
