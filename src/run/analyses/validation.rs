//! Measures the validation role, which a run leaves alone.

use common::diagnostic::Diagnostic;
use engine::{Evaluator, Measured, MemoryBudget};
use itertools::Itertools;
use lang::plan::Plan;

use super::Roles;
use crate::run::truth::Truth;
use crate::run::{Workshop, artifacts};
use crate::study::{Role, Run, Subject};

const ROLES: [Role; 3] = [Role::Validation, Role::Calibration, Role::Evaluation];
pub(super) const WITH_JUDGED: Roles = Roles { references: &ROLES, artifacts: &ROLES };

/// With each sample's accuracy, which the ledgers hold for the evaluation role alone.
pub(super) fn measure(
    subject: &Subject,
    runs: &[Run],
    workshop: &Workshop,
) -> Result<Measured, Diagnostic> {
    let (plan, truth) = (Plan::of_object(&subject.object), Truth::of(subject));
    let files = runs.iter().map(|run| artifacts::open(subject, run)).collect_vec();
    artifacts::check_enough_handles(subject, &files)?;
    let samples = subject.samples.positions(Role::Validation);
    workshop.progress.start(&subject.object.name, samples.len());
    let advance = |samples| workshop.progress.advance(samples);
    let (reference, artifacts) =
        Evaluator::new(&plan, MemoryBudget::default(), truth.shared(), artifacts::sources(&files))
            .watched_tables(&samples, true, subject.reference.ids.len(), &advance)
            .map_err(|bad| truth.explain(bad))?;
    for (claim, contract) in subject.object.applicable().enumerate() {
        truth.check_finite(&contract.coordinate, reference.column(claim), &samples)?;
    }
    Ok(Measured { reference, artifacts })
}
