//! Warns of predictions that look normalised or in another unit, from probes of a few calibration
//! samples.

use std::sync::OnceLock;

use common::ReadError;
use common::diagnostic::{Diagnostic, count, decimal, listing};
use itertools::Itertools;
use lang::contract::{Field, FieldId, GridTable, Schema};
use rayon::prelude::*;

use super::pieces::{FieldPieces, Piece};
use super::relation::Relation;
use crate::data::Files;
use crate::digest;
use crate::session::files::SubjectFiles;
use crate::session::state::Session;
use crate::study::{Role, Run};

/// How many samples are probed. Lone numbers take more, to show a relation at all.
const ARRAYS: usize = 8;
const NUMBERS: usize = 32;

const ZERO_CELSIUS: f64 = 273.15;

/// What the reference has at one place of one sample.
struct ReferenceProbe {
    sample: usize,
    piece: Piece,
    /// NaN in masked cells.
    truths: Vec<f64>,
}

/// For each predicted field, the other scale that a run seems to have it on.
type Relations = Vec<Option<Relation>>;

pub(super) fn warnings(session: &Session, files: &SubjectFiles) -> Vec<Diagnostic> {
    let (study, subject, schema) = (&session.study, files.subject, &files.subject.object.schema);
    let samples = chosen_samples(schema, &subject.samples.positions(Role::Calibration));
    let findings = examine_all(session, files, &samples);
    let mut warnings = vec![];
    for (index, method) in study.methods.iter().enumerate() {
        for (place, (_, field)) in schema.answers().enumerate() {
            let of_method =
                subject.runs.iter().zip(&findings).filter(|(run, _)| run.method == index);
            let (runs, relations): (Vec<&Run>, Vec<Relation>) =
                of_method.filter_map(|(run, found)| Some((run, found.as_ref()?[place]?))).unzip();
            let Some(relation) = relations.first() else { continue };
            let cause = Cause::of(relation);
            let title = format!(
                "`{}`'s values of `{}` on `{}` look {}",
                method.name,
                field.name,
                subject.object.name,
                cause.look()
            );
            let warning = Diagnostic::warning("other-scale", title)
                .at(&method.span, "named here")
                .note(format!("In {}:", listing(runs.iter().map(|run| run.path.display()))))
                .note(format!(
                    "On {}, they are about {}.",
                    count(samples.len(), "calibration sample"),
                    formula(relation)
                ));
            warnings.push(warning.help(cause.help(field)).spoiling(true));
        }
    }
    warnings
}

/// Spread evenly, since neighbours are often windows of one trajectory.
fn chosen_samples(schema: &Schema, calibration: &[usize]) -> Vec<usize> {
    let has_arrays = schema.answers().any(|(_, field)| !field.axes.is_empty());
    let wanted = calibration.len().min(if has_arrays { ARRAYS } else { NUMBERS });
    (0..wanted).map(|index| calibration[index * calibration.len() / wanted]).collect()
}

/// By run, with nothing for those that cannot be read.
fn examine_all(
    session: &Session,
    files: &SubjectFiles,
    samples: &[usize],
) -> Vec<Option<Relations>> {
    let mask = files.subject.object.schema.mask.iter().flat_map(GridTable::values);
    let mask = digest::of_bytes(mask.map(|kept| kept as u8).collect_vec());
    let shared_key = format!("{} {samples:?} {mask}", files.reference().fingerprint());
    let probes = OnceLock::new();
    let examine = |artifact: &Result<Files, ReadError>| {
        let artifact = artifact.as_ref().ok()?;
        session.remember(&["other scale", &shared_key, &artifact.fingerprint()], || {
            let Ok(probes) = probes.get_or_init(|| probe_reference(files, samples)) else {
                return (None, false);
            };
            let (relations, read_all) = relate(probes, artifact);
            (
                Some(relations),
                read_all && !artifact.reads_other_files() && !files.reference().reads_other_files(),
            )
        })
    };
    files.artifacts.par_iter().map(examine).collect()
}

