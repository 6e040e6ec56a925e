//! Opens the files that `interventions` manipulates.

use common::diagnostic::Diagnostic;
use itertools::Itertools;

use crate::analysis::interventions::{Bench, Target, conclude};
use crate::analysis::{Finding, Judged};
use crate::session::{Session, SubjectFiles};
use crate::trial::Audited;

/// Tries every manipulation on each trial that some leaderboard ranks.
pub(super) fn analyse(session: &Session, judged: &Judged) -> Result<Finding, Diagnostic> {
    let (progress, mut cases) = (session.log.progress, vec![]);
    for (subject, measured) in judged.study.subjects.iter().zip(judged.measured) {
        let is_ranked = |Audited { trial, .. }: &&Audited| {
            trial.subject.id == subject.id
                && judged.boards.iter().any(|(scope, _)| scope.admits(trial))
        };
        let originals = judged.audited.iter().filter(is_ranked).collect_vec();
        let (object, files) = (&subject.object, SubjectFiles::open(subject, &subject.runs)?);
        let targets =
            object.applicable().map(|contract| Target::new(&object.schema, contract)).collect_vec();
        let bench = Bench::new(
            judged.study,
            subject,
            &measured.reference,
            [files.reference(), files.inputs()],
        );

        progress.start(&object.name, originals.len() * bench.samples.len());
        for original in originals {
            let target = &targets[original.trial.criterion.coordinate_column];
            let artifact = files.source(original.trial.run.id);
            cases.extend(
                bench.cases(original, target, &artifact).map_err(|bad| files.explain(bad))?,
            );
            progress.advance(bench.samples.len());
        }
    }
    Ok(conclude(judged, &cases))
}
