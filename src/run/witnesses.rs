//! Holds a few calibration samples of a file against the seal, to notice that it has been replaced.
//! A file that no longer has them passes.

use common::diagnostic::Diagnostic;
use engine::{Evaluator, Measured, MeasurementTable, MemoryBudget, is_same_measurement};
use itertools::Itertools;
use lang::plan::Plan;

use super::truth::Truth;
use super::{artifacts, estimates};
use crate::study::{Role, Study, Subject};

const WITNESSES: usize = 3;

fn witnesses(subject: &Subject) -> Vec<usize> {
    subject.samples.of(Role::Calibration).iter().take(WITNESSES).map(|own| own.position).collect()
}

/// A radius holds only for the model that it was calibrated on.
pub(super) fn changed_artifacts(
    study: &Study,
    subject: &Subject,
    sealed: &Measured,
) -> Vec<Diagnostic> {
    let files = subject.runs.iter().map(|run| artifacts::open(subject, run)).collect_vec();
    let Ok(now) = estimates::measure(subject, &files, &witnesses(subject), &|_| ()) else {
        return vec![];
    };
    let mut warnings = vec![];
    for (run, was, is) in itertools::izip!(&subject.runs, &sealed.artifacts, &now.artifacts) {
        let Some(id) = first_change(subject, was, is) else { continue };
        let title = format!("{} has changed since it was calibrated", run.path.display());
        let note = format!(
            "As it is read now, its calibration sample {id} gives another estimate, \
             so the sealed radii of `{}` may not hold for it.",
            study.methods[run.method].name
        );
        let help = "if the model or its `stored` layout has changed, run `claimc calibrate` again";
        warnings.push(Diagnostic::warning("changed-artifact", title).note(note).help(help));
    }
    warnings
}

/// An audit against other truths than those of the calibration would mean nothing.
pub(super) fn check_reference(subject: &Subject, sealed: &Measured) -> Result<(), Diagnostic> {
    let (plan, truth) = (Plan::of_object(&subject.object), Truth::of(subject));
    let evaluator = Evaluator::new(&plan, MemoryBudget::default(), truth.shared(), vec![]);
    let now = evaluator.tables(&witnesses(subject), false, subject.reference.ids.len());
    let Some(id) = now.ok().and_then(|(now, _)| first_change(subject, &sealed.reference, &now))
    else {
        return Ok(());
    };
    let title =
        format!("the reference of `{}` is not the one that was calibrated on", subject.object.name);
    Err(Diagnostic::error("other-reference", title)
        .note(format!("Its calibration sample {id} now has another true value."))
        .help("restore it, or run `claimc calibrate` and `claimc verdict` again"))
}

/// The id of a witness on which two tables disagree.
fn first_change<'a>(
    subject: &'a Subject,
    was: &MeasurementTable,
    is: &MeasurementTable,
) -> Option<&'a String> {
    let calibration = subject.samples.positions(Role::Calibration);
    let change = |claim: usize| {
        let sealed = |sample: usize| was.column(claim).get(sample).ok();
        let scale =
            calibration.iter().filter_map(|&at| sealed(at)).map(f64::abs).fold(0.0, f64::max);
        witnesses(subject).into_iter().find(|&sample| {
            match (sealed(sample), is.column(claim).get(sample)) {
                (Some(was), Ok(is)) => !is_same_measurement(was, is, scale),
                _ => false,
            }
        })
    };
    let sample = (0..subject.object.applicable().count()).filter_map(change).min()?;
    Some(&subject.reference.ids[sample])
}
