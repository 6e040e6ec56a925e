//! `controls.json`: the tests of the claims themselves.

use crate::controls::{
    AttainabilityRecord, BoardControls, Estimate, GateRecord, MethodControls, SpecificityRecord,
};
use crate::document::figure::{DotRow, Dots, Figure, KeyMark, ink};
use crate::document::numbers::{fixed, percent, percent_interval};
use crate::document::{Part, TextTable, cells, name_of, words};
use crate::results::ControlsFile;

const MOST_ROWS: usize = 200;

pub(super) fn section(controls: &ControlsFile) -> Vec<Part> {
    let filled = |table: TextTable| Part::filled(table.at_most(MOST_ROWS, "controls.json"));
    let mut parts = vec![Part::heading("Controls")];
    parts.push(Part::text(
        "Can each claim be decided at all? An oracle, whose predictions are all but exact, should \
         resolve cases on both sides rightly, and leave those near a boundary unknown.",
    ));
    parts.extend(filled(attainability(&controls.attainability)));
    parts.push(Part::text(
        "Do meaningless predictions fail to decide it? Each control is calibrated as a method would be.",
    ));
    parts.push(specificity(&controls.specificity).into());
    parts.push(Part::text(
        "Does support depend on the prediction? A method that does no better than a constant guess \
         owes its support to the width of the focal sets.",
    ));
    let note = "The native track, with each method's own spread and with that perturbed.";
    let spreads = controls.spread_table().capitalised().note(note);
    let boards = &controls.leaderboards;
    parts.extend([stand_ins(boards), gates(boards), spreads].into_iter().flat_map(filled));
    parts
}

fn attainability(contracts: &[AttainabilityRecord]) -> TextTable {
    let rows = contracts.iter().map(|contract| {
        let AttainabilityRecord { object, claim, outcome, focal, complement, near, .. } = contract;
        cells![
            format!("{claim} on {object}"),
            name_of(outcome),
            format!("{} of {}", focal.correct, focal.cases),
            format!("{} of {}", complement.correct, complement.cases),
            format!("{} of {}", near.unknown, near.cases),
        ]
    });
    let header = ["True, and supported", "False, and refuted", "Near, and unknown"];
    TextTable::new(&["Contract", "Outcome"], &header, rows)
}

fn specificity(tests: &[SpecificityRecord]) -> Figure {
    let rows = tests.iter().map(|test| {
        let outcome = words(&name_of(test.outcome));
        let Some(Estimate { value, lower, upper }) = test.separation else {
            return DotRow::new(&name_of(test.control), None, outcome);
        };
        DotRow::new(&name_of(test.control), Some(value), format!("{} {outcome}", fixed(value, 2)))
            .within(lower, upper)
    });
    let dots = Dots {
        axis: "separation from the oracle".to_owned(),
        rows: rows.collect(),
        reference: tests.first().map(|test| test.threshold),
        reach: vec![0.0, 1.0],
        ..Dots::default()
    };
    let caption = "The oracle's rate of right verdicts less each control's, with 95% intervals that \
                   hold together. The test is met if the whole interval lies above the threshold.";
    let figure = Figure::new("specificity", dots.in_two_panels(), caption);
    figure.key(KeyMark::Stroke, ink::REFERENCE, "threshold")
}

/// Each method of each leaderboard, with the leaderboard's name unless there is only one.
fn entries(
    boards: &[BoardControls],
) -> impl Iterator<Item = (&str, &BoardControls, &MethodControls)> {
    boards.iter().flat_map(move |board| {
        let name = if boards.len() > 1 { board.name.as_str() } else { "" };
        board.methods.iter().map(move |entry| (name, board, entry))
    })
}

fn stand_ins(boards: &[BoardControls]) -> TextTable {
    let rows = entries(boards).map(|(name, board, entry)| {
        let plain = [entry.s, board.null_s, board.typical_s.unwrap_or(f64::NAN)];
        let supports = plain.iter().chain(entry.corrupted_s.values());
        cells![name, entry.method; supports.map(|&s| fixed(s, 3))]
    });
    let header = ["Its S", "Flat guess", "Typical guess", "Noisy", "Shifted", "Damped"];
    let note = "The support of each method, of two constant guesses, and of its own predictions once \
                corrupted.";
    TextTable::new(&["Leaderboard", "Method"], &header, rows).note(note)
}

fn gates(boards: &[BoardControls]) -> TextTable {
    let cell = |GateRecord { rate, threshold, outcome, .. }: &GateRecord, side: &str| {
        let (value, interval) = (percent(rate.value), percent_interval(rate.lower, rate.upper));
        format!(
            "{}: {value} {interval}, needs {side} {}",
            words(&name_of(outcome)),
            percent(*threshold)
        )
    };
    let rows = entries(boards).map(|(name, _, entry)| {
        let coverage =
            entry.gates.coverage.as_ref().map(|gate| cell(gate, "≥")).unwrap_or_default();
        let faults = [&entry.gates.wrong_direction, &entry.gates.invalid];
        cells![name, entry.method, coverage; faults.map(|gate| cell(gate, "≤"))]
    });
    TextTable::new(&["Leaderboard", "Method", "Coverage", "Wrong way", "Invalid"], &[], rows).note(
        "A gate is met or missed only if its whole interval lies on one side of its threshold.",
    )
}
