//! The variants that are tried. They follow from the frozen study, and from no result.

use itertools::Itertools;
use lang::contract::Level;

use crate::analysis::recompute::{Change, Gaps, View, affordable, families};
use crate::ranking::Scope;
use crate::study::{Study, Subject};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Factor {
    Boundary,
    Level,
    Construction,
    Aggregation,
    Seed,
    Family,
    Method,
    Budget,
}

impl Factor {
    pub fn name(self) -> &'static str {
        match self {
            Self::Boundary => "boundary",
            Self::Level => "level",
            Self::Construction => "construction",
            Self::Aggregation => "aggregation",
            Self::Seed => "seed",
            Self::Family => "family",
            Self::Method => "method",
            Self::Budget => "budget",
        }
    }
}

/// The declared verdicts, ranked in another way.
pub(super) struct Ranking<'a> {
    pub factor: Factor,
    pub name: String,
    pub scope: Scope<'a>,
    pub view: View,
}

/// The changes that give other verdicts.
pub(super) fn of_verdicts<'a>(
    study: &Study,
    spreads: &'a [Vec<Option<f64>>],
) -> Vec<(Factor, Change<'a>)> {
    let settings = &study.comparisons.analysis;
    let mut changes = vec![];
    for shift in [settings.boundary_shift.0, -settings.boundary_shift.0] {
        changes.push((Factor::Boundary, Change::Boundary { shift, spreads }));
    }
    changes.extend(Change::levels(study).into_iter().map(|change| (Factor::Level, change)));
    let nine_in_ten = Level::new((9.into(), 10.into()).into());
    let contracts = study.subjects.iter().flat_map(|subject| subject.object.applicable());
    let secondary = contracts.flat_map(|own| &own.standards[1..]).map(ToString::to_string);
    let constructions = itertools::chain!(
        [Change::Widening(settings.widening.0)],
        nine_in_ten.map(Change::Confidence),
        secondary.unique().map(Change::Secondary),
    );
    changes.extend(constructions.map(|change| (Factor::Construction, change)));
    changes
}

pub(super) fn of_ranking<'a>(
    study: &Study,
    scope: &Scope<'a>,
    gaps: &mut Gaps,
) -> Vec<Ranking<'a>> {
    let (aggregations, seeds) = (View::aggregations(scope), View::seeds(study, scope));
    if scope.subjects.len() < 2 {
        gaps.note(&scope.name, "another aggregation, or a family left out, needs two objects");
    }
    if seeds.is_empty() {
        gaps.note(&scope.name, "a change of seed needs a method with several `seeds`");
    }
    if scope.methods.len() < 3 {
        gaps.note(&scope.name, "leaving a method out needs three methods");
    }
    let mut rankings = vec![];
    for (factor, views) in [(Factor::Aggregation, aggregations), (Factor::Seed, seeds)] {
        for view in views {
            rankings.push(Ranking { factor, name: view.to_string(), scope: scope.clone(), view });
        }
    }
    let narrowed = [
        (Factor::Family, without_each_family(scope)),
        (Factor::Method, without_each_method(study, scope)),
        (Factor::Budget, affordable(study, scope, gaps)),
    ];
    for (factor, scopes) in narrowed {
        for (name, scope) in scopes {
            rankings.push(Ranking { factor, name, scope, view: View::DECLARED });
        }
    }
    rankings
}

/// A record of one family goes without each of its lineages instead.
fn without_each_family<'a>(scope: &Scope<'a>) -> Vec<(String, Scope<'a>)> {
    let has_several = families(scope).len() > 1;
    let part = |own: &'a Subject| if has_several { &own.object.family } else { &own.object.name };
    let without = |name: &String| {
        let subjects = scope.subjects.iter().copied().filter(|own| part(own) != name).collect();
        (format!("without {name}"), Scope { subjects, ..scope.clone() })
    };
    let parts = scope.subjects.iter().copied().map(part).unique();
    parts.map(without).filter(|(_, rest)| !rest.subjects.is_empty()).collect()
}

fn without_each_method<'a>(study: &Study, scope: &Scope<'a>) -> Vec<(String, Scope<'a>)> {
    let without = |&method: &usize| {
        let methods = scope.methods.iter().copied().filter(|&own| own != method).collect();
        (format!("without {}", study.methods[method].name), Scope { methods, ..scope.clone() })
    };
    scope.methods.iter().map(without).filter(|(_, rest)| rest.methods.len() > 1).collect()
}
