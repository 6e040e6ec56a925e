//! `robustness.json`: whether the finding survives a change in one factor.

use common::diagnostic::listing;
use itertools::Itertools;
use serde_json::Value;

use crate::document::figure::bars;
use crate::document::numbers::fixed;
use crate::document::{Part, TextTable, words};
use crate::page::json::{Json, interval};
use crate::ranking::Comparison;

pub(super) fn blocks(robustness: &Value) -> Vec<Part> {
    let mut blocks = vec![Part::text(
        "Each variant changes one factor of the study, and compares the two winner sets again: they \
         are disjoint, they match, or the comparison is unresolved.",
    )];
    blocks.extend(figure(&robustness["all_records"]));
    blocks.extend(Part::filled(table(robustness)));
    blocks
}

fn figure(pooled: &Value) -> Option<Part> {
    let factors = pooled["factors"].entries().map(|(name, shares)| (words(name), shares));
    let rows = factors.chain([("all".to_owned(), pooled.get("overall")?)]);
    let rows = rows
        .map(|(name, shares)| (format!("{name} ({})", shares["variants"].whole()), shares))
        .collect_vec();
    let outcomes = Comparison::ALL.map(Comparison::name);
    let counts =
        |shares: &Value| outcomes.iter().map(|outcome| shares[outcome]["count"].whole()).collect();
    let bars = rows.iter().map(|(name, shares)| (&name[..], counts(shares))).collect_vec();
    let caption = "The outcomes of all records' variants, by the factor that changes. The number of \
                   variants is in brackets.";
    Some(Part::Figure(bars::figure("robustness", &outcomes, &bars, caption)))
}

fn table(robustness: &Value) -> TextTable {
    let row = |name: &str, board: &Value, shares: &Value| {
        let factors = |key: &str| listing(board[key].texts().into_iter().map(words));
        vec![
            name.to_owned(),
            board["comparison"].text().to_owned(),
            factors("overturned_by"),
            factors("changed_by"),
            shares["variants"].whole().to_string(),
            format!(
                "{} {}",
                fixed(shares["kept"]["share"].number(), 2),
                interval(&shares["kept"], 2)
            ),
        ]
    };
    let boards = robustness["leaderboards"].items().iter();
    let mut rows =
        boards.map(|own| row(own["name"].text(), own, &own["shares"]["overall"])).collect_vec();
    for key in ["all_records", "disjoint_records"] {
        let shares = &robustness[key]["overall"];
        rows.extend(
            (shares["records"].whole() > 1).then(|| row(&words(key), &Value::Null, shares)),
        );
    }
    TextTable::new(&["Leaderboard", "As declared", "Overturned by", "Changed by"], &["Variants", "Share kept"], rows).note(
        "Overturned: disjoint becomes a match, or the reverse. Changed: a finding is unsettled, or an \
         open one settled. One leaderboard's 95% interval counts its variants as independent, so it is \
         too narrow.",
    )
}
