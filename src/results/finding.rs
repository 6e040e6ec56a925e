//! What a leaderboard comes to, in sentences that say only what was shown.

use common::diagnostic::{count, listing, sentence};

use crate::document::numbers::rounded;
use crate::ranking::{Comparison, Leaderboard, Shortfall};
use crate::study::Inference;
use crate::trial::CoverageTest;

impl Leaderboard {
    /// The first sentence is the finding, and any others qualify it.
    pub fn finding(&self) -> Vec<String> {
        let caveats = [
            self.no_guarantee(),
            self.what_is_needed(),
            self.sound_picks(),
            self.failure(),
            self.constant_guess(),
        ];
        [self.picks()].into_iter().chain(caveats.into_iter().flatten()).collect()
    }

    pub fn no_guarantee(&self) -> Option<String> {
        let shift = self.shifted.as_ref()?;
        Some(format!(
            "The samples with `{shift}` are shifted, so their verdicts have no guarantee."
        ))
    }

    fn picks(&self) -> String {
        let (q, s, all) = (listing(&self.q_winners), listing(&self.s_winners), self.entries.len());
        let by_accuracy = if q.is_empty() {
            "No method has a Q".to_owned()
        } else {
            format!("Accuracy picks {q}")
        };
        match self.comparison {
            _ if s.is_empty() && self.failed().count() == all => {
                let what =
                    if self.shifted.is_some() { "radii carry over" } else { "guarantee held" };
                format!("{by_accuracy}; support picks none, since no method's {what}.")
            }
            _ if s.is_empty() => {
                format!(
                    "{by_accuracy}; support picks none, since no sound test is known for `selection`."
                )
            }
            Comparison::Unavailable => {
                format!(
                    "Support picks {s}; it cannot be compared with accuracy, since a method has no Q."
                )
            }
            _ if all == 1 => format!("{s} is the only method, so there is nothing to compare."),
            _ if self.entries.iter().all(|entry| self.support(entry).value == 0.0) => {
                format!(
                    "{by_accuracy}; support picks none over another, since no method supports any claim."
                )
            }
            _ if self.q_winners.len() == all && self.s_winners.len() == all => {
                "The data cannot tell these methods apart, by accuracy or by support.".to_owned()
            }
            Comparison::Disjoint => {
                format!("Accuracy and support disagree: accuracy picks {q}, but support picks {s}.")
            }
            Comparison::Match if self.q_winners.len() == 1 => {
                format!("Accuracy and support agree: both pick {q}.")
            }
            Comparison::Match => {
                format!("Accuracy and support agree: both pick {q}, and neither tells these apart.")
            }
            Comparison::Unresolved => format!(
                "The data cannot tell whether accuracy and support agree: \
                 accuracy picks {q}, and support picks {s}."
            ),
        }
    }

    fn what_is_needed(&self) -> Option<String> {
        /// A lead that needs more than this is too small to speak of.
        const MOST_GROUPS: usize = 100_000_000;
        let is_open =
            self.inference == Inference::Sound && self.comparison == Comparison::Unresolved;
        let more = match self.needs.filter(|_| is_open)? {
            Shortfall::Groups(groups @ ..MOST_GROUPS) => {
                format!("roughly {}", count(rounded(groups as f64, 1) as usize, "more group"))
            }
            Shortfall::Groups(_) => return None,
            Shortfall::Seeds => "more seeds".to_owned(),
            Shortfall::Objects => "more objects".to_owned(),
        };
        let ranking = if self.s_winners.len() > 1 { "support" } else { "accuracy" };
        Some(format!(
            "If the best method's lead in {ranking} is real, it would take {more} to show."
        ))
    }

    fn sound_picks(&self) -> Option<String> {
        let or_none =
            |names: &[String]| if names.is_empty() { "none".to_owned() } else { listing(names) };
        // Results of format 1 may have only the winners by support.
        let by_accuracy = if self.q_winners_sound.is_empty() {
            ""
        } else {
            &format!("accuracy picks {}, and ", listing(&self.q_winners_sound))
        };
        let by_support = or_none(&self.s_winners_recalibrated);
        let is_known = !self.q_winners_sound.is_empty() || !self.s_winners_recalibrated.is_empty();
        (self.inference == Inference::Paper && self.entries.len() > 1 && is_known).then(|| {
            format!(
                "That is by the paper's bootstrap, which often separates equal methods. \
                 Allowing for luck, {by_accuracy}support picks {by_support}."
            )
        })
    }

    fn failure(&self) -> Option<String> {
        let methods = listing(self.failed().map(|entry| &entry.method));
        let effect = match self.inference {
            Inference::Sound => "cannot win",
            Inference::Paper => "is no evidence",
        };
        let what =
            CoverageTest::sum_up(&methods, self.failed().flat_map(|it| &it.failed_guarantees));
        (!methods.is_empty()).then(|| sentence(format!("{what}, so that support {effect}")))
    }

    fn constant_guess(&self) -> Option<String> {
        let is_reached = self.constant_s > 0.0
            && self.entries.iter().all(|entry| entry.s.value <= self.constant_s + 1e-12);
        is_reached.then(|| format!("A constant guess of each coordinate would reach S = {:.3}, so S shows no skill here.", self.constant_s))
    }
}
