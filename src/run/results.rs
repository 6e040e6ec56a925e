//! From a study's measurements to its verdicts and leaderboards.

use common::diagnostic::Diagnostic;
use engine::{BenchmarkMetrics, Measured};

use super::measuring;
use crate::document::Report;
use crate::protocol::Certificate;
use crate::ranking::{self, Leaderboard};
use crate::study::{Study, Subject};
use crate::trial::{Audited, Trial};
use crate::{results, trial};

pub(super) struct Results<'a> {
    study: &'a Study,
    pub audited: Vec<Audited<'a>>,
    pub leaderboards: Vec<Leaderboard>,
    /// By subject and then by run, if they were asked for.
    pub native: Option<Vec<Vec<BenchmarkMetrics>>>,
}

impl<'a> Results<'a> {
    /// `measured` goes by subject.
    pub fn new(
        study: &'a Study,
        measured: &'a [Measured],
        with_metrics: bool,
    ) -> Result<Self, Diagnostic> {
        let audited = trial::audit_all(study, measured, |subject, run| {
            Some(&measured[subject.id].artifacts[run.id])
        });
        let scopes = ranking::scopes(study);
        let leaderboards =
            scopes.iter().map(|scope| ranking::rank(study, scope, &audited)).collect();
        let native = with_metrics.then(|| measuring::diagnose_all(study, measured)).transpose()?;
        Ok(Self { study, audited, leaderboards, native })
    }

    pub fn trials(&self) -> Vec<&Trial<'a>> {
        self.audited.iter().map(|audited| &audited.trial).collect()
    }

    pub fn summary(&self, lock: &Certificate) -> String {
        let findings = results::summary(&self.leaderboards, &self.study.objects());
        lock.registration.document().then(findings).to_terminal()
    }
}

/// Calibrates each run on each contract. `measured` goes by subject.
pub(super) fn trials<'a>(study: &'a Study, measured: &'a [Measured]) -> Vec<Trial<'a>> {
    trial::judge_all(study, measured)
}

pub(super) fn trials_of<'a>(
    study: &'a Study,
    subject: &'a Subject,
    measured: &'a Measured,
) -> Vec<Trial<'a>> {
    let runs = subject.runs.iter().zip(&measured.artifacts);
    runs.flat_map(|(run, table)| trial::trials(study, subject, run, table, &measured.reference))
        .collect()
}
