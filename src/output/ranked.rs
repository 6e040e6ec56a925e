//! From a study's measurements to its audited verdicts and leaderboards.

use common::diagnostic::Diagnostic;
use engine::{BenchmarkMetrics, Measured, benchmark_metrics};
use itertools::Itertools;

use crate::ranking::{self, Leaderboard};
use crate::session::SubjectFiles;
use crate::study::{Study, Subject};
use crate::trial::{Audited, Trial, audit_all};

pub(crate) struct Ranked<'a> {
    pub study: &'a Study,
    /// By subject, with the calibration and evaluation samples.
    pub measured: &'a [Measured],
    pub audited: Vec<Audited<'a>>,
    pub leaderboards: Vec<Leaderboard>,
}

impl<'a> Ranked<'a> {
    pub fn new(study: &'a Study, measured: &'a [Measured]) -> Self {
        let audited = audit_all(study, measured, |subject, run| {
            Some(&measured[subject.id].artifacts[run.id])
        });
        let leaderboards = ranking::scopes(study)
            .iter()
            .map(|scope| ranking::rank(study, scope, &audited))
            .collect();
        Self { study, measured, audited, leaderboards }
    }

    pub fn trials(&self) -> Vec<&Trial<'a>> {
        self.audited.iter().map(|audited| &audited.trial).collect()
    }

    /// By subject and then by run. They take a second pass over the evaluation samples.
    pub fn benchmark_metrics(&self) -> Result<Vec<Vec<BenchmarkMetrics>>, Diagnostic> {
        let of_subject = |subject: &Subject| {
            let (files, samples) = (
                SubjectFiles::open(subject, &subject.runs)?,
                subject.samples.ranked(None).iter().map(|sample| sample.position).collect_vec(),
            );
            let tables = self.measured[subject.id].artifacts.iter().enumerate();
            let sources = tables.map(|(run, table)| {
                files
                    .source(run)
                    .ok()
                    .filter(|_| samples.iter().all(|&sample| table.fault(sample).is_none()))
            });
            benchmark_metrics(
                &subject.object.schema,
                files.reference(),
                &sources.collect_vec(),
                &samples,
            )
            .map_err(|fault| {
                let why = format!("It, or an artifact for it, changed during the run: {fault}.");
                Diagnostic::cannot_read(subject.reference.path_of(0), why)
            })
        };
        self.study.subjects.iter().map(of_subject).collect()
    }
}
