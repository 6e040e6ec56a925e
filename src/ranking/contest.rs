//! A ranking of any outcomes by the leaderboards' rules, for analyses that ask "what if?".

use itertools::Itertools;

use super::bootstrap;
use super::luck::Luck;
use super::panel::{Endpoint, Nesting, Panel};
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
    /// By competitor. One with a q that is not finite has none.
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
        let panel = Panel::of_outcomes(subjects, seeds, outcome).nested(nesting);
        let draws = bootstrap::draw(&panel, &Luck::none(&panel), settings);
        Self { estimates: bootstrap::estimate(&panel), draws }
    }

    pub fn decide(&self) -> Decision {
        let everyone = (0..self.estimates.len() / Endpoint::COUNT).collect_vec();
        let has_q = |own: &usize| self.estimates[Endpoint::COUNT * own].is_finite();
        let accurate = everyone.iter().copied().filter(has_q).collect_vec();
        let [q, s] = [(Endpoint::Q, &accurate), (Endpoint::S, &everyone)]
            .map(|(endpoint, who)| winners::standings(endpoint, who, &self.estimates, &self.draws));
        let q = everyone.iter().map(|own| Some(q[accurate.binary_search(own).ok()?])).collect_vec();
        let comparison = Comparison::of_standings(q.iter().copied().zip(s.iter().copied()));
        Decision { q, s, comparison }
    }

    /// The first competitor's lead over the second: in Q, if both have one, and in S.
    pub fn leads(&self, pair: [usize; 2]) -> (Option<Lead>, Lead) {
        let lead = |endpoint| winners::lead(endpoint, pair, &self.estimates, &self.draws);
        (Some(lead(Endpoint::Q)).filter(|lead| lead.value.is_finite()), lead(Endpoint::S))
    }
}
