//! Signs that the data are not what the study takes them for.
//!
//! These checks change no result, though most stop the run. They pass over what they cannot read.

mod blanks;
mod copies;
mod duplicates;
mod identical;
mod order;
mod pieces;
mod relation;
mod scale;

use common::diagnostic::Diagnostic;
use engine::Measured;

use super::files::SubjectFiles;
use super::state::Session;
use crate::study::Role;

/// The warnings about one subject, whose samples of `roles` have just been `measured`. Those of
/// earlier roles may be looked at too, but never those of a later one.
pub(super) fn warnings(
    session: &Session,
    files: &SubjectFiles,
    measured: &Measured,
    roles: &[Role],
) -> Vec<Diagnostic> {
    let last = Role::ALL.iter().rposition(|role| roles.contains(role)).unwrap_or(0);
    let mut warnings = Vec::from_iter(duplicates::warning(session, files, &Role::ALL[..=last]));
    if roles.contains(&Role::Calibration) {
        warnings.extend(scale::warnings(session, files));
        warnings.extend(order::warnings(&session.study, files.subject, measured));
    }
    if roles.contains(&Role::Evaluation) {
        warnings.extend(copies::warnings(&session.study, files.subject, measured));
    }
    warnings.extend(blanks::warnings(session, files, measured, roles));
    warnings
}
