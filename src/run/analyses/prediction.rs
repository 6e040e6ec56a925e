//! Gathers what `prediction` needs of the data: a preview of each object.

use common::diagnostic::{Diagnostic, Diagnostics, Reported};
use engine::Measured;
use itertools::Itertools;

use super::locality::error_shares;
use super::{Roles, validation};
use crate::analysis::prediction::{self, Preview, RunPreview};
use crate::analysis::{Finding, Judged};
use crate::run::Workshop;
use crate::study::{Role, Run, Subject};

pub(super) const READS: Roles = validation::WITH_JUDGED;

pub(super) fn analyse(
    judged: &Judged,
    workshop: &Workshop,
    diagnostics: &mut Diagnostics,
) -> Result<Finding, Reported> {
    if let Some(finding) = prediction::obstacle(judged) {
        return Ok(finding);
    }
    let previews = judged.study.subjects.iter().map(|subject| preview(judged, subject, workshop));
    let previews: Vec<_> = diagnostics.keep(previews.try_collect())?;
    Ok(prediction::analyse(judged, &previews))
}

/// Of the trials, only their calibrations are taken.
fn preview<'a>(
    judged: &Judged,
    subject: &'a Subject,
    workshop: &Workshop,
) -> Result<Preview<'a>, Diagnostic> {
    let Measured { reference, artifacts } = validation::measure(subject, &subject.runs, workshop)?;
    let localities = error_shares(subject, Role::Validation, workshop)?;
    let calibrations = |run: &Run| {
        let trials = judged.audited.iter().map(|audited| &audited.trial);
        let own = trials.filter(|own| std::ptr::eq(own.run, run) && own.criterion.is_primary);
        own.map(|trial| trial.verdicts.calibrations.clone()).collect()
    };
    let runs = itertools::izip!(&subject.runs, artifacts, localities)
        .filter(|(run, ..)| !judged.study.methods[run.method].is_secondary)
        .map(|(run, table, localities)| RunPreview {
            method: run.method,
            table,
            calibrations: calibrations(run),
            localities,
        });
    let primary = subject.object.criteria().into_iter().filter(|own| own.is_primary);
    let groups = |role| subject.samples.of(role).iter().map(|own| own.group).unique().count();
    Ok(Preview {
        contracts: primary.map(|own| (own, subject.samples.strata(own.contract))).collect(),
        samples: subject.samples.of(Role::Validation),
        reference,
        runs: runs.collect(),
        calibration_groups: groups(Role::Calibration),
        evaluation_groups: groups(Role::Evaluation),
    })
}
