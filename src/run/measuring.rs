//! Measures one object of a study, and tells the user what was wrong with its files.

use itertools::Itertools;

use super::sheets::{Measured, tables};
use super::truth::Truth;
use super::{Workshop, artifacts};
use crate::diagnostic::{Diagnostic, Diagnostics, Reported};
use crate::measure::{NativeMetrics, native_metrics};
use crate::plan::Plan;
use crate::storage::Source;
use crate::study::{Role, Study, Subject};

/// Every file on the calibration and evaluation samples, or on a shard's share of them.
pub(super) fn measure(
    study: &Study,
    index: usize,
    workshop: &Workshop,
    diagnostics: &mut Diagnostics,
) -> Result<Measured, Reported> {
    let subject = &study.subjects[index];
    let (plan, truth) = (Plan::of_object(&subject.object), Truth::of(subject));
    let files = subject.runs.iter().map(|run| artifacts::open(subject, run)).collect_vec();
    let wanted = [Role::Calibration, Role::Evaluation].map(|role| {
        let samples = subject.samples.positions(role);
        match workshop.shard {
            Some(shard) => (role, shard.share(&samples, 2 * index + role as usize).to_vec()),
            None => (role, samples),
        }
    });
    let measured = diagnostics.keep(tables(&plan, &truth, &files, &wanted, workshop))?;

    let samples = wanted.map(|(_, samples)| samples).concat();
    for (claim, contract) in subject.object.applicable().enumerate() {
        let truths = measured.reference.column(claim);
        diagnostics.keep(truth.check_finite(&contract.coordinate, truths, &samples))?;
    }
    for (run, files, table) in itertools::izip!(&subject.runs, &files, &measured.artifacts) {
        if let Ok(files) = files {
            diagnostics.push_all(artifacts::strangers(subject, run, files));
        }
        diagnostics.push_all(artifacts::invalid_samples(study, subject, run, table, &samples));
    }
    workshop.watcher.tell(diagnostics);
    Ok(measured)
}

/// The benchmark's own metrics, by subject and then by run. They take a second look at the
/// evaluation samples.
pub(super) fn diagnose_all(
    study: &Study,
    measured: &[Measured],
) -> Result<Vec<Vec<NativeMetrics>>, Diagnostic> {
    study.subjects.iter().zip(measured).map(|(subject, own)| diagnose(subject, own)).collect()
}

fn diagnose(subject: &Subject, measured: &Measured) -> Result<Vec<NativeMetrics>, Diagnostic> {
    let samples = subject.samples.positions(Role::Evaluation);
    let mut files = vec![];
    for (run, table) in subject.runs.iter().zip(&measured.artifacts) {
        let is_sound = samples.iter().all(|&sample| table.fault(sample).is_none());
        files.push(artifacts::open(subject, run).ok().filter(|_| is_sound));
    }
    let sources =
        files.iter().map(|files| files.as_ref().map(|files| files as &dyn Source)).collect_vec();
    let reference = Truth::of(subject).reference;
    native_metrics(&subject.object.schema, &reference, &sources, &samples).map_err(|fault| {
        let why = format!("It, or an artifact for it, changed during the run: {fault}.");
        Diagnostic::cannot_read(subject.reference.path_of(0), why)
    })
}
