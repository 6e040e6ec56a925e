//! Opens the files that `interventions` manipulates.

use common::diagnostic::{Diagnostic, Diagnostics, Reported};
use engine::MeasurementTable;
use itertools::Itertools;

use super::Roles;
use crate::analysis::interventions::{Bench, Case, Target, conclude};
use crate::analysis::{Finding, Judged};
use crate::run::truth::Truth;
use crate::run::{Workshop, artifacts};
use crate::study::{Role, Subject};
use crate::trial::Audited;

pub(super) const READS: Roles = Roles { references: &Role::JUDGED, artifacts: &Role::JUDGED };

pub(super) fn analyse(
    judged: &Judged,
    workshop: &Workshop,
    diagnostics: &mut Diagnostics,
) -> Result<Finding, Reported> {
    let mut cases = vec![];
    for (subject, measured) in judged.study.subjects.iter().zip(judged.measured) {
        cases.extend(diagnostics.keep(cases_of(judged, subject, &measured.reference, workshop))?);
    }
    Ok(conclude(judged, &cases))
}

/// Every manipulation of each of a subject's trials that some leaderboard ranks.
fn cases_of<'a>(
    judged: &Judged<'a>,
    subject: &Subject,
    truths: &MeasurementTable,
    workshop: &Workshop,
) -> Result<Vec<Case<'a>>, Diagnostic> {
    let is_ranked = |own: &&Audited| {
        own.trial.subject.id == subject.id
            && judged.boards.iter().any(|(scope, _)| scope.admits(&own.trial))
    };
    let originals = judged.audited.iter().filter(is_ranked).collect_vec();
    let (object, truth) = (&subject.object, Truth::of(subject));
    let targets = object.applicable().map(|own| Target::new(&object.schema, own)).collect_vec();
    let bench = Bench::new(judged.study, subject, truths, [&truth.reference, &truth.inputs]);

    workshop.progress.start(&object.name, originals.len() * bench.samples.len());
    let mut cases = vec![];
    for of_run in originals.chunk_by(|a, b| std::ptr::eq(a.trial.run, b.trial.run)) {
        let files = [artifacts::open(subject, of_run[0].trial.run)];
        artifacts::check_enough_handles(subject, &files)?;
        let artifact = artifacts::sources(&files).remove(0);
        for original in of_run {
            let target = &targets[original.trial.criterion.coordinate_column];
            cases.extend(
                bench.cases(original, target, &artifact).map_err(|bad| truth.explain(bad))?,
            );
            workshop.progress.advance(bench.samples.len());
        }
    }
    Ok(cases)
}
