//! Whether what is known before any verdict foretells that accuracy and support will disagree, in
//! a family that the predictor has never seen.

mod cases;
mod features;
mod holdout;
mod regression;
mod report;
mod scores;

use cases::Case;
use common::diagnostic::{count, listing};
use features::Model;
pub(crate) use features::{Preview, RunPreview};
use itertools::Itertools;

use super::{Finding, Judged};
use crate::ranking::Comparison;

/// One to hold out, one to fit on, and one to tune the penalty on.
const FEWEST_FAMILIES: usize = 3;

/// What is predicted. A class is a place in this list.
const CLASSES: [Comparison; 3] = [Comparison::Disjoint, Comparison::Match, Comparison::Unresolved];

/// What the study lacks that can be told without measuring its validation samples.
pub(crate) fn obstacle(judged: &Judged) -> Option<Finding> {
    let pairings = cases::pairings(judged);
    let families = pairings.iter().map(|own| &judged.study.subjects[own.subject].object.family);
    too_few_families(families, "a leaderboard of two or more methods")
        .map(|sentence| Finding::impossible(&[sentence]))
}

/// `previews` has one for each subject.
pub(crate) fn analyse(judged: &Judged, previews: &[Preview]) -> Finding {
    let (cases, mut missing) = cases::gather(judged, previews);
    let families = cases.iter().map(|case| case.family).sorted().dedup().collect_vec();
    let lack = too_few_families(&families, "usable cases").or_else(|| one_class(&cases));
    match lack.map_or_else(|| predict(&cases, &families), Err) {
        Ok(forecasts) => report::finding(&cases, &families, &forecasts, missing),
        Err(sentence) => {
            missing.push(sentence);
            Finding::impossible(&missing)
        }
    }
}

/// By model.
fn predict(cases: &[Case], families: &[&str]) -> Result<Vec<holdout::Forecast>, String> {
    let forecast = |model: Model| {
        let example = |case: &Case| holdout::Example {
            family: families.partition_point(|&family| family < case.family),
            features: case.features[..model.features()].to_vec(),
            class: case.class,
        };
        holdout::forecast(&cases.iter().map(example).collect_vec())
            .map_err(|cause| format!("The model `{}` could not be fitted: {cause}.", model.name()))
    };
    Model::ALL.into_iter().map(forecast).collect()
}

fn too_few_families(
    families: impl IntoIterator<Item = impl std::fmt::Display>,
    with: &str,
) -> Option<String> {
    let names = families.into_iter().map(|name| format!("`{name}`")).sorted().dedup().collect_vec();
    let found = match names.len() {
        0 => "none".to_owned(),
        FEWEST_FAMILIES.. => return None,
        _ => format!("only {}", listing(names)),
    };
    Some(format!(
        "Prediction needs {FEWEST_FAMILIES} or more families with {with}, so that whole families \
         can be held out. This study has {found}."
    ))
}

fn one_class(cases: &[Case]) -> Option<String> {
    let class = cases.iter().map(|case| case.class).all_equal_value().ok()?;
    Some(format!(
        "There is nothing to predict: all {} are `{}`.",
        count(cases.len(), "case"),
        CLASSES[class].name()
    ))
}
