//! `controls.json`: the tests of the claims themselves.

use itertools::Itertools;
use serde_json::Value;

use crate::document::figure::{DotRow, Dots, Figure, KeyMark, ink};
use crate::document::numbers::{fixed, percent};
use crate::document::{Part, TextTable, words};
use crate::page::json;
use crate::page::json::Json;

const FILE: &str = "controls.json";
const MOST_ROWS: usize = 200;

pub(super) fn blocks(controls: &Value) -> Vec<Part> {
    let mut blocks = vec![Part::text(
        "Can each claim be decided at all? An oracle, whose predictions are all but exact, should \
         resolve cases on both sides rightly, and leave those near a boundary unknown.",
    )];
    blocks.extend(Part::filled(attainability(controls).at_most(MOST_ROWS, FILE)));
    blocks.push(Part::text(
        "Do meaningless predictions fail to decide it? Each control is calibrated as a method would be.",
    ));
    blocks.push(specificity(controls));
    blocks.push(Part::text(
        "Does support depend on the prediction? A method that does no better than a constant guess \
         owes its support to the width of the focal sets.",
    ));
    let tables = [stand_ins(controls), gates(controls), spreads(controls)];
    blocks
        .extend(tables.into_iter().flat_map(|table| Part::filled(table.at_most(MOST_ROWS, FILE))));
    blocks
}

fn attainability(controls: &Value) -> TextTable {
    let row = |own: &Value| {
        let share = |regime: &str, hits: &str| {
            format!("{} of {}", own[regime][hits].whole(), own[regime]["cases"].whole())
        };
        vec![
            format!("{} on {}", own["claim"].text(), own["object"].text()),
            words(own["outcome"].text()),
            share("focal", "correct"),
            share("complement", "correct"),
            share("near", "unknown"),
        ]
    };
    let header = ["True, and supported", "False, and refuted", "Near, and unknown"];
    TextTable::new(
        &["Contract", "Outcome"],
        &header,
        controls["attainability"].items().iter().map(row),
    )
}

fn specificity(controls: &Value) -> Part {
    let row = |own: &Value| {
        let remark = format!(
            "{} {}",
            fixed(own["separation"]["value"].number(), 2),
            words(own["outcome"].text())
        );
        json::dot_row(own["control"].text(), &own["separation"], remark.trim().to_owned())
    };
    let dots = Dots {
        axis: "separation from the oracle".to_owned(),
        rows: controls["specificity"].items().iter().map(row).collect(),
        reference: controls["specificity"][0]["threshold"].as_f64(),
        reach: vec![0.0, 1.0],
        ..Dots::default()
    };
    let caption = "The oracle's rate of right verdicts less each control's, with 95% intervals that \
                   hold together. The test is met if the whole interval lies above the threshold.";
    let figure = Figure::new("specificity", dots.in_two_panels(), caption);
    Part::Figure(figure.key(KeyMark::Stroke, ink::REFERENCE, "threshold"))
}

/// Each method of each leaderboard, with the cells that name it. A lone leaderboard goes unnamed.
fn entries(controls: &Value) -> impl Iterator<Item = (Vec<String>, &Value, &Value)> {
    let boards = controls["leaderboards"].items();
    boards.iter().flat_map(move |board| {
        let name = if boards.len() > 1 { board["name"].text() } else { "" };
        let methods = board["methods"].items().iter();
        methods.map(move |own| (vec![name.to_owned(), own["method"].text().to_owned()], board, own))
    })
}

fn stand_ins(controls: &Value) -> TextTable {
    let rows = entries(controls).map(|(mut row, board, method)| {
        let corrupted = ["noisy", "shifted", "damped"].map(|key| &method["corrupted_s"][key]);
        let all =
            [&method["s"], &board["null_s"], &board["typical_s"]].into_iter().chain(corrupted);
        row.extend(all.map(|support| fixed(support.number(), 3)));
        row
    });
    TextTable::new(&["Leaderboard", "Method"], &["Its S", "Flat guess", "Typical guess", "Noisy", "Shifted", "Damped"], rows)
        .note("The support of each method, of two constant guesses, and of its own predictions once corrupted.")
}

fn gates(controls: &Value) -> TextTable {
    let mut rows = vec![];
    for (names, _, method) in entries(controls) {
        let gates =
            [("coverage", "≥"), ("wrong_direction", "≤"), ("invalid", "≤")].map(|(key, side)| {
                let gate = &method[key];
                let threshold = percent(gate["threshold"].number());
                let [rate, lower, upper] =
                    ["value", "lower", "upper"].map(|part| percent(gate["rate"][part].number()));
                let outcome = words(gate["outcome"].text());
                let text =
                    format!("{outcome}: {rate} [{lower}, {upper}], needs {side} {threshold}");
                if gate.is_null() { String::new() } else { text }
            });
        rows.push([names, gates.to_vec()].concat());
    }
    TextTable::new(&["Leaderboard", "Method", "Coverage", "Wrong way", "Invalid"], &[], rows).note(
        "A gate is met or missed only if its whole interval lies on one side of its threshold.",
    )
}

fn spreads(controls: &Value) -> TextTable {
    let row = |own: &Value| {
        let names = ["leaderboard", "method", "spread"].map(|key| own[key].text().to_owned());
        let rates = ["correct_rate", "coverage"].map(|key| percent(own[key].number()));
        names.into_iter().chain([fixed(own["s"].number(), 3)]).chain(rates).collect_vec()
    };
    TextTable::new(
        &["Leaderboard", "Method", "Spread"],
        &["S", "Correct", "Covered"],
        controls["native"].items().iter().map(row),
    )
    .note("The native track, with each method's own spread and with that perturbed.")
}
