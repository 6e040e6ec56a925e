//! Q and S of any outcomes on the evaluation samples, with the radii held fixed.

use std::sync::OnceLock;

use super::nesting::Nested;
use super::panel::OutcomePanel;
use super::paper::{self, Draws};
use super::sound::{Estimates, RISK};
use super::standing::{Endpoint, Lead};
use crate::evidence::Sample;
use crate::study::{Bootstrap, Inference, Subject};

pub(crate) struct Outcomes {
    panel: OutcomePanel,
    pub(super) settings: Bootstrap,
    draws: OnceLock<Draws>,
}

impl Outcomes {
    /// `seeds` tells how many runs each competitor has. `outcome` gives q, and W as a mean over
    /// claims, for an evaluation sample and a run, with the runs of all competitors counted in turn.
    pub fn new(
        nested: &Nested,
        seeds: Vec<usize>,
        settings: Bootstrap,
        outcome: impl Fn(&Subject, usize, &Sample) -> [f64; 2],
    ) -> Self {
        Self { panel: OutcomePanel::new(nested, seeds, outcome), settings, draws: OnceLock::new() }
    }

    /// Each competitor's S.
    pub fn supports(&self) -> Vec<f64> {
        self.values(Endpoint::S)
    }

    pub(super) fn values(&self, endpoint: Endpoint) -> Vec<f64> {
        paper::estimate(&self.panel)
            .into_iter()
            .skip(endpoint as usize)
            .step_by(Endpoint::COUNT)
            .collect()
    }

    /// The lead of one version of some runs over another: in Q, if both have one, and in S.
    pub fn paired_leads(&self, pair: [usize; 2]) -> (Option<Lead>, Lead) {
        let [q, s] = [Endpoint::Q, Endpoint::S].map(|endpoint| self.lead(endpoint, pair, true));
        (Some(q).filter(|q| q.value.is_finite()), s)
    }

    pub(super) fn lead(&self, endpoint: Endpoint, [a, b]: [usize; 2], paired: bool) -> Lead {
        match self.settings.inference() {
            Inference::Paper => self.draws().lead(endpoint, [a, b]),
            Inference::Sound => self.estimates(endpoint).lead([a, b], paired, RISK / 2.0),
        }
    }

    pub(super) fn draws(&self) -> &Draws {
        self.draws.get().unwrap_or_else(|| {
            // They are drawn outside the lock, since a thread that waits in it may be needed to draw.
            let draws = Draws::new(&self.panel, self.settings);
            self.draws.get_or_init(|| draws)
        })
    }

    pub(super) fn estimates(&self, endpoint: Endpoint) -> Estimates {
        Estimates::of_panel(&self.panel, endpoint, self.settings.sound().resample())
    }
}
