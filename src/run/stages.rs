//! A run in three commands: `calibrate`, `verdict` and `audit`.

use common::diagnostic::{Diagnostics, Reported};
use itertools::Itertools;

use super::minutes::Minutes;
use super::opening::{self, Prepared};
use super::record::{self, Record, VERDICTS};
use super::results::{Results, trials};
use super::sealed::{self, References, Sealed};
use super::{Request, Workshop, estimates, measuring, standing, witnesses};
use crate::document::Report;
use crate::folder::{Folder, Way};
use crate::results;
use crate::study::Role;

/// Seals the radii. No evaluation value is read.
pub(crate) fn calibrate(
    request: &Request,
    diagnostics: &mut Diagnostics,
) -> Result<String, Reported> {
    let minutes = Minutes::new(request);
    let request = &minutes.request();
    let Prepared { mut study, lock, workshop } =
        opening::prepare(request.study, Some(request.out), None, request.progress, diagnostics)?;
    opening::check_headers(&study, diagnostics)?;
    // What follows cannot read a sample that it does not know of.
    for subject in &mut study.subjects {
        subject.samples.forget(Role::Evaluation);
    }
    let folder = diagnostics.keep(Folder::open(request.out, &record::OF_CALIBRATE))?;
    let measured = measuring::measure_all(&study, &[Role::Calibration], &workshop, diagnostics)?;
    measuring::check_read(&study, &measured, diagnostics)?;

    let trials = trials(&study, &measured);
    let trials = trials.iter().collect_vec();
    let mut record = Record::new(folder, &study, &lock, request, Way::Staged);
    diagnostics.keep(record.calibration(&measured, &trials))?;
    record.warnings(&minutes, diagnostics);
    record.commit(diagnostics)?;
    Ok(lock.registration.document().then(results::radii(&trials)).to_terminal())
}

/// Judges the evaluation samples from the seal. No reference is opened.
pub(crate) fn verdict(
    request: &Request,
    diagnostics: &mut Diagnostics,
) -> Result<String, Reported> {
    let minutes = Minutes::new(request);
    let request = &minutes.request();
    let folder = diagnostics.keep(sealed::folder(request, &[VERDICTS]))?;
    let sealed = Sealed::open(request, &folder, References::Closed { inputs: true }, diagnostics)?;
    let study = &sealed.study;
    opening::check_headers(study, diagnostics)?;
    let mut measured = vec![];
    for subject in &study.subjects {
        let mut own = estimates::of_evaluation(study, subject, request.progress, diagnostics)?;
        diagnostics.keep(sealed.restore(subject, &mut own))?;
        diagnostics.push_all(witnesses::changed_artifacts(study, subject, &own));
        measured.push(own);
    }

    let trials = trials(study, &measured);
    let trials = trials.iter().collect_vec();
    diagnostics.push_all(super::cautions(&trials));
    let mut record = Record::new(folder, study, &sealed.lock, request, Way::Staged);
    diagnostics.keep(record.verdicts(&trials))?;
    record.warnings(&minutes, diagnostics);
    record.commit(diagnostics)?;
    Ok(sealed.lock.registration.document().then(results::verdict_counts(&trials)).to_terminal())
}

/// Joins the evaluation references to verdicts that stand already.
pub(crate) fn audit(request: &Request, diagnostics: &mut Diagnostics) -> Result<String, Reported> {
    let minutes = Minutes::new(request);
    let request = &minutes.request();
    let folder = diagnostics.keep(sealed::folder(request, &record::of_audit(request)))?;
    diagnostics.keep(folder.require("verdict", VERDICTS))?;
    let sealed = Sealed::open(request, &folder, References::Open, diagnostics)?;
    let study = &sealed.study;

    let workshop = diagnostics.keep(Workshop::new(Some(request.out), None, request.progress))?;
    let mut measured = measuring::measure_all(study, &[Role::Evaluation], &workshop, diagnostics)?;
    for (subject, own) in study.subjects.iter().zip(&mut measured) {
        diagnostics.keep(sealed.restore(subject, own))?;
        diagnostics.keep(witnesses::check_reference(subject, own))?;
    }

    let results = diagnostics.keep(Results::new(study, &measured, request.with_metrics))?;
    diagnostics.keep(standing::check(&folder, &results.trials()))?;
    let mut record = Record::new(folder, study, &sealed.lock, request, Way::Staged);
    diagnostics.keep(record.audit(&results))?;
    record.warnings(&minutes, diagnostics);
    record.commit(diagnostics)?;
    Ok(results.summary(&sealed.lock))
}
