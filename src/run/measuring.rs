//! Measures one object of a study, and tells the user what was wrong with its files.

use itertools::Itertools;

use super::sheets::{Measured, tables};
use super::truth::Truth;
use super::{Workshop, artifacts};
use crate::diagnostic::{Diagnostic, Diagnostics, Reported};
use crate::measure::{NativeMetrics, Table, native_metrics};
use crate::plan::Plan;
use crate::storage::Source;
use crate::study::{Role, Study, Subject};

/// The reference and each artifact on the calibration and evaluation samples, or on a shard's share.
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
        (
            role,
            workshop.shard.map_or(samples.clone(), |shard| {
                shard.share(&samples, 2 * index + role as usize).to_vec()
            }),
        )
    });
    let measured = diagnostics.keep(tables(&plan, &truth, &files, &wanted, workshop))?;

    let samples = wanted.map(|(_, samples)| samples).concat();
    for (claim, contract) in subject.object.applicable().enumerate() {
        diagnostics.keep(truth.check_finite(
            &contract.coordinate,
            measured.reference.column(claim),
            &samples,
        ))?;
    }
    for (run, files, table) in itertools::izip!(&subject.runs, &files, &measured.artifacts) {
        let strangers =
            files.as_ref().ok().and_then(|files| artifacts::strangers(subject, run, files));
        let invalid = artifacts::invalid_samples(study, subject, run, table, &samples);
        strangers.into_iter().chain(invalid).for_each(|warning| diagnostics.push(warning));
    }
    workshop.watcher.tell(diagnostics);
    Ok(measured)
}

/// The benchmark's own metrics for each run. They take a second look at the evaluation samples.
pub(super) fn diagnose(
    subject: &Subject,
    measured: &Measured,
) -> Result<Vec<NativeMetrics>, Diagnostic> {
    let samples = subject.samples.positions(Role::Evaluation);
    let sound = |(run, table): (_, &Table)| {
        artifacts::open(subject, run)
            .ok()
            .filter(|_| samples.iter().all(|&sample| table.fault(sample).is_none()))
    };
    let files = subject.runs.iter().zip(&measured.artifacts).map(sound).collect_vec();
    let sources =
        files.iter().map(|files| files.as_ref().map(|files| files as &dyn Source)).collect_vec();
    native_metrics(&subject.object.schema, &Truth::of(subject).reference, &sources, &samples)
        .map_err(|fault| {
            Diagnostic::cannot_read(
                subject.reference.path_of(0),
                format!("It, or an artifact for it, changed during the run: {fault}."),
            )
        })
}
