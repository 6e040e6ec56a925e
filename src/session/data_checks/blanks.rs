//! Warns of predictions that are zero throughout, among others that are not. That is how the rows
//! of a dataset read if the script that fills it stops early.

use common::ReadError;
use common::diagnostic::{Diagnostic, count, listing};
use engine::{FloatView, Measured, MeasurementTable, Memory, Shared, is_same_measurement};
use itertools::Itertools;
use lang::contract::{Field, Metric, Schema};
use lang::plan::Plan;
use rayon::prelude::*;

use super::pieces::{FieldPieces, Piece};
use crate::data::Files;
use crate::session::files::SubjectFiles;
use crate::session::state::Session;
use crate::study::{Role, Run, Subject};

const MOST_SHOWN: usize = 8;

/// Zeros have a VRMSE of about 1 or more. A field whose reference is 0 too pulls the mean down.
const LEAST_VRMSE: f64 = 0.5;

/// In a field with more zeros than this share, such as rain, a blank sample may be a fair prediction.
const USUAL_ZEROS: f64 = 0.25;

pub(super) fn warnings(
    session: &Session,
    files: &SubjectFiles,
    measured: &Measured,
    roles: &[Role],
) -> Vec<Diagnostic> {
    let subject = files.subject;
    let (schema, metric) = (&subject.object.schema, subject.object.accuracy.metric);
    // For a single number, 0 is a fair prediction.
    if schema.answers().all(|(_, field)| field.axes.is_empty()) {
        return vec![];
    }
    let samples = roles.iter().flat_map(|&role| subject.samples.positions(role)).collect_vec();
    let (of_zeros, mut warnings) = (coordinates_of_zeros(subject), vec![]);
    for (run, artifact, table) in
        itertools::izip!(&files.runs, &files.artifacts, &measured.artifacts)
    {
        let Ok(artifact) = artifact else { continue };
        let is_suspect = |&at: &usize| match (table.accuracy(at), &of_zeros) {
            (Some(q), _) => {
                fits_zeros(metric, q / measured.reference.accuracy(at).map_or(1.0, f64::abs))
            }
            (None, Some(zeros)) => (0..table.columns())
                .all(|column| is_same(table.column(column).get(at), zeros.column(column).get(0))),
            (None, None) => true,
        };
        let valid = samples.iter().copied().filter(|&at| table.fault(at).is_none()).collect_vec();
        let suspects = valid.iter().copied().filter(is_suspect).collect_vec();
        if suspects.is_empty() {
            continue;
        }
        let key = [
            "blank samples",
            &artifact.fingerprint(),
            &files.reference().fingerprint(),
            &format!("{suspects:?} {}", valid.len()),
        ];
        let (blank, are_zeros_usual) = session.remember(&key, || {
            let found = confirm(files, artifact, &suspects, suspects.len() == valid.len());
            let can_keep = found.is_ok()
                && !artifact.reads_other_files()
                && !files.reference().reads_other_files();
            (found.unwrap_or_default(), can_keep)
        });
        warnings.extend(
            (!blank.is_empty()).then(|| explain(subject, run, &blank).spoiling(!are_zeros_usual)),
        );
    }
    warnings
}

/// The row that a prediction of zeros gets, unless that depends on the sample's inputs.
fn coordinates_of_zeros(subject: &Subject) -> Option<MeasurementTable> {
    let (object, zero) = (&subject.object, ndarray::arr0(0.0_f64));
    let schema = (!object.reads_input() && object.has_fixed_cells()).then_some(&object.schema)?;
    let view = |field: &Field| {
        let shape = [1].into_iter().chain(field.axes.iter().map(|&axis| schema.axes[axis].len()));
        zero.broadcast(shape.collect_vec()).map(FloatView::Double)
    };
    let zeros = Memory::new(schema, schema.fields.iter().map(view));
    let shared = Shared { reference: None, inputs: None };
    engine::evaluate(&Plan::of_object(object), shared, vec![Ok(&zeros)], &[0]).ok()?.artifacts.pop()
}

