//! Measures artifacts on their own. The evaluator here is given no reference to read.

use common::ReadError;
use common::diagnostic::{Diagnostic, Diagnostics, Reported};
use engine::{BadSample, Evaluator, Measured, MeasurementTable, MemoryBudget, Shared, Source};
use itertools::Itertools;
use lang::plan::Plan;

use super::spreads::Members;
use super::{Progress, artifacts};
use crate::data::{Files, bad_inputs};
use crate::study::{Role, Study, Subject};

/// Every run of a subject on its evaluation samples. The reference's table is empty.
pub(super) fn of_evaluation(
    study: &Study,
    subject: &Subject,
    progress: &dyn Progress,
    diagnostics: &mut Diagnostics,
) -> Result<Measured, Reported> {
    let files = subject.runs.iter().map(|run| artifacts::open(subject, run)).collect_vec();
    diagnostics.keep(artifacts::check_enough_handles(subject, &files))?;
    let samples = subject.samples.positions(Role::Evaluation);
    progress.start(&subject.object.name, samples.len());
    let measured = measure(subject, &files, &samples, &|done| progress.advance(done));
    let measured = diagnostics.keep(measured)?;
    diagnostics.keep(artifacts::check_enough_handles(subject, &files))?;
    artifacts::tell_faults(study, subject, &files, &measured.artifacts, &samples, diagnostics);
    progress.tell(diagnostics);
    Ok(measured)
}

pub(super) fn measure(
    subject: &Subject,
    files: &[Result<Files, ReadError>],
    samples: &[usize],
    advance: &(dyn Fn(usize) + Sync),
) -> Result<Measured, Diagnostic> {
    let (plan, ids) = (Plan::of_object(&subject.object), &subject.reference.ids);
    let inputs = subject.inputs.as_ref();
    let source = inputs.map(|own| Files::inputs(own, &subject.reference, &subject.object.schema));
    let shared = Shared { reference: None, inputs: source.as_ref().map(|own| own as &dyn Source) };
    let evaluator =
        Evaluator::new(&plan, MemoryBudget::default(), shared, artifacts::sources(files));
    let explain = |BadSample { sample, fault, .. }| {
        let own = inputs.unwrap_or(&subject.reference);
        let path = own.path_of(own.position(&ids[sample]).unwrap_or(0));
        bad_inputs(path, &format!("sample {}: {fault}", ids[sample]))
    };
    let tables = evaluator.watched_tables(samples, false, ids.len(), advance);
    let (reference, mut artifacts) = tables.map_err(explain)?;
    for (run, table) in subject.runs.iter().zip(&mut artifacts) {
        if let Some(members) = Members::of(subject, run, source.as_ref()) {
            table.set_spread(members.measure(samples).map_err(explain)?);
        }
    }
    Ok(Measured { reference, artifacts })
}

/// A subject's one run on all of its samples.
pub(super) fn of_all(
    subject: &Subject,
    files: Files,
    progress: &dyn Progress,
) -> Result<MeasurementTable, Diagnostic> {
    let samples = (0..subject.reference.ids.len()).collect_vec();
    progress.start(&subject.object.name, samples.len());
    Ok(measure(subject, &[Ok(files)], &samples, &|done| progress.advance(done))?
        .artifacts
        .remove(0))
}
