//! `seal.json`: all that a verdict needs of the reference, so that it can do without the file.
//!
//! That is the grid's datasets, the samples' ids and labels, and the coordinates of the calibration samples,
//! from which every radius follows exactly. No evaluation value is in it.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use common::Encoding;
use common::diagnostic::Diagnostic;
use engine::{Measured, MeasurementTable, Rows};
use itertools::Itertools;
use lang::check::GridValues;
use libdeflater::{CompressionLvl, Compressor, Decompressor};
use ndarray::ArrayD;
use serde::{Deserialize, Serialize};

use crate::data::SampleList;
use crate::study::{Role, StandIn, StandIns, Study, Subject};

const FORMAT: u32 = 2;

#[derive(Serialize, Deserialize)]
pub(crate) struct Seal {
    format: u32,
    objects: BTreeMap<String, SealedObject>,
}

#[derive(Serialize, Deserialize)]
struct SealedObject {
    samples: SampleList,
    grid: BTreeMap<String, SealedGrid>,
    truths: Columns,
    runs: Vec<SealedRun>,
}

#[derive(Serialize, Deserialize)]
struct SealedGrid {
    #[serde(flatten)]
    values: Packed,
    #[serde(default)]
    encoding: Encoding,
    #[serde(default)]
    is_longitude: bool,
}

#[derive(Serialize, Deserialize)]
struct SealedRun {
    method: String,
    seed: Option<u64>,
    estimates: Columns,
    /// The ends of its ensemble or interval, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    spread: Option<Columns>,
}

/// A value for each calibration sample, or NaN for an invalid one. The columns go by name, since
/// the order of a study's claims is free.
type Columns = BTreeMap<String, Packed>;

impl Seal {
    /// `measured` goes by subject.
    pub fn new(study: &Study, measured: &[Measured]) -> Self {
        let sealed = |(subject, measured): (&Subject, _)| {
            (subject.object.name.clone(), SealedObject::new(study, subject, measured))
        };
        Self { format: FORMAT, objects: study.subjects.iter().zip(measured).map(sealed).collect() }
    }

    pub fn read(path: &Path) -> Result<Self, Diagnostic> {
        let bytes = std::fs::read(path).map_err(|cause| Diagnostic::cannot_read(path, cause))?;
        let seal = serde_json::from_slice::<Self>(&bytes)
            .ok()
            .filter(|seal| (1..=FORMAT).contains(&seal.format));
        seal.ok_or_else(|| unusable(path))
    }

    /// What takes the place of each object's reference. Nothing if the seal is damaged.
    pub fn stand_ins(&self) -> Option<StandIns> {
        let unpack = |(name, sealed): (&String, &SealedGrid)| {
            let SealedGrid { ref values, encoding, is_longitude } = *sealed;
            Some((name.clone(), GridValues { values: values.unpack()?, encoding, is_longitude }))
        };
        let stand_in = |(name, object): (&String, &SealedObject)| {
            let grid = object.grid.iter().map(unpack).collect::<Option<_>>()?;
            Some((name.clone(), StandIn { samples: object.samples.clone(), grid }))
        };
        self.objects.iter().map(stand_in).collect()
    }

    /// Puts the calibration samples into a subject's tables. Nothing if the seal lacks any.
    pub fn restore(&self, study: &Study, subject: &Subject, into: &mut Measured) -> Option<()> {
        let sealed = self.objects.get(&subject.object.name)?;
        into.reference.insert(rows(subject, column_names(subject), &sealed.truths)?);
        for (run, table) in subject.runs.iter().zip(&mut into.artifacts) {
            let key = (&study.methods[run.method].name, run.seed);
            let sealed = sealed.runs.iter().find(|sealed| (&sealed.method, sealed.seed) == key)?;
            table.insert(rows(subject, column_names(subject), &sealed.estimates)?);
            if let Some(spread) = table.spread_mut() {
                spread.insert(rows(subject, spread_names(subject), sealed.spread.as_ref()?)?);
            }
        }
        Some(())
    }
}

pub(crate) fn unusable(path: &Path) -> Diagnostic {
    Diagnostic::cannot_read(path, "It is damaged, or a later version of claimc wrote it.")
}

