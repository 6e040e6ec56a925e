//! The variants that are tried. They follow from the frozen study, and from no result.

use itertools::{Itertools, chain};
use lang::contract::Level;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::analysis::judged::{TrialSet, WinnerSets};
use crate::analysis::recompute::{ContractChange, Shortfalls, affordable};
use crate::analysis::view::{ReportingView, families};
use crate::ranking::{Comparison, Scope};
use crate::study::{Study, Subject};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Factor {
    Boundary,
    Level,
    Construction,
    Aggregation,
    Seed,
    Family,
    Method,
    Budget,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Variant {
    pub factor: Factor,
    #[serde(rename = "variant")]
    pub name: String,
    #[serde(flatten)]
    pub winners: WinnerSets,
}

impl Variant {
    /// Whether it turns a disjoint finding into a match, or the reverse.
    pub fn overturns(&self, declared: Comparison) -> bool {
        use Comparison::{Disjoint, Match};
        matches!((declared, self.winners.comparison), (Disjoint, Match) | (Match, Disjoint))
    }

    /// Whether it turns the finding to or from an outcome that decides nothing.
    pub fn changes(&self, declared: Comparison) -> bool {
        self.winners.comparison != declared && !self.overturns(declared)
    }
}

/// The changes that give other verdicts.
pub(super) fn contract_changes<'a>(
    study: &Study,
    deviations: &'a [Vec<Option<f64>>],
) -> Vec<(Factor, ContractChange<'a>)> {
    let settings = &study.comparisons.analysis;
    let shifts = [settings.boundary_shift.0, -settings.boundary_shift.0];
    let nine_in_ten = Level::new((9.into(), 10.into()).into());
    let contracts = study.subjects.iter().flat_map(|subject| subject.object.applicable());
    let secondary = contracts.flat_map(|contract| &contract.standards[1..]);
    let constructions = chain!(
        [ContractChange::Widening(settings.widening.0)],
        nine_in_ten.map(ContractChange::Confidence),
        secondary.map(ToString::to_string).unique().map(ContractChange::Secondary),
    );
    chain!(
        shifts.map(|shift| (Factor::Boundary, ContractChange::Boundary { shift, deviations })),
        ContractChange::levels(study).into_iter().map(|change| (Factor::Level, change)),
        constructions.map(|change| (Factor::Construction, change)),
    )
    .collect()
}

/// The variants that rank the declared verdicts in another way.
pub(super) fn reranked(
    trials: &TrialSet,
    scope: &Scope,
    shortfalls: &mut Shortfalls,
) -> Vec<Variant> {
    let (study, record) = (trials.study, &scope.name);
    let seeds = ReportingView::seeds(study, scope);
    if scope.subjects.len() < 2 {
        shortfalls.note(record, "another aggregation, or a family left out, needs two objects");
    }
    if seeds.is_empty() {
        shortfalls.note(record, "a change of seed needs a method with several `seeds`");
    }
    if scope.methods.len() < 3 {
        shortfalls.note(record, "leaving a method out needs three methods");
    }
    let views = chain!(
        ReportingView::aggregations(scope).into_iter().map(|view| (Factor::Aggregation, view)),
        seeds.into_iter().map(|view| (Factor::Seed, view)),
    );
    let viewed = |(factor, view): (_, ReportingView)| Variant {
        factor,
        name: view.to_string(),
        winners: trials.winners(scope, view),
    };
    let mut variants: Vec<_> = views.collect_vec().into_par_iter().map(viewed).collect();
    let parts = chain!(
        without_each_family(scope).into_iter().map(|part| (Factor::Family, part)),
        without_each_method(study, scope).into_iter().map(|part| (Factor::Method, part)),
        affordable(study, scope, shortfalls).into_iter().map(|part| (Factor::Budget, part)),
    )
    .collect_vec();
    let winners =
        trials.winners_of_parts(scope, &parts.iter().map(|(_, (_, it))| it).collect_vec());
    let narrowed = |((factor, (name, _)), winners)| Variant { factor, name, winners };
    variants.extend(parts.into_iter().zip(winners).map(narrowed));
    variants
}

/// A record of one family goes without each of its lineages instead.
fn without_each_family<'a>(scope: &Scope<'a>) -> Vec<(String, Scope<'a>)> {
    let has_several = families(scope).len() > 1;
    let part = |Subject { object, .. }: &'a Subject| {
        if has_several { &object.family } else { &object.name }
    };
    let without = |name: &String| {
        let subjects = scope.subjects.iter().copied().filter(|kept| part(kept) != name).collect();
        (format!("without {name}"), Scope { subjects, ..scope.clone() })
    };
    let parts = scope.subjects.iter().copied().map(part).unique();
    parts.map(without).filter(|(_, rest)| !rest.subjects.is_empty()).collect()
}

fn without_each_method<'a>(study: &Study, scope: &Scope<'a>) -> Vec<(String, Scope<'a>)> {
    let without = |&method: &usize| {
        let methods = scope.methods.iter().copied().filter(|&kept| kept != method).collect();
        (format!("without {}", study.methods[method].name), Scope { methods, ..scope.clone() })
    };
    scope.methods.iter().map(without).filter(|(_, rest)| rest.methods.len() > 1).collect()
}
