//! Sorts recomputations of the records by their geometry, with cut-offs that no evaluation sample
//! has a part in.

use itertools::Itertools;
use lang::contract::quantile;
use rayon::prelude::*;

use super::Extras;
use super::account::most_accurate;
use super::parts::{Parts, scale};
use crate::analysis::Judged;
use crate::analysis::recompute::{Amendment, Change, Docket, Gaps, Picks, View, affordable, place};
use crate::ranking::{Leaderboard, Scope};
use crate::study::Role;

pub(super) const STRATA: [&str; 3] = ["adverse", "intermediate", "favourable"];

pub(super) struct Sorted {
    pub cutoffs: [f64; 2],
    pub recomputations: Vec<Recomputation>,
}

pub(super) struct Recomputation {
    pub record: String,
    /// Its budget, level and view.
    pub variant: [String; 3],
    pub geometry: f64,
    /// One of [`STRATA`].
    pub stratum: &'static str,
    pub picks: Picks,
}

/// The tertiles of the geometry that each method has on each contract's validation samples.
pub(super) fn cutoffs(docket: &Docket, extras: &[Extras]) -> Option<[f64; 2]> {
    let geometry = |(subject, claim, runs): (usize, usize, Vec<usize>)| {
        let of_run = |&run: &usize| {
            let audited = docket.trial(subject, run, claim);
            let parts = Parts::on_validation(audited, run, &extras[subject].validation)?;
            (!audited.trial.method.is_secondary).then_some(parts.in_units_of(scale(audited)?))
        };
        Some((Parts::mean(runs.iter().filter_map(of_run))?.geometry(), 1.0))
    };
    let all = docket.by_contract_and_method().into_iter().filter_map(geometry).collect_vec();
    (all.len() >= STRATA.len())
        .then(|| [1.0, 2.0].map(|thirds| quantile(all.iter().copied(), thirds / 3.0)))
}

/// Every record under every budget, level and view.
pub(super) fn sort(judged: &Judged, extras: &[Extras], cutoffs: [f64; 2]) -> Sorted {
    // What a study lacks for a variant is for `robustness` to tell.
    let (study, mut gaps) = (judged.study, Gaps::default());
    let records =
        judged.boards.iter().filter(|(own, board)| board.is_record && own.methods.len() > 1);
    let mut recomputations = vec![];
    for change in [Change::Nothing].into_iter().chain(Change::levels(study)) {
        let amendment = Amendment::new(judged, change);
        let mut jobs = vec![];
        for (scope, board) in records.clone() {
            if !matches!(amendment.change, Change::Nothing) && !amendment.suits(scope, &mut gaps) {
                continue;
            }
            let whole = ("any".to_owned(), scope.clone());
            for (budget, scope) in [whole].into_iter().chain(affordable(study, scope, &mut gaps)) {
                let views =
                    [vec![View::DECLARED], View::aggregations(&scope), View::seeds(study, &scope)];
                jobs.extend(
                    views
                        .concat()
                        .into_iter()
                        .map(|view| (*board, budget.clone(), scope.clone(), view)),
                );
            }
        }
        let docket = amendment.docket();
        recomputations.par_extend(jobs.into_par_iter().filter_map(
            |(board, budget, scope, view)| {
                let geometry = geometry(&docket, extras, &scope, board, view)?;
                Some(Recomputation {
                    record: scope.name.clone(),
                    variant: [budget, amendment.change.to_string(), view.to_string()],
                    geometry,
                    stratum: STRATA
                        [usize::from(geometry >= cutoffs[0]) + usize::from(geometry > cutoffs[1])],
                    picks: docket.rank(&scope, view),
                })
            },
        ));
    }
    Sorted { cutoffs, recomputations }
}

/// That of the scope's most accurate method, since it is the one that can lose. It is taken on
/// the validation samples, or stratum and outcome would come from the same verdicts.
fn geometry(
    docket: &Docket,
    extras: &[Extras],
    scope: &Scope,
    board: &Leaderboard,
    view: View,
) -> Option<f64> {
    let method = most_accurate(docket.study, scope, board)?;
    let (mut sum, mut weights) = (0.0, 0.0);
    for subject in &scope.subjects {
        let rows = &extras[place(docket.study, subject)].validation;
        let standardised = view.runs(subject, method).into_iter().flat_map(|run| {
            let parts =
                move |own| Some(Parts::on_validation(own, run, rows)?.in_units_of(scale(own)?));
            docket.claims(scope, subject, run).into_iter().filter_map(parts)
        });
        if let Some(parts) = Parts::mean(standardised) {
            let weight = view.weight(scope, subject, Role::Evaluation);
            sum += weight * parts.geometry();
            weights += weight;
        }
    }
    (weights > 0.0).then_some(sum / weights)
}
