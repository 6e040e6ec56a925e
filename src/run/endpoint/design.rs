//! `claimc design`. Only the validation role is measured here, and nothing is written.

use std::path::Path;

use common::diagnostic::{Diagnostic, Diagnostics, Reported};
use engine::Measured;
use itertools::Itertools;
use lang::plan::Plan;

use crate::design::{Forecast, HeldRows, Validation, forecasts};
use crate::run::truth::Truth;
use crate::run::{Progress, Workshop, artifacts, pilots, sheets};
use crate::study::{Role, Study, Subject};

/// Returns what `show` makes of the forecasts. A lock plays no part, so that an amendment can be
/// tried out before it is made.
pub(crate) fn design<T>(
    path: &Path,
    progress: &dyn Progress,
    diagnostics: &mut Diagnostics,
    show: impl FnOnce(&[Forecast]) -> T,
) -> Result<T, Reported> {
    let mut study = Study::open(path, diagnostics)?;
    let workshop = diagnostics.keep(Workshop::new(None, None, progress))?;
    pilots::resolve_all(&mut study, None, &workshop, diagnostics)?;
    let mut all = vec![];
    for subject in &study.subjects {
        let validation = diagnostics.keep(measure(subject, &workshop))?;
        all.extend(forecasts(&study, subject, &validation));
    }
    Ok(show(&all))
}

/// An artifact that is missing is no fault, since the methods may not have been run yet.
fn measure(subject: &Subject, workshop: &Workshop) -> Result<Validation, Diagnostic> {
    let (plan, truth) = (Plan::of_object(&subject.object), Truth::of(subject));
    let files = subject.runs.iter().map(|run| artifacts::open(subject, run)).collect_vec();
    let samples = subject.samples.positions(Role::Validation);
    let wanted = [(Role::Validation, samples.clone())];
    let Measured { reference, artifacts } =
        sheets::tables(&plan, &truth, &files, &wanted, workshop)?;
    for (claim, contract) in subject.object.applicable().enumerate() {
        truth.check_finite(&contract.coordinate, reference.column(claim), &samples)?;
    }
    let predictions = artifacts.into_iter().zip(&files).map(|(table, files)| {
        let holds = |&sample: &usize| files.as_ref().is_ok_and(|own| own.lacks(sample).is_none());
        HeldRows { table, held: samples.iter().copied().filter(holds).collect() }
    });
    Ok(Validation { reference, artifacts: predictions.collect() })
}
