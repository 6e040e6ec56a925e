//! `prediction.json`, and the text that sums it up.

use std::collections::BTreeMap;

use common::diagnostic::count;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::cases::PairCase;
use super::features::{Feature, Model};
use super::scores::ModelScores;
use crate::controls::Estimate;
use crate::document::{Document, Part, Report, TextTable, cells};
use crate::ranking::Comparison;

#[derive(Serialize, Deserialize)]
pub(crate) struct HeldOutPrediction {
    pub missing: Vec<String>,
    /// Absent if the study has too few families or outcomes.
    #[serde(flatten)]
    pub fitted: Option<FittedModels>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct FittedModels {
    /// How many cases have each outcome.
    pub outcomes: BTreeMap<Comparison, usize>,
    pub models: Vec<ModelPerformance>,
    /// The lead of the model `mechanism` over each baseline.
    pub gains: BTreeMap<Model, ModelScores>,
    pub beats_baselines: bool,
    pub cases: Vec<PairCase>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ModelPerformance {
    pub model: Model,
    pub features: Vec<Feature>,
    #[serde(flatten)]
    pub scores: ModelScores,
    pub holdouts: Vec<FamilyLoss>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct FamilyLoss {
    pub family: String,
    pub penalty: f64,
    pub log_loss: f64,
}

impl FittedModels {
    /// As in "3 disjoint, 9 match, 0 unresolved".
    pub fn outcome_counts(&self) -> String {
        let outcomes = self.outcomes.iter();
        outcomes.map(|(outcome, cases)| format!("{cases} {}", outcome.name())).join(", ")
    }

    fn conclusion(&self) -> &'static str {
        if self.beats_baselines {
            "In unseen families, the mechanism predicts better than both baselines."
        } else if self.gains.get(&Model::Accuracy).is_some_and(ModelScores::is_gain) {
            "The mechanism predicts better than validation Q alone, but is not shown to once task \
             difficulty is known."
        } else {
            "The mechanism is not shown to predict better than validation Q alone."
        }
    }
}

impl Report for HeldOutPrediction {
    fn document(&self) -> Document {
        let missing = self.missing.iter().map(String::as_str);
        let Some(fitted) = &self.fitted else { return Document::from_iter([Part::notes(missing)]) };
        let cases = format!(
            "{} in {} families, each held out in turn: {}.",
            count(fitted.cases.len(), "case"),
            fitted.models.first().map_or(0, |model| model.holdouts.len()),
            fitted.outcome_counts()
        );
        let scores = fitted.models.iter().map(|model| (&model.model, &model.scores));
        Document::from_iter([
            Part::notes([&cases, "A case is a pair of methods on one claim and lineage."]),
            table(["predicted from", "log loss", "balanced accuracy"], scores),
            table(["the mechanism's gain over", "less loss", "more accuracy"], fitted.gains.iter()),
            Part::notes(missing.chain([fitted.conclusion()])),
        ])
    }
}

fn table<'a>(
    [first, loss, accuracy]: [&str; 3],
    rows: impl Iterator<Item = (&'a Model, &'a ModelScores)>,
) -> Part {
    let show = |Estimate { value, lower, upper }| {
        [format!("{value:.3}"), format!("[{lower:.3}, {upper:.3}]")]
    };
    let row = |(model, scores): (&Model, &ModelScores)| {
        let label = match model {
            Model::Accuracy => "validation Q",
            Model::Difficulty => "validation Q and task difficulty",
            Model::Mechanism => "these and the mechanism",
        };
        cells![label; show(scores.log_loss); show(scores.balanced_accuracy)]
    };
    let header = [loss, "95% interval", accuracy, "95% interval"];
    TextTable::new(&[first], &header, rows.map(row)).into()
}
