//! Gathers what `interventions` needs of the data.

use super::Roles;
use crate::analysis::{Finding, Judged};
use crate::diagnostic::{Diagnostics, Reported};
use crate::run::Workshop;
use crate::study::Role;

pub(super) const READS: Roles = Roles { references: &Role::JUDGED, artifacts: &Role::JUDGED };

pub(super) fn analyse(_: &Judged, _: &Workshop, _: &mut Diagnostics) -> Result<Finding, Reported> {
    Ok(Finding::impossible(&["This analysis is not written yet.".to_owned()]))
}
