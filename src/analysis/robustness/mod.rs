//! The analysis `robustness`: does a record's finding survive when one factor changes?

mod report;
mod shares;
mod variants;

use engine::MeasurementTable;
use itertools::Itertools;
use rayon::prelude::*;
use report::BoardRobustness;
pub(crate) use report::Robustness;
pub(crate) use shares::PooledShares;
pub(crate) use variants::Factor;
use variants::Variant;

use super::judged::JudgedStudy;
use super::measurements::truth_deviation;
use super::recompute::{AmendedContracts, Shortfalls};
use super::view::ReportingView;
use crate::study::{Role, Subject};

/// `validation` holds each subject's validation truths.
pub(crate) fn analyse(judged: &JudgedStudy, validation: &[MeasurementTable]) -> Robustness {
    let (study, mut shortfalls) = (judged.study, Shortfalls::default());
    let mut tested = vec![];
    for (scope, board) in &judged.boards {
        if scope.methods.len() < 2 {
            shortfalls.note(&scope.name, "a comparison of winners needs two methods");
        } else {
            tested.push((scope, board, variants::reranked(&judged.trials, scope, &mut shortfalls)));
        }
    }

    let deviations = study.subjects.iter().zip(validation).map(deviations).collect_vec();
    for (factor, change) in variants::contract_changes(study, &deviations) {
        let amended = AmendedContracts::new(study, change);
        let suited = tested.iter_mut().filter(|(scope, ..)| amended.suits(scope, &mut shortfalls));
        let (suited, trials) = (suited.collect_vec(), amended.trials(&judged.trials));
        suited.into_par_iter().for_each(|(scope, _, variants)| {
            let winners = trials.winners(scope, ReportingView::DECLARED);
            variants.push(Variant { factor, name: amended.change.to_string(), winners });
        });
    }

    let boards = tested.into_iter().map(|(scope, board, variants)| {
        let declared = judged.trials.winners(scope, ReportingView::DECLARED);
        BoardRobustness::new(board, declared, variants)
    });
    Robustness::new(boards.collect(), shortfalls.sentences(judged.boards.len()))
}

/// The standard deviation of each applicable contract's validation truths.
fn deviations((subject, truths): (&Subject, &MeasurementTable)) -> Vec<Option<f64>> {
    let claims = 0..subject.object.applicable().count();
    let samples = subject.samples.of(Role::Validation);
    claims.map(|claim| truth_deviation(truths.column(claim), samples)).collect()
}
