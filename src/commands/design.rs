//! `claimc design`. Only the validation role is measured, and nothing is written.

use std::path::Path;

use common::diagnostic::Diagnostics;
use engine::Measured;

use crate::design::{HeldRows, Validation, forecasts};
use crate::results::DesignResult;
use crate::session::{Log, Request, Session, SubjectFiles};
use crate::study::Role;

/// A lock plays no part, so that an amendment can be tried out before it is made.
pub(crate) fn design(study: &Path, log: &Log) -> Result<DesignResult, Diagnostics> {
    let session = Session::open_unchecked(study, None, None, log)?;
    let mut all = vec![];
    for subject in &session.study.subjects {
        let files = SubjectFiles::open(subject, &subject.runs)?;
        let Measured { reference, artifacts } =
            session.measure(Request::of_roles(&files, &[Role::Validation]))?;
        // An artifact that is missing is no fault, since the methods may not have been run yet.
        let artifacts = artifacts.into_iter().zip(&files.artifacts).map(|(table, artifact)| {
            let mut held = subject.samples.positions(Role::Validation);
            held.retain(|&sample| artifact.as_ref().is_ok_and(|file| file.lacks(sample).is_none()));
            HeldRows { table, held }
        });
        all.extend(forecasts(
            &session.study,
            subject,
            &Validation { reference, artifacts: artifacts.collect() },
        ));
    }
    Ok(DesignResult::new(&all))
}
