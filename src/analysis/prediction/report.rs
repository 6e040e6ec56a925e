//! The analysis as JSON and as text.

use common::diagnostic::count;
use itertools::Itertools;
use serde_json::{Value, json};

use super::CLASSES;
use super::cases::Case;
use super::features::{Model, NAMES};
use super::holdout::Forecast;
use super::scores::{Estimate, Scores};
use crate::analysis::Finding;
use crate::results::text::{line, row, table};

const BASELINES: [Model; 2] = [Model::Accuracy, Model::Difficulty];

/// `forecasts` are by model.
pub(super) fn finding(
    cases: &[Case],
    families: &[&str],
    forecasts: &[Forecast],
    missing: Vec<String>,
) -> Finding {
    let of = |model: Model| &forecasts[model as usize];
    let scores = Model::ALL.map(|model| Scores::of(of(model)));
    let gains = BASELINES.map(|baseline| Scores::gains(of(Model::Mechanism), of(baseline)));
    let outcomes = (0..CLASSES.len()).map(|at| cases.iter().filter(|own| own.class == at).count());

    let counts = outcomes.clone().zip(CLASSES).map(|(n, class)| format!("{n} {}", class.name()));
    let mut text = line(&format!(
        "{} in {} families, each held out in turn: {}.",
        count(cases.len(), "case"),
        families.len(),
        counts.format(", ")
    ));
    text += &line("A case is a pair of methods on one claim and lineage.");
    text += &format!("\n{}\n", tables(&scores, &gains));
    text.extend(missing.iter().map(|sentence| line(sentence)));
    text += &line(conclusion(&gains));

    let models = Model::ALL.map(|model| {
        let holdouts = families.iter().zip(of(model)).map(|(family, own)| {
            json!({ "family": family, "penalty": own.penalty, "log_loss": own.log_loss() })
        });
        json!({
            "model": model.name(),
            "features": NAMES[..model.features()],
            "log_loss": scores[model as usize].log_loss,
            "balanced_accuracy": scores[model as usize].balanced_accuracy,
            "holdouts": holdouts.collect_vec(),
        })
    });
    let document = json!({
        "missing": missing,
        "outcomes": by_class(outcomes),
        "models": models,
        "gains": object(BASELINES.map(Model::name), gains.map(|gain| json!(gain))),
        "beats_baselines": gains.iter().all(is_gain),
        "cases": cases_json(cases, forecasts),
    });
    Finding { document, text }
}

/// Log loss alone decides, as it is what the models are fitted and tuned for.
fn is_gain(gain: &Scores) -> bool {
    gain.log_loss.lower > 0.0
}

fn conclusion(gains: &[Scores; 2]) -> &'static str {
    match gains.each_ref().map(is_gain) {
        [true, true] => "In unseen families, the mechanism predicts better than both baselines.",
        [true, false] => {
            "The mechanism predicts better than validation Q alone, but is not shown to once task \
             difficulty is known."
        }
        [false, _] => "The mechanism is not shown to predict better than validation Q alone.",
    }
}

fn tables(scores: &[Scores; 3], gains: &[Scores; 2]) -> String {
    let labels = ["validation Q", "validation Q and task difficulty", "these and the mechanism"];
    let header =
        |first, loss, accuracy| vec![row(&[first, loss, "95% interval", accuracy, "95% interval"])];
    let cells = |(label, scores): (&str, &Scores)| {
        let ([loss, a], [accuracy, b]) = (show(scores.log_loss), show(scores.balanced_accuracy));
        vec![label.to_owned(), loss, a, accuracy, b]
    };
    let mut rows = header("predicted from", "log loss", "balanced accuracy");
    rows.extend(labels.into_iter().zip(scores).map(cells));
    let mut leads = header("the mechanism's gain over", "less loss", "more accuracy");
    leads.extend(labels.into_iter().zip(gains).map(cells));
    format!("{}\n{}", table(&rows, 1), table(&leads, 1))
}

fn show(Estimate { value, lower, upper }: Estimate) -> [String; 2] {
    [format!("{value:.3}"), format!("[{lower:.3}, {upper:.3}]")]
}

fn cases_json(cases: &[Case], forecasts: &[Forecast]) -> Vec<Value> {
    let in_order = |own: &Forecast| own.iter().flat_map(|own| own.guesses.clone()).collect_vec();
    let guesses = forecasts.iter().map(in_order).collect_vec();
    let case = |(index, case): (usize, &Case)| {
        let probabilities = guesses.iter().map(|own| by_class(own[index].1));
        json!({
            "object": case.object,
            "claim": case.claim,
            "methods": case.methods,
            "comparison": CLASSES[case.class],
            "features": object(NAMES, case.features),
            "probabilities": object(Model::ALL.map(Model::name), probabilities),
        })
    };
    cases.iter().enumerate().map(case).collect()
}

fn by_class(values: impl IntoIterator<Item = impl Into<Value>>) -> Value {
    object(CLASSES.map(|class| class.name()), values)
}

fn object<const N: usize>(
    keys: [&str; N],
    values: impl IntoIterator<Item = impl Into<Value>>,
) -> Value {
    keys.into_iter().zip(values).collect()
}
