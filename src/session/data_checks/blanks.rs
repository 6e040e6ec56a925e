//! Warns of predictions that are zero throughout, among others that are not. That is how the rows
//! of a dataset read if the script that fills it stops early.

use common::ReadError;
use common::diagnostic::{Diagnostic, count, listing};
use engine::{Measured, MeasurementTable, is_same_measurement};
use itertools::Itertools;
use lang::contract::{Metric, Schema};
use rayon::prelude::*;

use super::pieces::{FieldPieces, Piece};
use crate::data::Files;
use crate::session::files::SubjectFiles;
use crate::session::state::Session;
use crate::study::{Role, Run, Subject};

const MOST_SHOWN: usize = 8;

/// Zeros have a VRMSE of about 1 or more. A field whose reference is 0 too pulls the mean down.
const LEAST_VRMSE: f64 = 0.5;

pub(super) fn warnings(
    session: &Session,
    files: &SubjectFiles,
    measured: &Measured,
) -> Vec<Diagnostic> {
    let subject = files.subject;
    let (schema, metric) = (&subject.object.schema, subject.object.accuracy.metric);
    // For a single number, 0 is a fair prediction.
    if schema.answers().all(|(_, field)| field.axes.is_empty()) {
        return vec![];
    }
    let samples = subject.samples.positions(Role::Evaluation);
    let mut warnings = vec![];
    for (run, artifact, table) in
        itertools::izip!(&files.runs, &files.artifacts, &measured.artifacts)
    {
        let Ok(artifact) = artifact else { continue };
        let is_suspect = |at: &usize| table.accuracy(*at).is_some_and(|q| fits_zeros(metric, q));
        let suspects = samples.iter().copied().filter(is_suspect).collect_vec();
        let is_baseline = suspects.len() == samples.len() && calibrates_alike(subject, table);
        if suspects.is_empty() || is_baseline {
            continue;
        }
        let key = ["blank samples", &artifact.fingerprint(), &format!("{suspects:?}")];
        let blank = session.remember(&key, || confirm(schema, artifact, &suspects));
        if !blank.is_empty() {
            warnings.push(explain(subject, run, &blank));
        }
    }
    warnings
}

/// Whether a prediction of zeros could have this accuracy. The other samples need not be read again.
fn fits_zeros(metric: Metric, q: f64) -> bool {
    match metric {
        // The error of zeros is the reference itself.
        Metric::Nrmse | Metric::RelativeL2 => is_same_measurement(q, -1.0, 1e-2),
        Metric::Vrmse => -q >= LEAST_VRMSE,
    }
}

/// A baseline of zeros has one estimate for all the calibration samples.
fn calibrates_alike(subject: &Subject, table: &MeasurementTable) -> bool {
    let samples = subject.samples.of(Role::Calibration).iter().map(|sample| sample.position);
    samples.filter(|&at| table.has(at)).map(|at| table.column(0).get(at).ok()).all_equal()
}

/// Those of the suspects that hold nothing but zeros, and whether that finding may be kept. A probe
/// clears most of the others.
fn confirm(schema: &Schema, files: &Files, suspects: &[usize]) -> (Vec<usize>, bool) {
    let cut = |(field, _)| FieldPieces::new(schema, field, files).predicted(schema);
    let fields = schema.answers().map(cut).collect_vec();
    let probes = fields.iter().map(|pieces| pieces.probe(0.5));
    let pieces = probes.chain(fields.iter().flat_map(FieldPieces::blocks)).collect_vec();
    let found: Vec<_> = suspects.par_iter().map(|&at| is_blank(files, &pieces, at)).collect();
    let blank = found.iter().positions(|is_blank| matches!(is_blank, Ok(true)));
    (
        blank.map(|at| suspects[at]).collect(),
        found.iter().all(Result::is_ok) && !files.reads_other_files(),
    )
}

fn is_blank(files: &Files, pieces: &[Piece], sample: usize) -> Result<bool, ReadError> {
    for piece in pieces {
        // The sample has an accuracy, so any NaN is in a masked cell.
        if piece.read(files, &[sample])?.iter().any(|&value| value != 0.0 && !value.is_nan()) {
            return Ok(false);
        }
    }
    Ok(true)
}

fn explain(subject: &Subject, run: &Run, blank: &[usize]) -> Diagnostic {
    let how_many = count(blank.len(), "evaluation sample");
    let ids = listing(blank.iter().take(MOST_SHOWN).map(|&at| &subject.reference.ids[at]));
    let title = format!("{} looks blank for {how_many}", run.path.display());
    Diagnostic::warning("blank-samples", title)
        .note(format!("Every predicted value is 0 in {ids}."))
        .note("Rows that were never written read as zeros, and are judged as predictions.")
        .help("if the file is unfinished, write it again, with `fillvalue=np.nan`")
}
