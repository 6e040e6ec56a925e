//! The analysis `robustness`: does a record's finding survive when one factor changes?

mod report;
mod shares;
mod variants;

use engine::MeasurementTable;
use itertools::Itertools;
use rayon::prelude::*;
use statrs::statistics::Statistics;
use variants::Factor;

use super::recompute::{Amendment, Change, Gaps, Picks, View};
use super::{Finding, Judged};
use crate::ranking::{Comparison, Scope};
use crate::study::{Role, Subject};

/// A leaderboard with its variants.
struct Tested {
    name: String,
    /// Whether it counts in the pooled shares. A headline does not.
    is_record: bool,
    declared: Picks,
    variants: Vec<Variant>,
}

struct Variant {
    factor: Factor,
    name: String,
    picks: Picks,
}

#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Kept,
    /// From disjoint to match, or the reverse.
    Overturned,
    /// To or from an outcome that decides nothing.
    Changed,
}

/// `validation` holds each subject's validation truths.
pub(crate) fn analyse(judged: &Judged, validation: &[MeasurementTable]) -> Finding {
    let (study, mut gaps) = (judged.study, Gaps::default());
    let unchanged = Amendment::new(judged, Change::Nothing);
    let docket = unchanged.docket();
    let (mut scopes, mut all) = (vec![], vec![]);
    for (scope, board) in &judged.boards {
        if scope.methods.len() < 2 {
            gaps.note(&scope.name, "a comparison of winners needs two methods");
            continue;
        }
        let variants = variants::of_ranking(study, scope, &mut gaps).into_par_iter().map(|own| {
            let picks = docket.rank(&own.scope, own.view);
            Variant { factor: own.factor, name: own.name, picks }
        });
        scopes.push(scope);
        all.push(Tested {
            name: scope.name.clone(),
            is_record: board.is_record,
            declared: docket.rank(scope, View::DECLARED),
            variants: variants.collect(),
        });
    }

    let spreads = study.subjects.iter().zip(validation).map(spreads).collect_vec();
    for (factor, change) in variants::of_verdicts(study, &spreads) {
        try_out(factor, &Amendment::new(judged, change), &scopes, &mut all, &mut gaps);
    }
    for tested in &mut all {
        tested.variants.sort_by_key(|variant| variant.factor);
    }
    report::finding(&all, &gaps.sentences(judged.boards.len()))
}

/// Adds the variant to each leaderboard that it suits.
fn try_out(
    factor: Factor,
    amendment: &Amendment,
    scopes: &[&Scope],
    all: &mut [Tested],
    gaps: &mut Gaps,
) {
    let suited = scopes.iter().zip(all).filter(|(scope, _)| amendment.suits(scope, gaps));
    let (suited, docket) = (suited.collect_vec(), amendment.docket());
    suited.into_par_iter().for_each(|(scope, tested)| {
        let picks = docket.rank(scope, View::DECLARED);
        tested.variants.push(Variant { factor, name: amendment.change.to_string(), picks });
    });
}

/// For each applicable contract, the standard deviation of its validation truths, if they vary.
fn spreads((subject, truths): (&Subject, &MeasurementTable)) -> Vec<Option<f64>> {
    let samples = subject.samples.of(Role::Validation);
    let spread = |claim: usize| {
        let column = truths.column(claim);
        let values = samples.iter().map(|own| column.truth(own.position)).collect_vec();
        (!values.iter().all_equal()).then(|| values.std_dev())
    };
    (0..subject.object.applicable().count()).map(spread).collect()
}

impl Tested {
    fn effect(&self, variant: &Variant) -> Effect {
        use Comparison::{Disjoint, Match};
        match (self.declared.comparison, variant.picks.comparison) {
            (before, after) if before == after => Effect::Kept,
            (Disjoint, Match) | (Match, Disjoint) => Effect::Overturned,
            _ => Effect::Changed,
        }
    }

    fn variants_with(&self, effect: Effect) -> impl Iterator<Item = &Variant> {
        self.variants.iter().filter(move |variant| self.effect(variant) == effect)
    }

    fn factors_with(&self, effect: Effect) -> Vec<&'static str> {
        self.variants_with(effect).map(|variant| variant.factor.name()).dedup().collect()
    }
}
