//! `prediction.json`: whether disagreement can be foretold in a family that was held out.

use itertools::Itertools;
use serde_json::Value;

use crate::document::figure::{Dots, Figure, KeyMark, ink};
use crate::document::numbers::fixed;
use crate::document::{Part, TextTable};
use crate::page::json;
use crate::page::json::{Json, estimate};

pub(super) fn blocks(prediction: &Value) -> Vec<Part> {
    let mut blocks = vec![Part::text(
        "Can you tell, before any verdict, whether accuracy and support will pick different methods, \
         in a family that the predictor has not seen? The model `accuracy` knows the validation \
         errors, `difficulty` also the task, and `mechanism` also the parts of the margin.",
    )];
    let Some(beats) = prediction["beats_baselines"].as_bool() else { return blocks };
    let outcomes =
        prediction["outcomes"].entries().map(|(name, cases)| format!("{cases} {name}")).join(", ");
    let finding =
        if beats { "predicts better than" } else { "is not shown to predict better than" };
    blocks.push(Part::finding(format!("The mechanism {finding} both baselines.")));
    blocks.push(figure(prediction, &outcomes));
    let gains = prediction["gains"].entries().map(|(baseline, gain)| {
        vec![
            baseline.clone(),
            estimate(&gain["log_loss"], 3),
            estimate(&gain["balanced_accuracy"], 3),
        ]
    });
    let table = TextTable::new(
        &["The mechanism against"],
        &["Less log loss", "More balanced accuracy"],
        gains,
    );
    let note = "Paired 95% intervals. It beats a baseline if that of the log loss lies above 0.";
    blocks.extend(Part::filled(table.note(note)));
    blocks
}

fn figure(prediction: &Value, outcomes: &str) -> Part {
    let panel = |key: &str, title: &str, even_guess: f64| {
        let row = |own: &Value| {
            json::dot_row(own["model"].text(), &own[key], fixed(own[key]["value"].number(), 3))
        };
        let rows = prediction["models"].items().iter().map(row).collect();
        Dots { title: title.to_owned(), rows, reference: Some(even_guess), ..Dots::default() }
            .draw()
    };
    let classes = prediction["outcomes"].entries().filter(|(_, cases)| cases.whole() > 0).count();
    let panels = vec![
        panel("log_loss", "Log loss: less is better", 3_f64.ln()),
        panel("balanced_accuracy", "Balanced accuracy: more is better", 1.0 / classes as f64),
    ];
    let caption = format!(
        "CalibrationScores on held-out families, with 95% intervals. The cases are pairs of methods on one contract: {outcomes}."
    );
    Part::Figure(Figure::new("prediction", panels, caption).key(
        KeyMark::Stroke,
        ink::REFERENCE,
        "an even guess",
    ))
}
