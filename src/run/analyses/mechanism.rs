//! Gathers what `mechanism` needs of the data.

use common::diagnostic::{Diagnostics, Reported};

use super::locality::error_shares;
use super::{Roles, validation};
use crate::analysis::mechanism::{self, Extras};
use crate::analysis::{Finding, Judged};
use crate::run::Workshop;
use crate::study::Role;

pub(super) const READS: Roles = validation::WITH_JUDGED;

pub(super) fn analyse(
    judged: &Judged,
    workshop: &Workshop,
    diagnostics: &mut Diagnostics,
) -> Result<Finding, Reported> {
    let mut extras = vec![];
    for subject in &judged.study.subjects {
        extras.push(Extras {
            validation: diagnostics.keep(validation::measure(subject, &subject.runs, workshop))?,
            localities: diagnostics.keep(error_shares(subject, Role::Evaluation, workshop))?,
        });
    }
    Ok(mechanism::analyse(judged, &extras))
}
