//! The analysis `mechanism`: what the margins are made of, and why an accurate method lost support.

mod account;
mod parts;
mod report;
mod strata;

use engine::Measured;

use super::recompute::{Amendment, Change, Gaps};
use super::{Finding, Judged, Locality};

/// What the analysis needs of one subject, beyond its judged samples' rows.
pub(crate) struct Extras {
    pub validation: Measured,
    /// Over the evaluation samples, by run and then by applicable contract.
    pub localities: Vec<Vec<Option<Locality>>>,
}

/// `extras` go by subject.
pub(crate) fn analyse(judged: &Judged, extras: &[Extras]) -> Finding {
    let mut gaps = Gaps::default();
    let unchanged = Amendment::new(judged, Change::Nothing);
    let docket = unchanged.docket();
    let margins = parts::margins(&docket, extras);
    let accounts: Vec<_> = judged
        .boards
        .iter()
        .filter_map(|(scope, board)| account::of(&docket, scope, board, &mut gaps))
        .collect();
    let cutoffs = strata::cutoffs(&docket, extras);
    let mut missing = gaps.sentences(judged.boards.len());
    if cutoffs.is_none() {
        missing.push(
            "The strata need validation samples in the artifacts, with regions, \
             for three or more pairs of a method and a contract."
                .to_owned(),
        );
    }
    let sorted = cutoffs.map(|cutoffs| strata::sort(judged, extras, cutoffs));
    for (scope, _) in judged.boards.iter().filter(|(_, board)| board.is_record) {
        if sorted
            .as_ref()
            .is_some_and(|own| own.recomputations.iter().all(|own| own.record != scope.name))
        {
            missing.push(format!(
                "`{}` is in no stratum: that needs two methods, and regions for the most accurate one.",
                scope.name
            ));
        }
    }
    report::finding(&margins, sorted.as_ref(), &accounts, &missing)
}
