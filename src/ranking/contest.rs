//! A ranking of any outcomes: those of a leaderboard, or those of an analysis that asks "what if?".

use std::ops::Range;

use itertools::Itertools;

use super::bootstrap;
use super::luck::Luck;
use super::panel::{Endpoint, Nesting, OutcomePanel};
use super::winners::{self, Comparison, Lead, Standing};
use crate::evidence::Sample;
use crate::study::{Bootstrap, Subject};

/// The estimates and the draws of some competitors. Given a leaderboard's own outcomes, it has
/// that leaderboard's draws.
pub(crate) struct Contest {
    estimates: Vec<f64>,
    draws: Vec<f64>,
}

pub(crate) struct Decision {
    /// The standing of each competitor. One with a q that is not finite has none.
    pub q: Vec<Option<Standing>>,
    pub s: Vec<Standing>,
    pub comparison: Comparison,
}

impl Contest {
    /// `seeds` tells how many runs each competitor has. `outcome` gives q, and W as a mean over
    /// claims, for an evaluation sample and a run, with the runs of all competitors counted in turn.
    pub fn new(
        subjects: &[&Subject],
        seeds: Vec<usize>,
        nesting: Nesting,
        settings: Bootstrap,
        outcome: impl Fn(&Subject, usize, &Sample) -> [f64; 2],
    ) -> Self {
        let panel = OutcomePanel::of_outcomes(subjects, seeds, outcome).nested(nesting);
        Self::of_panel(&panel, &Luck::none(&panel), settings)
    }

    pub(super) fn of_panel(panel: &OutcomePanel, luck: &Luck, settings: Bootstrap) -> Self {
        Self {
            estimates: bootstrap::estimate(panel),
            draws: bootstrap::draw(panel, luck, settings),
        }
    }

    pub fn decide(&self) -> Decision {
        self.decide_among(|competitor| self.estimates[Endpoint::COUNT * competitor].is_finite())
    }

    /// Only the competitors that `has_q` are ranked by Q.
    pub(super) fn decide_among(&self, has_q: impl Fn(usize) -> bool) -> Decision {
        let accurate = self.everyone().filter(|&competitor| has_q(competitor)).collect_vec();
        let (q, s) = rayon::join(
            || winners::standings(Endpoint::Q, &accurate, &self.estimates, &self.draws),
            || self.standings(Endpoint::S),
        );
        let q = self
            .everyone()
            .map(|competitor| Some(q[accurate.binary_search(&competitor).ok()?]))
            .collect_vec();
        let comparison = Comparison::of_standings(q.iter().copied().zip(s.iter().copied()));
        Decision { q, s, comparison }
    }

    pub(super) fn standings(&self, endpoint: Endpoint) -> Vec<Standing> {
        winners::standings(endpoint, &self.everyone().collect_vec(), &self.estimates, &self.draws)
    }

    /// The first competitor's lead over the second: in Q, if both have one, and in S.
    pub fn leads(&self, pair: [usize; 2]) -> (Option<Lead>, Lead) {
        let [q, s] = [Endpoint::Q, Endpoint::S].map(|endpoint| self.lead(endpoint, pair));
        (Some(q).filter(|q| q.value.is_finite()), s)
    }

    pub(super) fn lead(&self, endpoint: Endpoint, pair: [usize; 2]) -> Lead {
        winners::lead(endpoint, pair, &self.estimates, &self.draws)
    }

    fn everyone(&self) -> Range<usize> {
        0..self.estimates.len() / Endpoint::COUNT
    }
}