impl SealedObject {
    fn new(study: &Study, subject: &Subject, measured: &Measured) -> Self {
        let mut runs = vec![];
        for (run, table) in subject.runs.iter().zip(&measured.artifacts) {
            let method = study.methods[run.method].name.clone();
            let estimates = columns(subject, column_names(subject), table);
            let spread = table.spread().map(|ends| columns(subject, spread_names(subject), ends));
            runs.push(SealedRun { method, seed: run.seed, estimates, spread });
        }
        runs.sort_by(|a, b| a.method.cmp(&b.method));
        let grid = subject.grid.iter().map(
            |(name, &GridValues { ref values, encoding, is_longitude })| {
                (name.clone(), SealedGrid { values: Packed::new(values), encoding, is_longitude })
            },
        );
        Self {
            samples: subject.reference.sample_list(),
            grid: grid.collect(),
            truths: columns(subject, column_names(subject), &measured.reference),
            runs,
        }
    }
}

fn column_names(subject: &Subject) -> Vec<String> {
    let claims = subject.object.columns().into_iter().map(|(contract, _)| &contract.claim);
    let mut seen = HashMap::new();
    // A claim's first column is its coordinate, and any others are its scales and weights.
    let name = |claim: &String| match seen.entry(claim.clone()).and_modify(|n| *n += 1).or_insert(0)
    {
        0 => claim.clone(),
        n => format!("{claim}, scale {n}"),
    };
    claims.map(name).collect()
}

fn spread_names(subject: &Subject) -> Vec<String> {
    let criteria = subject.object.native_criteria().into_iter();
    let claims = criteria.map(|criterion| &criterion.contract.claim);
    claims.flat_map(|claim| [format!("{claim}, lower"), format!("{claim}, upper")]).collect()
}

fn columns(subject: &Subject, names: Vec<String>, table: &MeasurementTable) -> Columns {
    let samples = subject.samples.positions(Role::Calibration);
    let column = |index: usize| {
        let values = samples.iter().map(|&at| table.column(index).get(at).unwrap_or(f64::NAN));
        Packed::new(&ndarray::Array::from_iter(values).into_dyn())
    };
    names.into_iter().enumerate().map(|(index, name)| (name, column(index))).collect()
}

fn rows(subject: &Subject, names: Vec<String>, sealed: &Columns) -> Option<Rows> {
    let samples = subject.samples.positions(Role::Calibration);
    let unpack =
        |name| sealed.get(&name)?.unpack().filter(|column| column.shape() == [samples.len()]);
    let columns: Vec<_> = names.into_iter().map(unpack).collect::<Option<_>>()?;
    // A row ends with its accuracy, which calibration does without.
    let row = |at: usize| columns.iter().map(move |column| column[at]).chain([f64::NAN]);
    let values = (0..samples.len()).flat_map(row).collect();
    Some(Rows { samples, values, faults: vec![], were_read: true })
}

/// An array as little-endian float64 in row-major order, then zlib, then base64.
#[derive(Serialize, Deserialize)]
struct Packed {
    shape: Vec<usize>,
    values: String,
}

impl Packed {
    fn new(array: &ArrayD<f64>) -> Self {
        let bytes = array.iter().flat_map(|value| value.to_le_bytes()).collect_vec();
        let mut compressor = Compressor::new(CompressionLvl::fastest());
        let mut packed = vec![0; compressor.zlib_compress_bound(bytes.len())];
        let len = compressor.zlib_compress(&bytes, &mut packed).expect("the bound leaves room");
        Self { shape: array.shape().to_vec(), values: BASE64_STANDARD.encode(&packed[..len]) }
    }

    fn unpack(&self) -> Option<ArrayD<f64>> {
        /// Deflate shrinks nothing further, so a larger shape is refused without allocating it.
        const BEST_RATIO: usize = 1032;
        let packed = BASE64_STANDARD.decode(&self.values).ok()?;
        let len = self.shape.iter().try_fold(8_usize, |len, &side| len.checked_mul(side));
        let mut bytes = vec![0; len.filter(|&len| len <= BEST_RATIO * packed.len())?];
        let len = Decompressor::new().zlib_decompress(&packed, &mut bytes).ok()?;
        let values = bytes[..len].as_chunks().0.iter().map(|&value| f64::from_le_bytes(value));
        ArrayD::from_shape_vec(self.shape.clone(), values.collect()).ok()
    }
}
