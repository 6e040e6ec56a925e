//! Does support move when one factor is changed and accuracy is not? Each run is manipulated for
//! each claim in turn, and then measured, calibrated and judged as any other.

mod bench;
mod effect;
mod manipulation;
mod report;
mod rescaled;

pub(crate) use bench::{Bench, Case};
use effect::Experiment;
use itertools::Itertools;
use manipulation::Manipulation;
pub(crate) use manipulation::Target;

use super::{Finding, Judged};
use crate::ranking::Scope;

/// `cases` go by subject, and cover every trial on the leaderboards.
pub(crate) fn conclude(judged: &Judged, cases: &[Case]) -> Finding {
    if judged.boards.is_empty() {
        return Finding::impossible(&["The study has no leaderboard of nominal methods.".into()]);
    }
    let experiments = |scope: &Scope| {
        Manipulation::ALL.map(|own| Experiment::new(judged.study, scope, own, cases))
    };
    let boards = judged.boards.iter();
    let boards = boards.map(|(scope, _)| (scope.name.as_str(), experiments(scope).into()));
    report::finding(judged.study, &boards.collect_vec(), &missing(cases))
}

/// Where nothing can be supported, a ΔS of 0 says nothing of the manipulation.
fn missing(cases: &[Case]) -> Vec<String> {
    let sentence = |case: &Case| {
        let trial = &case.original.trial;
        let needed = trial.criterion.standard.groups_needed();
        let groups = trial.samples().iter().map(|sample| trial.calibration(sample).groups());
        let fewest = groups.min().filter(|&fewest| fewest < needed)?;
        Some(format!(
            "`{}` on {} needs {needed} calibration groups in each stratum, and one has {fewest}: \
             it has no support to lose there.",
            trial.contract.claim, trial.subject.object.name
        ))
    };
    cases.iter().filter_map(sentence).unique().collect()
}
