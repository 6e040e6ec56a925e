//! `robustness.json`, and the text that sums it up.

use common::diagnostic::{count, listing};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::shares::{PooledShares, VariantShare, VariantShares};
use super::variants::{Factor, Variant};
use crate::analysis::judged::{WinnerSets, outcome_columns};
use crate::document::{Document, Part, Report, TextTable, cells, name_of};
use crate::ranking::{Comparison, Leaderboard};

#[derive(Serialize, Deserialize)]
pub(crate) struct Robustness {
    pub missing: Vec<String>,
    pub all_records: Option<PooledShares>,
    pub disjoint_records: Option<PooledShares>,
    pub leaderboards: Vec<BoardRobustness>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct BoardRobustness {
    pub name: String,
    /// Whether it counts in the pooled shares. A headline does not.
    #[serde(rename = "record")]
    pub is_record: bool,
    #[serde(flatten)]
    pub declared: WinnerSets,
    pub overturned_by: Vec<Factor>,
    pub changed_by: Vec<Factor>,
    pub shares: Option<PooledShares>,
    pub variants: Vec<Variant>,
}

impl Robustness {
    pub(super) fn new(leaderboards: Vec<BoardRobustness>, missing: Vec<String>) -> Self {
        let records = leaderboards.iter().filter(|board| board.is_record);
        let records = records.map(|board| (board.declared.comparison, &board.variants[..]));
        let disjoint = records.clone().filter(|&(declared, _)| declared == Comparison::Disjoint);
        let (all_records, disjoint_records) =
            (PooledShares::of(records), PooledShares::of(disjoint));
        Self { missing, all_records, disjoint_records, leaderboards }
    }

    fn by_factor(&self, records: usize) -> Option<Part> {
        let all = self.all_records.as_ref()?;
        let factors = all.factors.iter().map(|(factor, shares)| (cells![name_of(factor)], shares));
        let disjoint = self.disjoint_records.iter().filter(|_| records > 1);
        let disjoint = disjoint.map(|pooled| (cells!["disjoint records"], &pooled.overall));
        let rows = factors.chain([(cells!["all"], &all.overall)]).chain(disjoint);
        shares_table(&["factor"], rows.collect())
    }

    fn by_leaderboard(&self) -> Option<Part> {
        // A lone record has been shown by its factors.
        if matches!(&self.leaderboards[..], [only] if only.is_record) {
            return None;
        }
        let rows = self.leaderboards.iter().filter_map(|board| {
            let name = board.name.clone() + if board.is_record { "" } else { " (headline)" };
            let labels = cells![name, name_of(board.declared.comparison)];
            Some((labels, &board.shares.as_ref()?.overall))
        });
        shares_table(&["record", "as declared"], rows.collect())
    }

    fn conclusion(&self) -> Vec<String> {
        let boards = self.leaderboards.iter();
        let mut lines = boards.clone().filter_map(BoardRobustness::overturning).collect_vec();
        if lines.is_empty() && boards.clone().any(|board| !board.variants.is_empty()) {
            lines.push("No factor turns a disjoint finding into a match, or the reverse.".into());
        }
        let changed = boards.flat_map(|board| {
            board.variants.iter().filter(|variant| variant.changes(board.declared.comparison))
        });
        let factors = changed.map(|variant| variant.factor).sorted().collect_vec();
        if !factors.is_empty() {
            lines.push(format!(
                "A finding is unsettled, or an open one settled, in {}: by {}.",
                count(factors.len(), "variant"),
                listing(factors.iter().dedup().map(name_of))
            ));
        }
        lines
    }
}

impl BoardRobustness {
    pub fn new(board: &Leaderboard, declared: WinnerSets, mut variants: Vec<Variant>) -> Self {
        variants.sort_by_key(|variant| variant.factor);
        let factors = |test: fn(&Variant, Comparison) -> bool| {
            let found = variants.iter().filter(|variant| test(variant, declared.comparison));
            found.map(|variant| variant.factor).dedup().collect()
        };
        Self {
            name: board.name.clone(),
            is_record: board.is_record,
            overturned_by: factors(Variant::overturns),
            changed_by: factors(Variant::changes),
            shares: PooledShares::of([(declared.comparison, &variants[..])]),
            declared,
            variants,
        }
    }

    fn overturning(&self) -> Option<String> {
        let before = self.declared.comparison;
        let variants =
            self.variants.iter().filter(|variant| variant.overturns(before)).collect_vec();
        let [before, after] = [before, variants.first()?.winners.comparison].map(name_of);
        let causes = variants.chunk_by(|a, b| a.factor == b.factor).map(|group| {
            let names = group.iter().map(|variant| &variant.name).join("; ");
            format!("{} ({names})", name_of(group[0].factor))
        });
        Some(format!("`{}` turns from {before} to {after} by {}.", self.name, listing(causes)))
    }
}

impl Report for Robustness {
    fn document(&self) -> Document {
        let records = self.leaderboards.iter().filter(|board| board.is_record).count();
        let assumptions = [
            (1, "`kept` is the share of variants with their record's own outcome."),
            (
                1,
                "Within a record, intervals count variants as independent, so they are too narrow.",
            ),
            (2, "Across records, each record weighs the same and counts as one independent case."),
        ];
        let assumptions = assumptions.into_iter().filter(|&(fewest, _)| records >= fewest);
        let notes = [
            Part::notes(assumptions.map(|(_, sentence)| sentence)),
            Part::notes(&self.missing),
            Part::notes(self.conclusion()),
        ];
        itertools::chain!(self.by_factor(records), self.by_leaderboard(), notes).collect()
    }
}

/// Each row has a cell for each of `labels`, and then its shares.
fn shares_table(labels: &[&str], rows: Vec<(Vec<String>, &VariantShares)>) -> Option<Part> {
    let outcomes = outcome_columns(|outcome| rows.iter().any(|(_, row)| row.count(outcome) > 0));
    let names = outcomes.iter().map(|outcome| outcome.name()).collect_vec();
    let header = [&["variants"], &names[..], &["kept", "95% interval"]].concat();
    let row = |(labels, shares): (Vec<String>, &VariantShares)| {
        let VariantShare { share, lower, upper, .. } = shares.kept;
        let counts = outcomes.iter().map(|&outcome| shares.count(outcome));
        let kept = [format!("{share:.2}"), format!("[{lower:.2}, {upper:.2}]")];
        [labels, cells![shares.variants; counts; kept]].concat()
    };
    (!rows.is_empty()).then(|| TextTable::new(labels, &header, rows.into_iter().map(row)).into())
}
