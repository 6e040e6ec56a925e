//! The analysis `mechanism`: what the margins are made of, and why an accurate method lost support.

mod loss;
mod margins;
mod report;
mod strata;

pub(crate) use margins::Margin;
pub(crate) use report::Mechanism;
pub(crate) use strata::GeometryStrata;

use super::judged::JudgedStudy;
use super::measurements::ExtraMeasurements;
use super::recompute::Shortfalls;

/// `extras` go by subject, with the localities of the evaluation samples.
pub(crate) fn analyse(judged: &JudgedStudy, extras: &[ExtraMeasurements]) -> Mechanism {
    let (mut accounts, mut shortfalls) = (vec![], Shortfalls::default());
    for (scope, board) in &judged.boards {
        match loss::account(&judged.trials, scope, board) {
            Some(account) => accounts.push(account),
            None => shortfalls.note(&scope.name, "a loss of support needs two methods, and a Q"),
        }
    }
    let mut missing = shortfalls.sentences(judged.boards.len());
    let strata = GeometryStrata::of(judged, extras);
    if let Some(strata) = &strata {
        for (_, board) in judged.boards.iter().filter(|(_, board)| board.is_record) {
            if strata.recomputations.iter().all(|sorted| sorted.record != board.name) {
                missing.push(format!(
                    "`{}` is in no stratum: that needs two methods, and regions for the most \
                     accurate one.",
                    board.name
                ));
            }
        }
    } else {
        let sentence = "The strata need validation samples in the artifacts, with regions, \
                        for three or more pairs of a method and a contract.";
        missing.push(sentence.to_owned());
    }
    Mechanism { missing, margins: margins::margins(&judged.trials, extras), strata, accounts }
}
