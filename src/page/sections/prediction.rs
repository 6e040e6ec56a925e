//! `prediction.json`: whether disagreement can be foretold in a family that was held out.

use crate::analysis::prediction::{FittedModels, HeldOutPrediction, ModelScores};
use crate::controls::Estimate;
use crate::document::figure::{DotRow, Dots, Figure, KeyMark, ink};
use crate::document::numbers::{estimate, fixed};
use crate::document::{Part, TextTable, cells, name_of};

pub(super) fn section(HeldOutPrediction { missing, fitted }: &HeldOutPrediction) -> Vec<Part> {
    let mut parts = vec![Part::heading("Held-out prediction")];
    parts.push(Part::text(
        "Can you tell, before any verdict, whether accuracy and support will pick different methods, \
         in a family that the predictor has not seen? The model `accuracy` knows the validation \
         errors, `difficulty` also the task, and `mechanism` also the parts of the margin.",
    ));
    if let Some(fitted) = fitted {
        let verb = if fitted.beats_baselines { "predicts" } else { "is not shown to predict" };
        parts.push(Part::finding(format!("The mechanism {verb} better than both baselines.")));
        parts.push(figure(fitted).into());
        parts.extend(Part::filled(gains(fitted)));
    }
    parts.extend(missing.iter().map(Part::text));
    parts
}

fn figure(fitted: &FittedModels) -> Figure {
    let panel = |score: fn(&ModelScores) -> Estimate, title: &str, even_guess: f64| {
        let rows = fitted.models.iter().map(|model| {
            let Estimate { value, lower, upper } = score(&model.scores);
            DotRow::new(&name_of(model.model), Some(value), fixed(value, 3)).within(lower, upper)
        });
        let (title, reference) = (title.to_owned(), Some(even_guess));
        Dots { title, rows: rows.collect(), reference, ..Dots::default() }.draw()
    };
    let classes = fitted.outcomes.values().filter(|&&cases| cases > 0).count() as f64;
    let chance = 1.0 / classes;
    let panels = vec![
        panel(|scores| scores.log_loss, "Log loss: less is better", 3_f64.ln()),
        panel(|scores| scores.balanced_accuracy, "Balanced accuracy: more is better", chance),
    ];
    let caption = format!(
        "Scores on held-out families, with 95% intervals. The cases are pairs of methods on one \
         contract: {}.",
        fitted.outcome_counts()
    );
    Figure::new("prediction", panels, caption).key(KeyMark::Stroke, ink::REFERENCE, "an even guess")
}

fn gains(fitted: &FittedModels) -> TextTable {
    let show = |Estimate { value, lower, upper }| estimate(value, lower, upper, 3);
    let rows = fitted.gains.iter().map(|(baseline, gain)| {
        cells![name_of(baseline), show(gain.log_loss), show(gain.balanced_accuracy)]
    });
    TextTable::new(&["The mechanism against"], &["Less log loss", "More balanced accuracy"], rows)
        .note("Paired 95% intervals. It beats a baseline if that of the log loss lies above 0.")
}
