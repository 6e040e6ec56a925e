//! `leaderboard.json`, and what the terminal and the page both say of it.

use std::collections::BTreeMap;

use common::diagnostic::count;
use itertools::Itertools;
use lang::contract::Object;
use serde::{Deserialize, Serialize};

use super::format::FORMAT;
use crate::document::numbers::{fixed, interval, percent};
use crate::document::{TextTable, cells};
use crate::protocol::Registration;
use crate::ranking::{Comparison, EffectiveGroups, Leaderboard, RankedMethod};
use crate::study::{Bootstrap, Inference, Resample};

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
    pub accepted: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SkippedContract {
    pub object: String,
    pub claim: String,
    pub reason: String,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct BootstrapRecord {
    pub draws: usize,
    seed: u64,
    pub resample: Resample,
    pub inference: Inference,
}

impl LeaderboardFile {
    pub fn new(
        boards: &[Leaderboard],
        objects: &[&Object],
        settings: Bootstrap,
        accepted: Vec<String>,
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
            bootstrap: BootstrapRecord {
                draws: settings.draws,
                seed: settings.seed,
                resample: settings.resample(),
                inference: settings.inference(),
            },
            accepted,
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
        let [q, s] = [&board.q_winners, &board.s_winners]
            .map(|names| names.iter().map(|name| board.marked(name)).join(", "));
        cells![board.name, q, s, board.comparison.name()]
    });
    let header = ["record", "accuracy picks", "support picks", "comparison"];
    Some(TextTable::new(&header, &[], rows)).filter(|table| table.rows.len() > 1)
}

impl Leaderboard {
    pub fn kind(&self) -> &'static str {
        if self.is_secondary() { "Secondary leaderboard" } else { "Leaderboard" }
    }

    /// What follows its name in a title.
    pub fn mark(&self) -> &'static str {
        if self.shifted.is_some() { ", with no guarantee" } else { "" }
    }

    /// A method's name, with a mark if its guarantee has failed here.
    pub fn marked(&self, method: &str) -> String {
        let has_failed = self.failed().any(|entry| entry.method == method);
        format!("{method}{}", if has_failed { " (!)" } else { "" })
    }

    pub(super) fn failed(&self) -> impl Iterator<Item = &RankedMethod> {
        self.entries.iter().filter(|entry| !entry.failed_guarantees.is_empty())
    }

    /// A sentence for each marked method, with its worst failure.
    pub fn failures(&self) -> impl Iterator<Item = String> {
        self.failed().filter_map(|RankedMethod { method, failed_guarantees, .. }| {
            let worst = failed_guarantees.iter().min_by(|a, b| a.p_value.total_cmp(&b.p_value))?;
            let what = match worst.shifted {
                Some(_) => format!("The radii of {method} do not carry over"),
                None => format!("The guarantee of {method} has failed"),
            };
            Some(format!("(!) {what}, worst for {}.", worst.describe()))
        })
    }

    pub fn weighting(&self) -> Option<String> {
        let EffectiveGroups { effective, of } = self.effective_groups?;
        let groups = count(of, "calibration group");
        Some(format!(
            "With their weights, {groups} count as {effective:.1} effective ones, at the least."
        ))
    }

    /// The heads of the support that picks the winners, and of the other one.
    pub fn support_names(&self) -> [&'static str; 2] {
        match self.inference {
            Inference::Sound => ["expected support", "S with these radii"],
            Inference::Paper => ["support S", "expected support"],
        }
    }

    /// The support that does not pick the winners, beside what either one hides.
    pub fn support_table(&self) -> TextTable {
        let rows = self.entries.iter().map(|entry| {
            let other = if self.inference == Inference::Sound { entry.s } else { entry.s_recalibrated };
            let (tally, [supports, ..]) = (&entry.tally, entry.tally.counts());
            let counts = tally.wrong_supports.zip(tally.true_cases).map(|(wrong, true_cases)| {
                [format!("{wrong} of {supports}"), format!("{} of {true_cases}", supports - wrong)]
            });
            let covered = tally.coverage.map_or("-".to_owned(), percent);
            cells![self.marked(&entry.method), fixed(other.value, 3), interval(other.lower, other.upper, 3); counts.unwrap_or_default(); [covered]]
        });
        let header = [
            self.support_names()[1],
            "95% interval",
            "wrong supports",
            "true cases supported",
            "covered",
        ];
        TextTable::new(&["method"], &header, rows)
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
        let degenerate = entries.filter(|entry| {
            self.support(entry).degenerate || entry.q.is_some_and(|q| q.degenerate)
        });
        degenerate.map(|entry| entry.method.as_str()).collect()
    }

    /// A sentence for each method that has no Q.
    pub fn missing_q(&self) -> impl Iterator<Item = String> {
        self.entries.iter().filter_map(|entry| {
            Some(format!("{} has no Q: {}.", entry.method, entry.q_reason.as_ref()?))
        })
    }
}