/// By predicted field. Each sample is probed at another place, so that together they see the range.
fn probe_reference(
    files: &SubjectFiles,
    samples: &[usize],
) -> Result<Vec<Vec<ReferenceProbe>>, ReadError> {
    let schema = &files.subject.object.schema;
    let probe_field = |field: FieldId| {
        let pieces = FieldPieces::new(schema, field, files.reference()).predicted(schema);
        let probe = |(index, &sample): (usize, &usize)| {
            let mut piece = pieces.probe((index + 1) as f64 / (samples.len() + 1) as f64);
            // As the mask lists its cells.
            piece.axes.sort();
            let mut truths = piece.read(files.reference(), &[sample])?;
            blank_masked(schema, &piece, &mut truths);
            Ok(ReferenceProbe { sample, piece, truths })
        };
        samples.iter().enumerate().map(probe).collect()
    };
    schema.answers().map(|(field, _)| probe_field(field)).collect()
}

fn blank_masked(schema: &Schema, piece: &Piece, values: &mut [f64]) {
    let mask = schema.mask_on(&schema.extent(piece.axes.iter().copied()));
    let Some(mask) = mask.filter(|_| piece.items.0.is_empty()) else { return };
    let mut mask = mask.clone();
    for &axis in &piece.axes {
        mask = mask.pick(axis, &piece.region[axis].clone().collect_vec());
    }
    for &axis in &piece.axes {
        mask = mask.times(&GridTable::along(axis, vec![1.0; piece.region[axis].len()].into()));
    }
    for (value, _) in values.iter_mut().zip(mask.values()).filter(|(_, kept)| *kept == 0.0) {
        *value = f64::NAN;
    }
}

/// Also tells whether every probe could be read.
fn relate(probes: &[Vec<ReferenceProbe>], artifact: &Files) -> (Relations, bool) {
    let (mut findings, mut read_all) = (vec![], true);
    for of_field in probes {
        let mut pairs = vec![];
        for probe in of_field.iter().filter(|probe| artifact.lacks(probe.sample).is_none()) {
            match probe.piece.read(artifact, &[probe.sample]) {
                Ok(predicted) => pairs.extend(probe.truths.iter().copied().zip(predicted)),
                Err(_) => read_all = false,
            }
        }
        pairs.retain(|(truth, predicted)| truth.is_finite() && predicted.is_finite());
        findings.push(Relation::between(&pairs));
    }
    (findings, read_all)
}

/// As in "0.25 × the reference - 3".
fn formula(&Relation { factor, offset, reference, predicted }: &Relation) -> String {
    let rounded = |value: f64| decimal(format!("{value:.2e}").parse().unwrap_or(value));
    let (scaled, offset) = match is_near(factor, 1.0) {
        true => ("the reference".to_owned(), predicted.mean - reference.mean),
        false => (format!("{} × the reference", rounded(factor)), offset),
    };
    match offset {
        0.0 => scaled,
        ..0.0 => format!("{scaled} - {}", rounded(-offset)),
        _ => format!("{scaled} + {}", rounded(offset)),
    }
}

fn is_near(value: f64, target: f64) -> bool {
    (value / target - 1.0).abs() < 0.1
}

#[derive(Clone, Copy)]
enum Cause {
    Celsius,
    Normalised,
    Centred,
    Unit,
}

impl Cause {
    fn of(&Relation { factor, offset, reference, predicted }: &Relation) -> Self {
        let is_prefix = offset == 0.0 && is_near(factor, 10_f64.powf(factor.log10().round()));
        let shift = (predicted.mean - reference.mean).abs();
        match is_near(factor, 1.0) {
            true if (shift - ZERO_CELSIUS).abs() < 2.0 => Self::Celsius,
            true if predicted.mean.abs() < 2.0 * predicted.sd => Self::Centred,
            false if !is_prefix && (0.1..3.0).contains(&predicted.rms()) => Self::Normalised,
            _ => Self::Unit,
        }
    }

    fn look(self) -> &'static str {
        match self {
            Self::Normalised | Self::Centred => "normalised",
            Self::Celsius | Self::Unit => "as if in another unit",
        }
    }

    fn help(self, field: &Field) -> String {
        let unit = match field.unit.is_plain() {
            true => "the reference's unit".to_owned(),
            false => format!("the field's unit, {}", field.unit),
        };
        match self {
            Self::Celsius => format!("that is the step between °C and K; save them in {unit}"),
            Self::Centred => "a mean seems to be subtracted; add it back before saving".to_owned(),
            Self::Normalised => "undo the training's normalisation before saving".to_owned(),
            Self::Unit => format!("save them in {unit}, with any normalisation undone once"),
        }
    }
}
