//! Holds some calibration samples of a file against the seal, to notice that it has been replaced.
//! A file that no longer has them passes.

use common::diagnostic::Diagnostic;
use engine::{Measured, MeasurementTable, is_same_measurement};
use lang::plan::Plan;

use super::files::SubjectFiles;
use super::request::Request;
use super::state::Session;
use crate::study::{Role, Subject};

const MOST_CHECKED: usize = 32;

fn checked_samples(subject: &Subject) -> Vec<usize> {
    let all = subject.samples.positions(Role::Calibration);
    all.iter().copied().step_by(all.len().div_ceil(MOST_CHECKED).max(1)).collect()
}

impl Session<'_> {
    /// A radius holds only for the model that it was calibrated on.
    /// Such errors wait in the log, so that all are reported at once.
    pub fn check_same_artifacts(
        &self,
        files: &SubjectFiles,
        sealed: &Measured,
    ) -> Result<(), Diagnostic> {
        let samples = checked_samples(files.subject);
        let request = Request { with_reference: false, ..Request::of_positions(files, &samples) };
        // The inputs of calibration samples may be gone, but the machine's faults are no excuse.
        let now = match self.measure(request) {
            Err(fault) if fault.code() == "bad-reference" => return Ok(()),
            now => now?,
        };
        for (run, was, is) in itertools::izip!(&files.runs, &sealed.artifacts, &now.artifacts) {
            let Some(id) = first_change(files.subject, was, is) else { continue };
            let title = format!("{} has changed since it was calibrated", run.path.display());
            let note = format!(
                "As it is read now, its calibration sample {id} gives another estimate, \
                 so the sealed radii of `{}` may not hold for it.",
                self.study.methods[run.method].name
            );
            let help = "if the model, its inputs or its `stored` layout have changed, run `claimc calibrate` again";
            self.log.warn([Diagnostic::error("changed-artifact", title).note(note).help(help)]);
        }
        Ok(())
    }

    /// An audit against other truths than those of the calibration would mean nothing.
    pub fn check_same_reference(
        &self,
        subject: &Subject,
        sealed: &Measured,
    ) -> Result<(), Diagnostic> {
        let (files, samples) = (SubjectFiles::without_runs(subject), checked_samples(subject));
        // With the plan given, a truth that is no longer finite does not hide a change in another.
        let plan = Plan::of_object(&subject.object);
        let now =
            self.measure(Request { plan: Some(&plan), ..Request::of_positions(&files, &samples) });
        let Some(id) =
            now.ok().and_then(|now| first_change(subject, &sealed.reference, &now.reference))
        else {
            return Ok(());
        };
        let title = format!(
            "the reference of `{}` is not the one that was calibrated on",
            subject.object.name
        );
        Err(Diagnostic::error("other-reference", title)
            .note(format!("Its calibration sample {id} now has another true value."))
            .help("restore it, or run `claimc calibrate` and `claimc verdict` again"))
    }
}

/// The id of a checked sample on which two tables disagree.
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
        checked_samples(subject).into_iter().find(|&sample| {
            match (sealed(sample), is.column(claim).get(sample)) {
                (Some(was), Ok(is)) => !is_same_measurement(was, is, scale),
                _ => false,
            }
        })
    };
    let sample = (0..subject.object.applicable().count()).filter_map(change).min()?;
    Some(&subject.reference.ids[sample])
}
