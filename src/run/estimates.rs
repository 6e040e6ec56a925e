//! Measures artifacts on their own. The meter here is given no reference to read.

use itertools::Itertools;

use super::spreads::Members;
use super::{Watcher, artifacts};
use crate::diagnostic::{Diagnostic, Diagnostics, Reported};
use crate::measure::{BadSample, Budget, Measured, Meter, Shared, Table};
use crate::plan::Plan;
use crate::storage::{Fault, Files, Source, bad_inputs};
use crate::study::{Role, Study, Subject};

/// Every run of a subject on its evaluation samples. The reference's table is empty.
pub(super) fn of_evaluation(
    study: &Study,
    subject: &Subject,
    watcher: &dyn Watcher,
    diagnostics: &mut Diagnostics,
) -> Result<Measured, Reported> {
    let files = subject.runs.iter().map(|run| artifacts::open(subject, run)).collect_vec();
    diagnostics.keep(artifacts::check_enough_handles(subject, &files))?;
    let samples = subject.samples.positions(Role::Evaluation);
    watcher.start(&subject.object.name, samples.len());
    let measured = measure(subject, &files, &samples, &|done| watcher.advance(done));
    let measured = diagnostics.keep(measured)?;
    diagnostics.keep(artifacts::check_enough_handles(subject, &files))?;
    artifacts::tell_faults(study, subject, &files, &measured.artifacts, &samples, diagnostics);
    watcher.tell(diagnostics);
    Ok(measured)
}

pub(super) fn measure(
    subject: &Subject,
    files: &[Result<Files, Fault>],
    samples: &[usize],
    advance: &(dyn Fn(usize) + Sync),
) -> Result<Measured, Diagnostic> {
    let (plan, ids) = (Plan::of_object(&subject.object), &subject.reference.ids);
    let inputs = subject.inputs.as_ref();
    let source = inputs.map(|own| Files::inputs(own, &subject.reference, &subject.object.schema));
    let shared = Shared { reference: None, inputs: source.as_ref().map(|own| own as &dyn Source) };
    let meter = Meter::new(&plan, Budget::default(), shared, artifacts::sources(files));
    let explain = |BadSample { sample, fault, .. }| {
        let own = inputs.unwrap_or(&subject.reference);
        let path = own.path_of(own.position(&ids[sample]).unwrap_or(0));
        bad_inputs(path, &format!("sample {}: {fault}", ids[sample]))
    };
    let tables = meter.watched_tables(samples, false, ids.len(), advance);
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
    watcher: &dyn Watcher,
) -> Result<Table, Diagnostic> {
    let samples = (0..subject.reference.ids.len()).collect_vec();
    watcher.start(&subject.object.name, samples.len());
    Ok(measure(subject, &[Ok(files)], &samples, &|done| watcher.advance(done))?.artifacts.remove(0))
}
