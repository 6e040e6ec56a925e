//! Measures artifacts on their own. The meter here is given no reference to read.

use itertools::Itertools;

use super::spreads::Members;
use super::{Watcher, artifacts};
use crate::diagnostic::{Diagnostic, Diagnostics, Reported};
use crate::measure::{BadSample, Budget, Measured, Meter, Shared, Table, is_same_measurement};
use crate::plan::Plan;
use crate::storage::{Fault, Files, Source, bad_inputs};
use crate::study::{Role, Study, Subject};

/// How many calibration samples of each artifact are held against the seal.
const WITNESSES: usize = 3;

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

fn measure(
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

/// A radius holds only for the model that it was calibrated on. Where an artifact still has its
/// calibration samples, they can show that it is another's. `sealed` has them as they were.
pub(super) fn changed_since_calibration(
    study: &Study,
    subject: &Subject,
    sealed: &Measured,
) -> Vec<Diagnostic> {
    let files = subject.runs.iter().map(|run| artifacts::open(subject, run)).collect_vec();
    let calibration = subject.samples.positions(Role::Calibration);
    let witnesses = &calibration[..calibration.len().min(WITNESSES)];
    let Ok(now) = measure(subject, &files, witnesses, &|_| ()) else { return vec![] };
    let mut warnings = vec![];
    for (run, was, is) in itertools::izip!(&subject.runs, &sealed.artifacts, &now.artifacts) {
        let claims = 0..subject.object.applicable().count();
        let Some(sample) =
            claims.filter_map(|claim| first_change(was, is, claim, &calibration)).min()
        else {
            continue;
        };
        let title = format!("{} has changed since it was calibrated", run.path.display());
        let note = format!(
            "Its calibration sample {} gives another estimate, so the sealed radii of `{}` \
             may not hold for it.",
            subject.reference.ids[sample], study.methods[run.method].name
        );
        let help = "if the model has changed, run `claimc calibrate` again";
        warnings.push(Diagnostic::warning("changed-artifact", title).note(note).help(help));
    }
    warnings
}

fn first_change(was: &Table, is: &Table, claim: usize, calibration: &[usize]) -> Option<usize> {
    let sealed = |sample: usize| was.column(claim).get(sample).ok();
    let scale = calibration.iter().filter_map(|&at| sealed(at)).map(f64::abs).fold(0.0, f64::max);
    let has_changed = |&sample: &usize| match (sealed(sample), is.column(claim).get(sample)) {
        (Some(was), Ok(is)) => !is_same_measurement(was, is, scale),
        _ => false,
    };
    calibration.iter().copied().take(WITNESSES).find(has_changed)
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
