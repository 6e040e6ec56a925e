//! How much more often the oracle resolves the separated cases than a control does.

use super::artifact::Control;
use super::binomial::{Counts, RISK, Rate, Standing};
use super::probe::Probe;

/// The separation that a control must be shown to exceed.
pub(crate) const LEAST_SEPARATION: f64 = 0.75;

/// One control, over all the contracts that it was put to.
pub(crate) struct Specificity {
    pub control: Control,
    /// The right resolutions of the oracle and of the control, on the same cases.
    pub oracle: Counts,
    pub own: Counts,
}

impl Specificity {
    pub(super) fn pooled<'a>(control: Control, probes: impl Iterator<Item = &'a Probe>) -> Self {
        let (mut oracle, mut own) = (Counts::default(), Counts::default());
        for probe in probes {
            if let Some(response) = probe.controls.iter().find(|own| own.control == control) {
                own.absorb(&response.counts);
                oracle.absorb(&probe.focal.counts);
                oracle.absorb(&probe.complement.counts);
            }
        }
        Self { control, oracle, own }
    }

    /// Absent if the control met no case.
    pub fn separation(&self) -> Option<(Rate, Standing)> {
        if self.own.records() == 0 {
            return None;
        }
        // Each control has two rates, and each rate two ends.
        let risk = RISK / (4 * Control::ALL.len()) as f64;
        let rate = self.oracle.rate(risk).minus(self.own.rate(risk));
        Some((rate, Standing::new(rate.lower > LEAST_SEPARATION, rate.upper <= LEAST_SEPARATION)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn separation(hits: usize, cases: usize) -> (Rate, Standing) {
        let (oracle, own) = (Counts::of_singles(cases, cases), Counts::of_singles(hits, cases));
        Specificity { control: Control::Null, oracle, own }.separation().unwrap()
    }

    #[test]
    fn the_papers_counts_give_its_separations() {
        let forward = [(958, "0.929"), (722, "0.946"), (489, "0.964"), (267, "0.980")];
        let inverse = [(558, "0.915"), (397, "0.939"), (291, "0.955"), (169, "0.974")];
        for (contracts, figures) in [(70, forward), (34, inverse)] {
            for (hits, figure) in figures {
                let (rate, standing) = separation(hits, contracts * 192);
                assert_eq!((&*format!("{:.3}", rate.value), standing), (figure, Standing::Met));
            }
        }
    }

    #[test]
    fn a_miss_takes_enough_groups() {
        assert_eq!(separation(5, 10).1, Standing::TooFewGroups);
        assert_eq!(separation(500, 1000).1, Standing::Missed);
    }
}
