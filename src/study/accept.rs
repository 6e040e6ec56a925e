//! The study's `accept`: the findings that would stop a run, but that it is to go on with.

use common::diagnostic::{Diagnostic, offer};
use itertools::Itertools;

use super::file::{SpannedText, StudyFile};

const CODES: [&str; 8] = [
    "identical-samples",
    "identical-to-reference",
    "other-scale",
    "low-level",
    "blank-samples",
    "row-numbers",
    "unknown-ids",
    "invalid-file",
];

/// The codes, in order and each once.
pub(super) fn accepted(file: &StudyFile) -> Result<Vec<String>, Diagnostic> {
    let check = |code: &SpannedText| match code.get_ref() {
        known if CODES.contains(&known.as_str()) => Ok(known.clone()),
        unknown => Err(Diagnostic::error(
            "cannot-accept",
            format!("`{unknown}` is no finding that can be accepted"),
        )
        .at(&file.span(code), "listed here")
        .help(offer(unknown, CODES, "codes"))),
    };
    file.accept.iter().map(check).process_results(|codes| codes.sorted().dedup().collect())
}
