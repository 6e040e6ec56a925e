//! `mechanism.json`: where each method's margin comes from, and why the most accurate one lost.

use itertools::Itertools;
use serde_json::Value;

use crate::document::figure::{DotRow, Dots, Figure, KeyMark, ink};
use crate::document::numbers::{fixed, percent, rough};
use crate::document::{Part, TextTable};
use crate::page::json::Json;
use crate::ranking::Comparison;

/// Each with its title, and its sign in the margin.
const PARTS: [(&str, &str, f64); 3] = [
    ("clearance", "Clearance of the truth", 1.0),
    ("directed_error", "Plus the directed error", 1.0),
    ("half_width", "Less the half-width", -1.0),
];

pub(super) fn blocks(mechanism: &Value) -> Vec<Part> {
    let mut blocks = vec![Part::text(
        "A claim is supported when its margin is positive. The margin is the truth's clearance \
         from the boundary, plus the error directed into the focal set, less the region's half-width.",
    )];
    let accounts = mechanism["accounts"].items().iter();
    blocks.extend(accounts.map(|own| Part::text(own["sentence"].text())));
    let margins = mechanism["margins"].items();
    blocks.extend(figure(margins));
    blocks.extend(Part::filled(table(margins).at_most(120, "mechanism.json")));
    blocks.extend(Part::filled(strata(&mechanism["strata"])));
    blocks
}

fn figure(margins: &[Value]) -> Option<Part> {
    let methods = margins.iter().map(|own| own["method"].text()).unique().collect_vec();
    let rows = |parts: &[(&str, &str, f64)]| {
        let scaled = |own: &Value| {
            let sum: f64 = parts.iter().map(|(key, _, sign)| sign * own[key].number()).sum();
            Some(sum / own["scale"].number()).filter(|value| value.is_finite())
        };
        let row = |method: &&str| {
            let own = margins.iter().filter(|own| own["method"] == *method);
            let ticks = own.filter_map(scaled).collect_vec();
            let mean = ticks.iter().sum::<f64>() / ticks.len() as f64;
            DotRow { ticks, ..DotRow::new(method, Some(mean), fixed(mean, 2)) }
        };
        methods.iter().map(row).collect()
    };
    let panel = |title: &str, rows| {
        let (title, axis) = (title.to_owned(), "standard deviations of the truth".to_owned());
        Dots { title, axis, rows, reference: Some(0.0), ..Dots::default() }.draw()
    };
    let parts = PARTS.iter().map(|part| panel(part.1, rows(&[*part])));
    let panels = parts.chain([panel("Gives the margin", rows(&PARTS))]).collect();
    let caption = "The mean margin and its parts, over the verdicts that have a region. Further \
                   right is more support. Each panel has its own scale.";
    let figure = Figure::new("margins", panels, caption)
        .key(KeyMark::Diamond, ink::SOLID, "mean over contracts")
        .key(KeyMark::Stroke, ink::TICK, "one contract")
        .key(KeyMark::Stroke, ink::REFERENCE, "zero");
    (!margins.is_empty()).then_some(Part::Figure(figure))
}

fn table(margins: &[Value]) -> TextTable {
    let row = |own: &Value| {
        let contract = format!("{} on {}", own["claim"].text(), own["object"].text());
        let mut row = vec![contract, own["method"].text().into(), own["unit"].text().into()];
        row.extend(PARTS.map(|(key, ..)| rough(own[key].number())));
        row.extend(["error_share", "cell_share"].map(|key| percent(own[key].number())));
        row
    };
    let header = ["Clearance", "Directed error", "Half-width", "Error inside", "Cells inside"];
    TextTable::new(&["Contract", "Method", "Unit"], &header, margins.iter().map(row))
        .note("Inside: in the cells that the claim reads.")
        .folded("The parts for each contract")
}

fn strata(strata: &Value) -> TextTable {
    let all = strata["recomputations"].items();
    let row = |stratum: &str| {
        let count = |outcome: Comparison| {
            let own = all.iter().filter(|own| own["stratum"] == stratum);
            own.filter(|own| own["comparison"] == outcome.name()).count().to_string()
        };
        [stratum.to_owned()].into_iter().chain(Comparison::ALL.map(count)).collect()
    };
    let rows = ["adverse", "intermediate", "favourable"].into_iter().filter(|_| !all.is_empty());
    TextTable::new(&["Geometry"], &["Disjoint", "Match", "Unresolved", "Unavailable"], rows.map(row))
        .note("Recomputations of the records, by the margin of their most accurate method. They share their data, so the counts only describe.")
}
