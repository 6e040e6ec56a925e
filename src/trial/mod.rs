//! A study's runs put to its claims: `evidence`, with the names that results are filed under.

mod audited;
mod coverage;
mod judged;
mod shift;
mod ties;

pub(crate) use audited::{Audited, audit_all, failed_guarantees};
use common::diagnostic::Diagnostic;
pub(crate) use coverage::CoverageTest;
pub(crate) use judged::{Trial, judge_all, trials};

/// Reasons to distrust some verdicts, as far as they show without the truth.
pub(crate) fn warnings(trials: &[&Trial]) -> Vec<Diagnostic> {
    [shift::shifts(trials), ties::near_ties(trials)].concat()
}
