//! `interventions.json`: how support moves when one factor of the predictions is changed.

use common::diagnostic::decimal;
use itertools::Itertools;
use serde_json::Value;

use crate::document::figure::{DotRow, Dots, Figure, KeyMark, ink};
use crate::document::numbers::fixed;
use crate::document::{MOST_FIGURES, Part, words};
use crate::page::json;
use crate::page::json::{Json, estimate};

pub(super) fn blocks(interventions: &Value) -> Vec<Part> {
    let boards = interventions["leaderboards"].items();
    let mut blocks = vec![Part::text(format!(
        "Can support change while accuracy stays? Each method's real predictions are changed in one \
         way, and then calibrated and judged again. A change that may move Q by more than {} is \
         invalid, and gets no reading.",
        decimal(interventions["q_band"].number())
    ))];
    blocks
        .extend(boards.iter().take(MOST_FIGURES).filter_map(|board| figure(board, interventions)));
    blocks.extend(Part::beyond_the_figures(boards.len(), "leaderboards", "interventions.json"));
    blocks
}

fn figure(board: &Value, settings: &Value) -> Option<Part> {
    let (applied, idle): (Vec<_>, Vec<_>) =
        board["manipulations"].items().iter().partition(|own| !own["methods"].items().is_empty());
    let reach = applied
        .iter()
        .flat_map(|own| rows(own))
        .flat_map(|row| row.values().collect_vec())
        .collect_vec();
    let least = settings["least_s"].number();
    let panel = |manipulation: &&Value| {
        let dots = Dots {
            title: title(manipulation, settings),
            axis: "change in support, ΔS".to_owned(),
            rows: rows(manipulation),
            reference: Some(0.0),
            band: Some([-least, least]),
            reach: reach.clone(),
        };
        dots.draw()
    };
    let mut caption = format!(
        "Leaderboard “{}”: the change in support, with paired 95% intervals.",
        board["name"].text()
    );
    for own in idle {
        caption += &format!(" “{}” applies to none of its claims.", title(own, settings));
    }
    let figure = Figure::new("interventions", applied.iter().map(panel).collect(), caption)
        .key(KeyMark::Patch, ink::BAND, "too small to matter")
        .key(KeyMark::Stroke, ink::REFERENCE, "no change");
    (!applied.is_empty()).then_some(Part::Figure(figure))
}

fn title(manipulation: &Value, settings: &Value) -> String {
    match manipulation["name"].text() {
        "concentrate" => "Move the error into the claim's cells".to_owned(),
        "oppose" => "Turn the error against the claim".to_owned(),
        "reverse_bias" => "Reverse the bias".to_owned(),
        "widen" => format!("Multiply the radius by {}", decimal(settings["widening"].number())),
        other => words(other),
    }
}

fn rows(manipulation: &Value) -> Vec<DotRow> {
    let row = |own: &Value| {
        let remark = match (&own["delta_s"], &own["delta_q"]) {
            (Value::Null, Value::Null) => "invalid: no Q".to_owned(),
            (Value::Null, delta_q) => format!("invalid: ΔQ {}", estimate(delta_q, 3)),
            (delta_s, _) => {
                format!("{} {}", fixed(delta_s["value"].number(), 3), own["reading"].text())
            }
        };
        json::dot_row(
            own["method"].as_str().unwrap_or("mean of the valid ones"),
            &own["delta_s"],
            remark,
        )
    };
    let overall = Some(&manipulation["overall"]).filter(|own| own.is_object());
    manipulation["methods"].items().iter().chain(overall).map(row).collect()
}
