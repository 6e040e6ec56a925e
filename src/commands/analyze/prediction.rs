//! Gathers what `prediction` needs of the data: a preview of each object.

use common::diagnostic::Diagnostic;
use engine::Measured;
use itertools::Itertools;

use super::validation::{self, error_shares};
use crate::analysis::prediction::{self, Preview, RunPreview};
use crate::analysis::{Finding, Judged};
use crate::session::Session;
use crate::study::{Role, Run, Subject};

pub(super) fn analyse(session: &Session, judged: &Judged) -> Result<Finding, Diagnostic> {
    if let Some(finding) = prediction::obstacle(judged) {
        return Ok(finding);
    }
    let previews = judged.study.subjects.iter().map(|subject| preview(session, judged, subject));
    Ok(prediction::analyse(judged, &previews.collect::<Result<Vec<_>, _>>()?))
}

/// Of the trials, only their calibrations are taken.
fn preview<'a>(
    session: &Session,
    judged: &Judged,
    subject: &'a Subject,
) -> Result<Preview<'a>, Diagnostic> {
    let Measured { reference, artifacts } = validation::measure(session, subject, &subject.runs)?;
    let localities = error_shares(session, subject, Role::Validation)?;
    let calibrations = |run: &Run| {
        let trials = judged.audited.iter().map(|audited| &audited.trial);
        let of_run =
            trials.filter(|trial| (trial.subject.id, trial.run.id) == (subject.id, run.id));
        of_run
            .filter(|trial| trial.criterion.is_primary)
            .map(|trial| trial.verdicts.calibrations.clone())
            .collect()
    };
    let runs = itertools::izip!(&subject.runs, artifacts, localities)
        .filter(|(run, ..)| !judged.study.methods[run.method].is_secondary)
        .map(|(run, table, localities)| RunPreview {
            method: run.method,
            table,
            calibrations: calibrations(run),
            localities,
        });
    let primary = subject.object.criteria().into_iter().filter(|criterion| criterion.is_primary);
    let groups = |role| subject.samples.of(role).iter().map(|sample| sample.group).unique().count();
    Ok(Preview {
        contracts: primary
            .map(|criterion| (criterion, subject.samples.strata(criterion.contract)))
            .collect(),
        samples: subject.samples.of(Role::Validation),
        reference,
        runs: runs.collect(),
        calibration_groups: groups(Role::Calibration),
        evaluation_groups: groups(Role::Evaluation),
    })
}