fn is_same(found: Result<f64, &str>, expected: Result<f64, &str>) -> bool {
    match (found, expected) {
        (Ok(found), Ok(expected)) => is_same_measurement(found, expected, expected.abs()),
        _ => found.is_ok() == expected.is_ok(),
    }
}

/// Whether a prediction of zeros could have this relative accuracy. The other samples need not be read again.
fn fits_zeros(metric: Metric, q: f64) -> bool {
    match metric {
        // The error of zeros is the reference itself.
        Metric::Nrmse | Metric::RelativeL2 | Metric::Rmse => is_same_measurement(q, -1.0, 1e-2),
        Metric::Vrmse => -q >= LEAST_VRMSE,
    }
}

/// The suspects that hold nothing but zeros where their references do not, and whether zeros are usual
/// in those references. With `are_all`, every valid sample is a suspect.
fn confirm(
    files: &SubjectFiles,
    artifact: &Files,
    suspects: &[usize],
    are_all: bool,
) -> Result<(Vec<usize>, bool), ReadError> {
    let (schema, reference) = (&files.subject.object.schema, files.reference());
    let ((probes, blocks), (_, of_reference)) =
        (pieces(schema, artifact), pieces(schema, reference));
    // A probe clears most samples.
    let is_blank_prediction = |at| {
        Ok::<_, ReadError>(is_blank(artifact, &probes, at)? && is_blank(artifact, &blocks, at)?)
    };
    let calibration =
        files.subject.samples.of(Role::Calibration).iter().map(|sample| sample.position);
    let first = calibration.chain([suspects[0]]).find(|&at| artifact.lacks(at).is_none());
    let is_baseline = are_all && is_blank_prediction(first.unwrap_or(suspects[0]))?;
    if is_baseline {
        return Ok((vec![], false));
    }
    let check = |&at: &usize| {
        Ok((is_blank_prediction(at)? && !is_blank(reference, &of_reference, at)?).then_some(at))
    };
    let blank = suspects
        .par_iter()
        .map(check)
        .collect::<Result<Vec<_>, ReadError>>()?
        .into_iter()
        .flatten()
        .collect_vec();
    let (mut zeros, mut all) = (0, 0);
    for (&sample, piece) in blank.iter().take(MOST_SHOWN).cartesian_product(&of_reference) {
        let values = piece.read(reference, &[sample])?;
        zeros += values.iter().filter(|&&value| value == 0.0).count();
        all += values.iter().filter(|value| !value.is_nan()).count();
    }
    Ok((blank, zeros as f64 > USUAL_ZEROS * all as f64))
}

/// A probe of each predicted field, and blocks that cover them all.
fn pieces(schema: &Schema, files: &Files) -> (Vec<Piece>, Vec<Piece>) {
    let fields = schema
        .answers()
        .map(|(field, _)| FieldPieces::new(schema, field, files).predicted(schema))
        .collect_vec();
    (
        fields.iter().map(|field| field.probe(0.5)).collect(),
        fields.iter().flat_map(FieldPieces::blocks).collect(),
    )
}

fn is_blank(files: &Files, pieces: &[Piece], sample: usize) -> Result<bool, ReadError> {
    for piece in pieces {
        // The sample is valid, so any NaN is in a masked cell.
        if piece.read(files, &[sample])?.iter().any(|&value| value != 0.0 && !value.is_nan()) {
            return Ok(false);
        }
    }
    Ok(true)
}

fn explain(subject: &Subject, run: &Run, blank: &[usize]) -> Diagnostic {
    let how_many = count(blank.len(), "sample");
    let ids = listing(blank.iter().take(MOST_SHOWN).map(|&at| &subject.reference.ids[at]));
    let title = format!("{} looks blank for {how_many}", run.path.display());
    Diagnostic::warning("blank-samples", title)
        .note(format!("Every predicted value is 0 in {ids}."))
        .note("Rows that were never written read as zeros, and are judged as predictions.")
        .help("if the file is unfinished, write it again, with `fillvalue=np.nan`")
}
