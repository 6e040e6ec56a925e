//! The analysis `prediction`: does what is known before any verdict foretell that accuracy and
//! support will disagree, in a family that the predictor has never seen?

mod cases;
mod features;
mod holdout;
mod regression;
mod report;
mod scores;

use std::collections::BTreeMap;

use cases::PairCase;
use common::diagnostic::{count, listing};
use features::Model;
use holdout::Example;
use itertools::Itertools;
use regression::CLASSES;
use report::{FamilyLoss, ModelPerformance};
pub(crate) use report::{FittedModels, HeldOutPrediction};
pub(crate) use scores::ModelScores;

use super::judged::JudgedStudy;
use super::measurements::ExtraMeasurements;
use crate::document::name_of;

/// One family is needed to hold out, one to fit on, and one to tune the penalty on.
const FEWEST_FAMILIES: usize = 3;

/// The result, if it can be told without measuring the validation samples that there is none.
pub(crate) fn ruled_out(judged: &JudgedStudy) -> Option<HeldOutPrediction> {
    let pairs = cases::method_pairs(judged);
    let families = pairs.iter().map(|pair| &judged.study.subjects[pair.subject].object.family);
    let sentence = check_families(families, "a leaderboard of two or more methods").err()?;
    Some(HeldOutPrediction { missing: vec![sentence], fitted: None })
}

/// `extras` go by subject, with the localities of the validation samples.
pub(crate) fn analyse(judged: &JudgedStudy, extras: &[ExtraMeasurements]) -> HeldOutPrediction {
    let (cases, mut missing) = cases::gather(judged, extras);
    let fitted = fit(cases).map_err(|sentence| missing.push(sentence)).ok();
    HeldOutPrediction { missing, fitted }
}

/// Fails with a sentence that says what the study lacks. `cases` are in the order of their families.
fn fit(mut cases: Vec<PairCase>) -> Result<FittedModels, String> {
    check_families(cases.iter().map(|case| &case.family), "usable cases")?;
    if let Ok(only) = cases.iter().map(|case| case.comparison).all_equal_value() {
        let all = count(cases.len(), "case");
        return Err(format!("There is nothing to predict: all {all} are `{}`.", only.name()));
    }
    let (mut models, mut forecasts) = (vec![], BTreeMap::new());
    for model in Model::ALL {
        let example = |case: &PairCase| Example {
            features: model.features(&case.features).map(|(_, &value)| value).collect(),
            class: CLASSES.partition_point(|&class| class < case.comparison),
        };
        let families = cases.chunk_by(|a, b| a.family == b.family).collect_vec();
        let examples = families.iter().map(|cases| cases.iter().map(example).collect());
        let holdouts = holdout::hold_out_each(&examples.collect_vec()).map_err(|cause| {
            format!("The model `{}` could not be fitted: {cause}.", name_of(model))
        })?;
        let losses = families.iter().zip(&holdouts).map(|(cases, holdout)| FamilyLoss {
            family: cases[0].family.clone(),
            penalty: holdout.penalty,
            log_loss: holdout.log_loss(),
        });
        models.push(ModelPerformance {
            model,
            features: model.features(&cases[0].features).map(|(&name, _)| name).collect(),
            scores: ModelScores::of(&holdouts),
            holdouts: losses.collect(),
        });
        let guesses = holdouts.iter().flat_map(|holdout| &holdout.guesses);
        for (case, &(_, guess)) in cases.iter_mut().zip(guesses) {
            case.probabilities.insert(model, CLASSES.into_iter().zip(guess).collect());
        }
        forecasts.insert(model, holdouts);
    }
    let gain = |baseline| ModelScores::gains(&forecasts[&Model::Mechanism], &forecasts[&baseline]);
    let gains = BTreeMap::from(Model::BASELINES.map(|baseline| (baseline, gain(baseline))));
    let occurrences = |class| cases.iter().filter(|case| case.comparison == class).count();
    let outcomes = CLASSES.map(|class| (class, occurrences(class))).into();
    let beats_baselines = gains.values().all(ModelScores::is_gain);
    Ok(FittedModels { outcomes, models, gains, beats_baselines, cases })
}

fn check_families<'a>(
    families: impl Iterator<Item = &'a String>,
    with: &str,
) -> Result<(), String> {
    let names = families.map(|name| format!("`{name}`")).sorted().dedup().collect_vec();
    let found = match names.len() {
        0 => "none".to_owned(),
        FEWEST_FAMILIES.. => return Ok(()),
        _ => format!("only {}", listing(names)),
    };
    Err(format!(
        "Prediction needs {FEWEST_FAMILIES} or more families with {with}, so that whole families \
         can be held out. This study has {found}."
    ))
}
