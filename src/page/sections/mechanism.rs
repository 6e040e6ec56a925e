//! `mechanism.json`: where each method's margin comes from, and why the most accurate one lost.

use std::ops::Range;

use itertools::Itertools;

use crate::analysis::mechanism::{GeometryStrata, Margin, Mechanism};
use crate::document::figure::{DotRow, Dots, Figure, KeyMark, ink};
use crate::document::numbers::{fixed, percent, rough};
use crate::document::{Part, TextTable, cells};
use crate::ranking::Comparison;

/// Each panel's title, and the parts of the margin that it adds up.
const PANELS: [(&str, Range<usize>); 4] = [
    ("Clearance of the truth", 0..1),
    ("Plus the directed error", 1..2),
    ("Less the half-width", 2..3),
    ("Gives the margin", 0..3),
];

/// The sign of each part in the margin.
const SIGNS: [f64; 3] = [1.0, 1.0, -1.0];

pub(super) fn section(Mechanism { missing, margins, strata, accounts }: &Mechanism) -> Vec<Part> {
    let mut parts = vec![Part::heading("The margin's parts")];
    parts.push(Part::text(
        "A claim is supported when its margin is positive. The margin is the truth's clearance \
         from the boundary, plus the error directed into the focal set, less the region's half-width.",
    ));
    parts.extend(accounts.iter().map(|account| Part::text(&account.sentence)));
    parts.extend(figure(margins));
    parts.extend(Part::filled(table(margins).at_most(120, "mechanism.json")));
    parts.extend(strata.iter().filter(|all| !all.recomputations.is_empty()).map(strata_table));
    parts.extend(missing.iter().map(Part::text));
    parts
}

fn figure(margins: &[Margin]) -> Option<Part> {
    let panels = PANELS.map(|(title, parts)| {
        let scaled = |margin: &Margin| {
            let signed = parts.clone().map(|part| Some(SIGNS[part] * margin.parts()[part]?));
            Some(signed.sum::<Option<f64>>()? / margin.scale?).filter(|value| value.is_finite())
        };
        let row = |method: &String| {
            let of_method = margins.iter().filter(|margin| margin.method == *method);
            let ticks = of_method.filter_map(scaled).collect_vec();
            let mean = ticks.iter().sum::<f64>() / ticks.len() as f64;
            DotRow { ticks, ..DotRow::new(method, Some(mean), fixed(mean, 2)) }
        };
        let rows = margins.iter().map(|margin| &margin.method).unique().map(row).collect();
        let (title, axis) = (title.to_owned(), "standard deviations of the truth".to_owned());
        Dots { title, axis, rows, reference: Some(0.0), ..Dots::default() }.draw()
    });
    let caption = "The mean margin and its parts, over the verdicts that have a region. Further \
                   right is more support. Each panel has its own scale.";
    let figure = Figure::new("margins", panels.into(), caption)
        .key(KeyMark::Diamond, ink::SOLID, "mean over contracts")
        .key(KeyMark::Stroke, ink::TICK, "one contract")
        .key(KeyMark::Stroke, ink::REFERENCE, "zero");
    (!margins.is_empty()).then_some(Part::Figure(figure))
}

fn table(margins: &[Margin]) -> TextTable {
    let row = |margin: &Margin| {
        let contract = format!("{} on {}", margin.claim, margin.object);
        let parts = margin.parts().map(|part| rough(part.unwrap_or(f64::NAN)));
        let shares = [margin.error_share, margin.cell_share];
        let shares = shares.map(|share| percent(share.unwrap_or(f64::NAN)));
        cells![contract, margin.method, margin.unit.as_deref().unwrap_or(""); parts; shares]
    };
    let header = ["Clearance", "Directed error", "Half-width", "Error inside", "Cells inside"];
    TextTable::new(&["Contract", "Method", "Unit"], &header, margins.iter().map(row))
        .note("Inside: in the cells that the claim reads.")
        .folded("The parts for each contract")
}

fn strata_table(strata: &GeometryStrata) -> Part {
    let note = "Recomputations of the records, by the margin of their most accurate method. They \
                share their data, so the counts only describe.";
    strata.table(&Comparison::ALL).capitalised().note(note).into()
}
