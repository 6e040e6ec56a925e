//! Measures the objects of a study, and tells the user what was wrong with its files.

use common::diagnostic::{Diagnostic, Diagnostics, Reported};
use engine::{BenchmarkMetrics, Measured, Source, benchmark_metrics};
use itertools::Itertools;
use lang::plan::Plan;

use super::sheets::tables;
use super::spreads::Members;
use super::truth::Truth;
use super::{Workshop, artifacts, doubts};
use crate::study::{Role, Study, Subject};

/// Every file on the samples of these roles, or on a shard's share of them. It goes by subject.
pub(super) fn measure_all(
    study: &Study,
    roles: &[Role],
    workshop: &Workshop,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Measured>, Reported> {
    workshop.progress.tell(diagnostics);
    let measured = (0..study.subjects.len())
        .map(|subject| measure(study, subject, roles, workshop, diagnostics))
        .try_collect()?;
    workshop.progress.say(&workshop.account());
    Ok(measured)
}

/// Stops at a method whose files had the right headers, but gave no sample.
pub(super) fn check_read(
    study: &Study,
    measured: &[Measured],
    diagnostics: &mut Diagnostics,
) -> Result<(), Reported> {
    let unread =
        |subject: usize, run: usize| measured[subject].artifacts[run].wholly_unread().cloned();
    artifacts::check_readable(study, unread, diagnostics);
    diagnostics.gate()
}

fn measure(
    study: &Study,
    index: usize,
    roles: &[Role],
    workshop: &Workshop,
    diagnostics: &mut Diagnostics,
) -> Result<Measured, Reported> {
    let subject = &study.subjects[index];
    let (plan, truth) = (Plan::of_object(&subject.object), Truth::of(subject));
    let files = subject.runs.iter().map(|run| artifacts::open(subject, run)).collect_vec();
    let wanted = roles.iter().map(|&role| {
        let samples = subject.samples.positions(role);
        match workshop.shard {
            Some(shard) => (role, shard.share(&samples, 2 * index + role as usize).to_vec()),
            None => (role, samples),
        }
    });
    let wanted = wanted.collect_vec();
    let mut measured = diagnostics.keep(tables(&plan, &truth, &files, &wanted, workshop))?;

    let samples = wanted.into_iter().flat_map(|(_, samples)| samples).collect_vec();
    let inputs = subject.object.reads_input().then_some(&truth.inputs);
    for (run, table) in subject.runs.iter().zip(&mut measured.artifacts) {
        if let Some(members) = Members::of(subject, run, inputs) {
            let spread = members.recall(&samples.iter().copied().sorted().collect_vec(), workshop);
            table.set_spread(diagnostics.keep(spread.map_err(|bad| truth.explain(bad)))?);
        }
    }
    for (claim, contract) in subject.object.applicable().enumerate() {
        let truths = measured.reference.column(claim);
        diagnostics.keep(truth.check_finite(&contract.coordinate, truths, &samples))?;
    }
    artifacts::tell_faults(study, subject, &files, &measured.artifacts, &samples, diagnostics);
    diagnostics.push_all(doubts::find(study, &truth, &files, &measured, roles, workshop));
    workshop.progress.tell(diagnostics);
    Ok(measured)
}

/// The benchmark's own metrics, by subject and then by run. They take a second look at the
/// evaluation samples.
pub(super) fn diagnose_all(
    study: &Study,
    measured: &[Measured],
) -> Result<Vec<Vec<BenchmarkMetrics>>, Diagnostic> {
    study.subjects.iter().zip(measured).map(|(subject, own)| diagnose(subject, own)).collect()
}

fn diagnose(subject: &Subject, measured: &Measured) -> Result<Vec<BenchmarkMetrics>, Diagnostic> {
    let samples = subject.samples.positions(Role::Evaluation);
    let mut files = vec![];
    for (run, table) in subject.runs.iter().zip(&measured.artifacts) {
        let is_sound = samples.iter().all(|&sample| table.fault(sample).is_none());
        files.push(artifacts::open(subject, run).ok().filter(|_| is_sound));
    }
    let sources =
        files.iter().map(|files| files.as_ref().map(|files| files as &dyn Source)).collect_vec();
    let reference = Truth::of(subject).reference;
    benchmark_metrics(&subject.object.schema, &reference, &sources, &samples).map_err(|fault| {
        let why = format!("It, or an artifact for it, changed during the run: {fault}.");
        Diagnostic::cannot_read(subject.reference.path_of(0), why)
    })
}
