//! `robustness.json`: whether the finding survives a change in one factor.

use common::diagnostic::listing;
use itertools::Itertools;

use crate::analysis::robustness::{Factor, PooledShares, Robustness};
use crate::document::figure::bars;
use crate::document::numbers::estimate;
use crate::document::{Part, TextTable, cells, name_of};
use crate::ranking::Comparison;

pub(super) fn section(robustness: &Robustness) -> Vec<Part> {
    let mut parts = vec![Part::heading("Robustness")];
    parts.push(Part::text(
        "Each variant changes one factor of the study, and compares the two winner sets again: they \
         are disjoint, they match, or the comparison is unresolved.",
    ));
    parts.extend(robustness.all_records.iter().map(figure));
    parts.extend(Part::filled(table(robustness)));
    parts.extend(robustness.missing.iter().map(Part::text));
    parts
}

fn figure(pooled: &PooledShares) -> Part {
    let factors = pooled.factors.iter().map(|(factor, shares)| (name_of(factor), shares));
    let rows = factors.chain([("all".to_owned(), &pooled.overall)]).map(|(name, shares)| {
        let counts = Comparison::ALL.map(|outcome| shares.count(outcome));
        (format!("{name} ({})", shares.variants), counts)
    });
    let rows = rows.collect_vec();
    let bars = rows.iter().map(|(name, counts)| (&name[..], counts.to_vec())).collect_vec();
    let caption = "The outcomes of all records' variants, by the factor that changes. The number of \
                   variants is in brackets.";
    bars::figure("robustness", &Comparison::ALL.map(Comparison::name), &bars, caption).into()
}

fn table(robustness: &Robustness) -> TextTable {
    let factors = |factors: &[Factor]| listing(factors.iter().map(name_of));
    let kept = |pooled: &PooledShares| {
        let kept = &pooled.overall.kept;
        cells![pooled.overall.variants, estimate(kept.share, kept.lower, kept.upper, 2)]
    };
    let boards = robustness.leaderboards.iter().map(|board| {
        let causes = [factors(&board.overturned_by), factors(&board.changed_by)];
        let kept = board.shares.as_ref().map_or(cells![0, " "], kept);
        cells![board.name, board.declared.comparison.name(); causes; kept]
    });
    let Robustness { all_records, disjoint_records, .. } = robustness;
    let pools = [("all records", all_records), ("disjoint records", disjoint_records)];
    let pools = pools.into_iter().filter_map(|(name, pooled)| {
        let pooled = pooled.as_ref().filter(|pooled| pooled.overall.records > 1)?;
        Some(cells![name, "", "", ""; kept(pooled)])
    });
    let words = ["Leaderboard", "As declared", "Overturned by", "Changed by"];
    TextTable::new(&words, &["Variants", "Share kept"], boards.chain(pools)).note(
        "Overturned: disjoint becomes a match, or the reverse. Changed: a finding is unsettled, or an \
         open one settled. One leaderboard's 95% interval counts its variants as independent, so it is \
         too narrow.",
    )
}
