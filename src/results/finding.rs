//! What a leaderboard comes to, in the words that the summary and the page share.

use common::diagnostic::{count, listing};
use itertools::Itertools;

use crate::ranking::{Comparison, Leaderboard};

/// The methods that each ranking picks.
pub(crate) struct Picks<'a> {
    pub comparison: Comparison,
    pub q: Vec<&'a str>,
    pub s: Vec<&'a str>,
    pub s_recalibrated: Vec<&'a str>,
    /// The S of every method, picked or not.
    pub support: Vec<f64>,
}

impl<'a> Picks<'a> {
    pub(super) fn of(board: &'a Leaderboard) -> Self {
        Self {
            comparison: board.comparison,
            q: board.q_winners(),
            s: board.s_winners(),
            s_recalibrated: board.s_winners_recalibrated(),
            support: board.entries.iter().map(|entry| entry.s.value).collect(),
        }
    }

    /// One sentence, or two if the first needs a caveat.
    pub fn sentences(&self) -> Vec<String> {
        [self.finding()].into_iter().chain(self.luck()).collect()
    }

    fn finding(&self) -> String {
        let (q, s) = (listing(&self.q), listing(&self.s));
        match self.comparison {
            Comparison::Unavailable => format!(
                "Support picks {s}; it cannot be compared with accuracy, since a method has no Q."
            ),
            _ if self.support.len() == 1 => {
                format!("{s} is the only method, so there is nothing to compare.")
            }
            _ if self.support.iter().all(|&support| support == 0.0) => format!(
                "Accuracy picks {q}; support picks none over another, \
                 since no method supports any claim."
            ),
            Comparison::Disjoint => {
                format!("Accuracy and support disagree: accuracy picks {q}, but support picks {s}.")
            }
            Comparison::Match if self.q.len() == 1 => {
                format!("Accuracy and support agree: both pick {q}.")
            }
            Comparison::Match => {
                format!("Accuracy and support agree: both pick {q}, and neither tells these apart.")
            }
            Comparison::Unresolved => format!(
                "Whether accuracy and support agree is unresolved: \
                 accuracy picks {q}, and support picks {s}."
            ),
        }
    }

    /// Nothing, unless recalibration changes the winner set of S. It can only add to it.
    fn luck(&self) -> Option<String> {
        let spared = self.s_recalibrated.iter().filter(|own| !self.s.contains(own)).collect_vec();
        let verb = match spared.len() {
            0 => return None,
            1 => "is",
            _ => "are",
        };
        Some(format!(
            "Support's pick may be luck in calibration: \
             allowing for that, {} {verb} not clearly behind, and support picks {}.",
            listing(spared),
            listing(&self.s_recalibrated)
        ))
    }
}

/// How many records came out each way.
pub(crate) fn tally_sentence(tally: [(Comparison, usize); 4]) -> String {
    let all = tally.iter().map(|(_, records)| records).sum();
    let shown = tally.iter().filter(|&&(kind, n)| n > 0 || kind != Comparison::Unavailable);
    let shown = shown.map(|(kind, records)| format!("{records} {}", kind.name())).join(", ");
    format!("Of {}: {shown}.", count(all, "record"))
}

/// Enough decimals for three digits of the smallest error.
pub(crate) fn q_decimals(accuracies: impl Iterator<Item = f64>) -> usize {
    let smallest = accuracies.map(|q| -q).filter(|&error| error > 0.0).fold(1.0, f64::min);
    (2.0 - smallest.log10().floor()).clamp(4.0, 10.0) as usize
}
