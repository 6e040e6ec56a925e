//! Warns of predictions that are zero throughout, among others that are not. That is how the rows
//! of a dataset read if the script that fills it stops early.

use itertools::Itertools;

use super::Measured;
use crate::diagnostic::{Diagnostic, count, listing};
use crate::measure::is_same_measurement;
use crate::study::{Role, Subject};

const MOST_SHOWN: usize = 8;

pub(super) fn warnings(subject: &Subject, measured: &Measured) -> Vec<Diagnostic> {
    // For a single number, 0 is a fair prediction.
    if subject.object.schema.answers().all(|(_, field)| field.axes.is_empty()) {
        return vec![];
    }
    let samples = subject.samples.positions(Role::Evaluation);
    let mut warnings = vec![];
    for (run, table) in subject.runs.iter().zip(&measured.artifacts) {
        // The error of zeros is the reference itself, so their relative error is 1.
        let is_blank =
            |at: &&usize| table.accuracy(**at).is_some_and(|q| is_same_measurement(q, -1.0, 1e-2));
        let blank = samples.iter().filter(is_blank).collect_vec();
        // A baseline of zeros has one estimate for the calibration samples too.
        let calibration =
            subject.samples.of(Role::Calibration).iter().filter(|own| table.has(own.position));
        let is_baseline = blank.len() == samples.len()
            && calibration.map(|own| table.column(0).get(own.position).ok()).all_equal();
        if blank.is_empty() || is_baseline {
            continue;
        }
        let title = format!(
            "{} looks blank for {}",
            run.path.display(),
            count(blank.len(), "evaluation sample")
        );
        let ids = listing(blank.iter().take(MOST_SHOWN).map(|&&at| &subject.reference.ids[at]));
        warnings.push(
            Diagnostic::warning("blank-samples", title)
                .note(format!(
                    "The relative error is exactly 1, as for a field of zeros, in {ids}."
                ))
                .note("Rows that were never written read as zeros, and are judged as predictions.")
                .help("if the file is unfinished, write it again, with `fillvalue=np.nan`"),
        );
    }
    warnings
}
