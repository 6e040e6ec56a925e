//! What a method gains by its own spread, over the common wrapper around its point estimate.

use itertools::Itertools;

use super::outcomes::Outcomes;
use super::scope::Scope;
use super::standing::Lead;
use crate::evidence::Sample;
use crate::study::{Study, Subject};
use crate::trial::Audited;

/// The native track's lead in correct resolution: the share of verdicts that name the set that
/// holds the truth, nested as S is. `scope` is a native one.
pub(super) fn gain(study: &Study, scope: &Scope, method: usize, all: &[Audited]) -> Lead {
    let seeds = &study.methods[method].seeds;
    let is_compared = |Audited { trial, .. }: &&Audited| {
        trial.run.method == method
            && scope.board.ranks(trial.contract)
            && trial.contract.native.is_some()
            && (trial.is_native() || trial.criterion.is_primary)
    };
    let claims = all.iter().filter(is_compared).into_group_map_by(|Audited { trial, .. }| {
        (trial.subject.id, trial.is_native(), trial.run.seed)
    });
    // The first competitor is the native track, and the second the wrapper.
    let outcome = |subject: &Subject, run: usize, sample: &Sample| {
        let claims = &claims[&(subject.id, run < seeds.len(), seeds[run % seeds.len()])];
        let correct = claims.iter().filter(|claim| claim.audit(sample).1.correct == Some(true));
        [0.0, correct.count() as f64 / claims.len() as f64]
    };
    let runs = vec![seeds.len(); 2];
    Outcomes::new(&scope.nested(), runs, study.bootstrap, outcome).paired_leads([0, 1]).1
}
