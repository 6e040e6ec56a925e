//! The analysis `interventions`: does support move when one factor is changed and accuracy is not?
//! Each run is manipulated for each claim in turn, and then measured, calibrated and judged again.

mod experiment;
mod manipulation;
mod manipulator;
mod report;
mod rescaled;

pub(crate) use experiment::{Affected, Experiment, ManipulationEffect};
use itertools::Itertools;
pub(crate) use manipulation::Manipulation;
pub(crate) use manipulator::{ManipulatedTrial, Manipulator};
pub(crate) use report::{BoardExperiments, Experiments, Interventions};

use super::judged::JudgedStudy;

/// `manipulated` goes by subject, and covers every trial on the leaderboards.
pub(crate) fn analyse(judged: &JudgedStudy, manipulated: &[ManipulatedTrial]) -> Interventions {
    if judged.boards.is_empty() {
        let missing = vec!["The study has no leaderboard of nominal methods.".to_owned()];
        return Interventions { experiments: None, missing };
    }
    let (study, settings) = (judged.study, &judged.study.comparisons.analysis);
    let leaderboards = judged.boards.iter().map(|(scope, _)| BoardExperiments {
        name: scope.name.clone(),
        manipulations: Manipulation::ALL
            .map(|manipulation| Experiment::new(study, scope, manipulation, manipulated))
            .into(),
    });
    let experiments = Experiments {
        q_band: settings.q_band.0,
        least_s: settings.least_s.0,
        widening: settings.widening.0,
        leaderboards: leaderboards.collect(),
    };
    let missing = manipulated.iter().filter_map(too_few_groups).unique().collect();
    Interventions { experiments: Some(experiments), missing }
}

/// Where nothing can be supported, a ΔS of 0 says nothing of the manipulation.
fn too_few_groups(manipulated: &ManipulatedTrial) -> Option<String> {
    let trial = manipulated.original;
    let needed = trial.criterion.standard.groups_needed();
    let groups = trial.samples().iter().map(|sample| trial.calibration(sample).groups());
    let fewest = groups.min().filter(|&fewest| fewest < needed)?;
    Some(format!(
        "`{}` on {} needs {needed} calibration groups in each stratum, and one has {fewest}: \
         it has no support to lose there.",
        trial.contract.claim, trial.subject.object.name
    ))
}
