//! Sorts recomputations of the records by their geometry, with cut-offs that no evaluation sample
//! has a part in.

use std::collections::BTreeMap;

use itertools::{Itertools, chain};
use lang::contract::quantile;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::loss::most_accurate;
use super::margins::{by_contract_and_method, geometry};
use crate::analysis::judged::{JudgedStudy, TrialSet, WinnerSets};
use crate::analysis::measurements::ExtraMeasurements;
use crate::analysis::recompute::{AmendedContracts, ContractChange, Shortfalls, affordable};
use crate::analysis::view::ReportingView;
use crate::document::numbers::nan_if_null;
use crate::document::{TextTable, cells, name_of};
use crate::ranking::{Comparison, Leaderboard, Scope};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Geometry {
    Adverse,
    Intermediate,
    Favourable,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct GeometryStrata {
    /// The tertiles of the geometry that each nominal method has on each contract.
    pub cutoffs: [Option<f64>; 2],
    /// How many recomputations of each stratum have each outcome.
    #[serde(flatten)]
    pub counts: BTreeMap<Geometry, BTreeMap<Comparison, usize>>,
    pub recomputations: Vec<Recomputation>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Recomputation {
    pub record: String,
    pub budget: String,
    pub level: String,
    pub view: String,
    #[serde(deserialize_with = "nan_if_null")]
    pub geometry: f64,
    pub stratum: Geometry,
    #[serde(flatten)]
    pub winners: WinnerSets,
}

const STRATA: [Geometry; 3] = [Geometry::Adverse, Geometry::Intermediate, Geometry::Favourable];

impl GeometryStrata {
    /// Absent if too few methods and contracts have a geometry to take cut-offs from.
    pub(super) fn of(judged: &JudgedStudy, extras: &[ExtraMeasurements]) -> Option<Self> {
        let all = by_contract_and_method(&judged.trials).into_iter();
        let nominal = all.filter(|seeds| !seeds[0].trial.method.is_secondary);
        let geometries = nominal.filter_map(|seeds| Some((geometry(seeds, extras)?, 1.0)));
        let geometries = Some(geometries.collect_vec()).filter(|all| all.len() >= STRATA.len())?;
        let cutoffs = [1.0, 2.0].map(|thirds| quantile(geometries.clone(), thirds / 3.0));
        let recomputations = recomputations(judged, extras, cutoffs);
        let found = recomputations.iter().map(|sorted| (sorted.stratum, sorted.winners.comparison));
        let count =
            |stratum, outcome| found.clone().filter(|&pair| pair == (stratum, outcome)).count();
        let counts = STRATA.map(|stratum| {
            (stratum, Comparison::ALL.map(|outcome| (outcome, count(stratum, outcome))).into())
        });
        Some(Self { cutoffs: cutoffs.map(Some), counts: counts.into(), recomputations })
    }

    /// How many recomputations of each stratum have each of `outcomes`.
    pub fn table(&self, outcomes: &[Comparison]) -> TextTable {
        let row = |(stratum, counts): (&Geometry, &BTreeMap<Comparison, usize>)| {
            let counts = outcomes.iter().map(|outcome| counts.get(outcome).unwrap_or(&0));
            cells![name_of(stratum); counts]
        };
        let header = outcomes.iter().map(|outcome| outcome.name()).collect_vec();
        TextTable::new(&["geometry"], &header, self.counts.iter().map(row))
    }
}

/// Every record under every budget, level and view.
fn recomputations(
    judged: &JudgedStudy,
    extras: &[ExtraMeasurements],
    [low, high]: [f64; 2],
) -> Vec<Recomputation> {
    // What a study lacks for a variant is for `robustness` to tell.
    let (study, untold) = (judged.study, &mut Shortfalls::default());
    let mut all = vec![];
    for change in chain!([ContractChange::Nothing], ContractChange::levels(study)) {
        let is_declared = matches!(change, ContractChange::Nothing);
        let amended = AmendedContracts::new(study, change);
        let mut jobs = vec![];
        for (scope, board) in judged.boards.iter().filter(|(_, board)| board.is_record) {
            if scope.methods.len() < 2 || !is_declared && !amended.suits(scope, untold) {
                continue;
            }
            let whole = ("any".to_owned(), scope.clone());
            for (budget, scope) in chain!([whole], affordable(study, scope, untold)) {
                let views = chain!(
                    [ReportingView::DECLARED],
                    ReportingView::aggregations(&scope),
                    ReportingView::seeds(study, &scope)
                );
                jobs.extend(views.map(|view| (*board, budget.clone(), scope.clone(), view)));
            }
        }
        let trials = amended.trials(&judged.trials);
        all.par_extend(jobs.into_par_iter().filter_map(|(board, budget, scope, view)| {
            let geometry = record_geometry(&trials, extras, &scope, board, view)?;
            Some(Recomputation {
                record: scope.name.clone(),
                budget,
                level: amended.change.to_string(),
                view: view.to_string(),
                geometry,
                stratum: STRATA[usize::from(geometry >= low) + usize::from(geometry > high)],
                winners: trials.winners(&scope, view),
            })
        }));
    }
    all
}

/// The geometry of the scope's most accurate method, since that is the one that can lose. It is
/// taken on the validation samples, or stratum and outcome would come from the same verdicts.
fn record_geometry(
    trials: &TrialSet,
    extras: &[ExtraMeasurements],
    scope: &Scope,
    board: &Leaderboard,
    view: ReportingView,
) -> Option<f64> {
    let method = most_accurate(trials.study, scope, board)?;
    let (mut sum, mut weights) = (0.0, 0.0);
    for subject in &scope.subjects {
        let runs = view.runs(subject, method).into_iter();
        let ranked = runs.flat_map(|run| trials.ranked(scope, subject, run));
        if let Some(geometry) = geometry(ranked.collect(), extras) {
            let weight = view.weight(scope, subject);
            sum += weight * geometry;
            weights += weight;
        }
    }
    (weights > 0.0).then_some(sum / weights)
}
