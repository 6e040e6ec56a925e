//! The methods that a budget can afford. A cost that is not a number is unknown, and fits no cap.

use common::diagnostic::{decimal, listing};
use itertools::Itertools;

use super::shortfalls::Shortfalls;
use crate::ranking::Scope;
use crate::study::{Budget, Cost, Frontier, Study};

/// Each frontier's name, with the scope cut down to it. A frontier that keeps every method, or the
/// same ones as an earlier frontier, would only repeat a ranking, and is left out.
pub(crate) fn affordable<'a>(
    study: &Study,
    scope: &Scope<'a>,
    shortfalls: &mut Shortfalls,
) -> Vec<(String, Scope<'a>)> {
    let mut note = |lack: String| shortfalls.note(&scope.name, lack);
    let declared = &study.comparisons.analysis.budgets;
    let frontiers = if declared.is_empty() { medians(study, scope) } else { declared.clone() };
    if frontiers.is_empty() {
        note("a budget frontier needs two methods with numbers in `budget`".to_owned());
    }
    let mut found: Vec<(String, Scope)> = vec![];
    for Frontier(caps) in &frontiers {
        let name = caps.iter().map(|(part, cap)| format!("{part} ≤ {}", decimal(*cap))).join(", ");
        let fits = |&method: &usize| {
            caps.iter()
                .all(|(part, cap)| cost(study, method, part).is_some_and(|cost| cost <= *cap))
        };
        let methods = scope.methods.iter().copied().filter(fits).collect_vec();
        for part in caps.keys() {
            let unknown = scope.methods.iter().filter(|&&at| cost(study, at, part).is_none());
            let names = listing(unknown.map(|&method| format!("`{}`", study.methods[method].name)));
            if !names.is_empty() {
                let why = "for want of a number in `budget`";
                note(format!("a cap on `{part}` shuts out {names}, {why}"));
            }
        }
        if methods.len() < 2 {
            note(format!("fewer than two methods are within {name}"));
        } else if methods == scope.methods {
            note(format!("the frontier {name} leaves no method out"));
        } else if found.iter().all(|(_, earlier)| earlier.methods != methods) {
            found.push((name, Scope { methods, ..scope.clone() }));
        }
    }
    found
}

/// For each part, the frontier that admits the cheaper half of the known costs, and at least two.
fn medians(study: &Study, scope: &Scope) -> Vec<Frontier> {
    let frontier = |part: &str| {
        let costs = scope.methods.iter().filter_map(|&method| cost(study, method, part));
        let costs = costs.sorted_by(f64::total_cmp).collect_vec();
        let cap = costs.get(costs.len().div_ceil(2).max(2) - 1)?;
        Some(Frontier([(part.to_owned(), *cap)].into()))
    };
    Budget::PARTS.into_iter().filter_map(frontier).collect()
}

fn cost(study: &Study, method: usize, part: &str) -> Option<f64> {
    match study.methods[method].budget.declared().find(|(name, _)| *name == part)? {
        (_, Cost::Number(number)) => Some(*number),
        (_, Cost::Text(_)) => None,
    }
}
