//! `leaderboard.json`, and what the terminal and the page both say of it.

use std::collections::BTreeMap;

use common::diagnostic::{count, listing};
use itertools::Itertools;
use lang::contract::Object;
use serde::{Deserialize, Serialize};

use super::format::FORMAT;
use crate::document::{TextTable, cells};
use crate::protocol::Registration;
use crate::ranking::{Comparison, Leaderboard};
use crate::study::{Bootstrap, Resample};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct LeaderboardFile {
    format: u32,
    registration: Option<Registration>,
    pub leaderboards: Vec<Leaderboard>,
    pub secondary_leaderboards: Vec<Leaderboard>,
    tally: BTreeMap<Comparison, usize>,
    not_applicable: Vec<SkippedContract>,
    pub bootstrap: BootstrapRecord,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SkippedContract {
    pub object: String,
    pub claim: String,
    pub reason: String,
}

/// Unlike a lock, this file names the default level of resampling too.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct BootstrapRecord {
    pub draws: usize,
    seed: u64,
    pub resample: Resample,
}

impl LeaderboardFile {
    pub fn new(
        boards: &[Leaderboard],
        objects: &[&Object],
        Bootstrap { draws, seed, resample }: Bootstrap,
        registration: &Registration,
    ) -> Self {
        let (secondary_leaderboards, leaderboards) =
            boards.iter().cloned().partition(Leaderboard::is_secondary);
        Self {
            format: FORMAT,
            registration: Some(registration.clone()),
            leaderboards,
            secondary_leaderboards,
            tally: tally(boards).into(),
            not_applicable: not_applicable(objects),
            bootstrap: BootstrapRecord { draws, seed, resample },
        }
    }
}

pub(super) fn not_applicable(objects: &[&Object]) -> Vec<SkippedContract> {
    let mut skipped = vec![];
    for object in objects {
        for contract in &object.contracts {
            let Some(reason) = contract.not_applicable.clone() else { continue };
            let (object, claim) = (object.name.clone(), contract.claim.clone());
            skipped.push(SkippedContract { object, claim, reason });
        }
    }
    skipped
}

/// How many records came out each way. A headline sums others up, and is not counted.
fn tally(boards: &[Leaderboard]) -> [(Comparison, usize); 4] {
    let outcomes = boards.iter().filter(|board| board.is_record).map(|board| board.comparison);
    Comparison::ALL.map(|kind| (kind, outcomes.clone().filter(|&outcome| outcome == kind).count()))
}

pub(crate) fn tally_sentence(boards: &[Leaderboard]) -> String {
    let tally = tally(boards);
    let all = tally.iter().map(|(_, records)| records).sum();
    let shown = tally.iter().filter(|&&(kind, n)| n > 0 || kind != Comparison::Unavailable);
    let shown = shown.map(|(kind, records)| format!("{records} {}", kind.name())).join(", ");
    format!("Of {}: {shown}.", count(all, "record"))
}

/// What each record picks, if there are several.
pub(crate) fn records_table(boards: &[Leaderboard]) -> Option<TextTable> {
    let rows = boards.iter().filter(|board| board.is_record).map(|board| {
        let (q, s) = (board.q_winners.join(", "), board.s_winners.join(", "));
        cells![board.name, q, s, board.comparison.name()]
    });
    let header = ["record", "accuracy picks", "support picks", "comparison"];
    Some(TextTable::new(&header, &[], rows)).filter(|table| table.rows.len() > 1)
}

impl Leaderboard {
    pub fn kind(&self) -> &'static str {
        if self.is_secondary() { "Secondary leaderboard" } else { "Leaderboard" }
    }

    /// What it comes to: one sentence, or two if the first needs a caveat.
    pub fn finding(&self) -> Vec<String> {
        [self.picks()].into_iter().chain(self.luck()).collect()
    }

    fn picks(&self) -> String {
        let (q, s) = (listing(&self.q_winners), listing(&self.s_winners));
        match self.comparison {
            Comparison::Unavailable => format!(
                "Support picks {s}; it cannot be compared with accuracy, since a method has no Q."
            ),
            _ if self.entries.len() == 1 => {
                format!("{s} is the only method, so there is nothing to compare.")
            }
            _ if self.entries.iter().all(|entry| entry.s.value == 0.0) => format!(
                "Accuracy picks {q}; support picks none over another, \
                 since no method supports any claim."
            ),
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
                "Whether accuracy and support agree is unresolved: \
                 accuracy picks {q}, and support picks {s}."
            ),
        }
    }

    /// Nothing, unless recalibration changes the winner set of S. It can only add to it.
    fn luck(&self) -> Option<String> {
        let spared = self
            .s_winners_recalibrated
            .iter()
            .filter(|name| !self.s_winners.contains(name))
            .collect_vec();
        let verb = match spared.len() {
            0 => return None,
            1 => "is",
            _ => "are",
        };
        Some(format!(
            "Support's pick may be luck in calibration: \
             allowing for that, {} {verb} not clearly behind, and support picks {}.",
            listing(spared),
            listing(&self.s_winners_recalibrated)
        ))
    }

    /// Enough decimals for three digits of the smallest error.
    pub fn q_decimals(&self) -> usize {
        let errors = self.entries.iter().filter_map(|entry| entry.q).map(|q| -q.value);
        let smallest = errors.filter(|&error| error > 0.0).fold(1.0, f64::min);
        (2.0 - smallest.log10().floor()).clamp(4.0, 10.0) as usize
    }

    /// The methods that have an interval of no width.
    pub fn degenerate_methods(&self) -> Vec<&str> {
        let entries = self.entries.iter();
        let degenerate =
            entries.filter(|entry| entry.s.degenerate || entry.q.is_some_and(|q| q.degenerate));
        degenerate.map(|entry| entry.method.as_str()).collect()
    }

    /// A sentence for each method that has no Q.
    pub fn missing_q(&self) -> impl Iterator<Item = String> {
        self.entries.iter().filter_map(|entry| {
            Some(format!("{} has no Q: {}.", entry.method, entry.q_reason.as_ref()?))
        })
    }
}
