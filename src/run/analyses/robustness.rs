//! Gathers what `robustness` needs of the data: the validation truths, by whose spread a boundary
//! is moved.

use common::diagnostic::{Diagnostics, Reported};
use itertools::Itertools;

use super::{Roles, validation};
use crate::analysis::{Finding, Judged, robustness};
use crate::run::Workshop;
use crate::study::Role;

pub(super) const READS: Roles = Roles { artifacts: &Role::JUDGED, ..validation::WITH_JUDGED };

pub(super) fn analyse(
    judged: &Judged,
    workshop: &Workshop,
    diagnostics: &mut Diagnostics,
) -> Result<Finding, Reported> {
    let truths =
        judged.study.subjects.iter().map(|subject| validation::measure(subject, &[], workshop));
    let truths: Vec<_> = diagnostics.keep(truths.map_ok(|own| own.reference).try_collect())?;
    Ok(robustness::analyse(judged, &truths))
}
