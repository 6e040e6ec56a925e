//! `claimc design`. Only the validation role is measured, and nothing is written.

use std::path::Path;

use common::diagnostic::Diagnostics;

use crate::design::{ValidationRows, forecasts};
use crate::results::DesignResult;
use crate::session::{Log, Request, Session, SubjectFiles};
use crate::study::Role;

/// A lock plays no part, so that an amendment can be tried out before it is made.
pub(crate) fn design(study: &Path, log: &Log) -> Result<DesignResult, Diagnostics> {
    let session = Session::open_unchecked(study, None, None, false, log)?;
    let mut claims = vec![];
    for subject in &session.study.subjects {
        let files = SubjectFiles::open(subject, &subject.runs)?;
        let measured = session.measure(Request::of_roles(&files, &[Role::Validation]))?;
        // An artifact that is missing is no fault, since the methods may not have been run yet.
        let held = files.artifacts.iter().map(|artifact| {
            let mut held = subject.samples.positions(Role::Validation);
            held.retain(|&sample| artifact.as_ref().is_ok_and(|file| file.lacks(sample).is_none()));
            held
        });
        let rows = ValidationRows { measured, held: held.collect() };
        claims.extend(forecasts(&session.study, subject, &rows));
    }
    Ok(DesignResult { claims })
}
