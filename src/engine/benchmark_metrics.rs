//! PDEBench's benchmark metrics, with the evaluation samples as one batch.
//!
//! Each is worked out for every field and frame, and then averaged over those. The domain has
//! length 1 along each axis, as in PDEBench's training scripts.

use std::ops::Range;
use std::sync::Arc;

use common::ReadError;
use itertools::{Itertools, izip};
use lang::contract::{AxisId, FieldId, GridRegion, Schema};
use ndarray::{Array2, ArrayD, ArrayViewD, Axis, Dimension, aview1, s};
use rayon::prelude::*;
use rustfft::num_complex::Complex64;
use rustfft::{Fft, FftPlannerScalar};

use crate::{Source, read_array};

pub const BENCHMARK_METRICS: [&str; 8] = [
    "rmse",
    "nrmse",
    "conserved",
    "max_error",
    "boundary",
    "fourier_low",
    "fourier_mid",
    "fourier_high",
];

/// Values in the order of [`BENCHMARK_METRICS`], with NaN where one is undefined.
pub type BenchmarkMetrics = [f64; 8];

const UNDEFINED: BenchmarkMetrics = [f64::NAN; 8];

/// The wave numbers at which the middle and the high band start.
const BANDS: [usize; 2] = [4, 12];
/// How many values of a sample are read at once.
const MOST_VALUES: usize = 1 << 22;

// The columns of a frame's sums. The spectrum's shells follow them.
const RMSE: usize = 0;
const NRMSE: usize = 1;
const SQUARED_MEAN: usize = 2;
const LARGEST: usize = 3;
const BOUNDARY: usize = 4;
const SPECTRUM: usize = 5;

/// For each field, a row per frame.
type FrameSums = Vec<Array2<f64>>;

/// An artifact is absent if any of its samples is invalid.
pub fn benchmark_metrics(
    schema: &Schema,
    reference: &dyn Source,
    artifacts: &[Option<&dyn Source>],
    samples: &[usize],
) -> Result<Vec<BenchmarkMetrics>, ReadError> {
    let Some(grid) = MetricGrid::of(schema) else { return Ok(vec![UNDEFINED; artifacts.len()]) };
    let valid = artifacts.iter().flatten().copied().collect_vec();
    let mut totals = vec![grid.zeros(); valid.len()];
    // Samples are added in order, so that the threads do not change the last digits.
    for samples in samples.chunks(2 * rayon::current_num_threads()) {
        let parts: Vec<_> =
            samples.par_iter().map(|&sample| grid.sample(reference, &valid, sample)).collect();
        for part in parts {
            for (total, part) in totals.iter_mut().zip(part?) {
                accumulate(total, part);
            }
        }
    }
    let mut metrics = vec![UNDEFINED; artifacts.len()];
    for (index, sums) in artifacts.iter().positions(Option::is_some).zip(&totals) {
        metrics[index] = grid.metrics(sums, samples.len() as f64);
    }
    Ok(metrics)
}

/// Adds a sample's sums to the totals, except that the largest error is a maximum.
fn accumulate(totals: &mut FrameSums, sample: FrameSums) {
    for (total, mut part) in totals.iter_mut().zip(sample) {
        for (total, part) in total.column_mut(LARGEST).iter_mut().zip(part.column(LARGEST)) {
            *total = total.max(*part);
        }
        part.column_mut(LARGEST).fill(0.0);
        *total += &part;
    }
}

struct MetricGrid<'a> {
    schema: &'a Schema,
    time: Option<AxisId>,
    space: Vec<AxisId>,
    transforms: Vec<Arc<dyn Fft<f64>>>,
    shells: usize,
}

impl<'a> MetricGrid<'a> {
    /// The metrics are defined for fields on one whole grid of up to three dimensions.
    fn of(schema: &'a Schema) -> Option<Self> {
        let mut all =
            schema.answers().map(|(_, field)| field.axes.iter().copied().sorted().collect_vec());
        let axes = all.all_equal_value().ok()?;
        let time = schema.time().filter(|time| axes.contains(time));
        let space = axes.into_iter().filter(|&axis| Some(axis) != time).collect_vec();
        if schema.has_mask() || schema.has_items() || space.len() > 3 {
            return None;
        }
        let lens = space.iter().map(|&axis| schema.axes[axis].len()).collect_vec();
        let shells = lens.iter().min().map_or(0, |len| len / 2 + usize::from(lens.len() == 1));
        // The scalar planner gives the same bits on every processor.
        let transforms =
            lens.iter().map(|&len| FftPlannerScalar::new().plan_fft_forward(len)).collect();
        Some(Self { schema, time, space, transforms, shells })
    }

    fn frames(&self) -> Range<usize> {
        self.time.map_or(0..1, |time| self.schema.axes[time].predicted())
    }

    fn points(&self) -> usize {
        self.space.iter().map(|&axis| self.schema.axes[axis].len()).product()
    }

    fn zeros(&self) -> FrameSums {
        let frames = Array2::zeros((self.frames().len(), SPECTRUM + self.shells));
        vec![frames; self.schema.answers().count()]
    }

    fn sample(
        &self,
        reference: &dyn Source,
        artifacts: &[&dyn Source],
        sample: usize,
    ) -> Result<Vec<FrameSums>, ReadError> {
        let mut sums = vec![self.zeros(); artifacts.len()];
        let frames = self.frames();
        let at_once = (MOST_VALUES / self.points()).max(1);
        for (index, (field, _)) in self.schema.answers().enumerate() {
            for start in frames.clone().step_by(at_once) {
                let part = start..frames.end.min(start + at_once);
                let truths = self.read(reference, field, sample, &part)?;
                for (&artifact, sums) in artifacts.iter().zip(&mut sums) {
                    let errors = self.read(artifact, field, sample, &part)? - &truths;
                    for (frame, error, truth) in
                        izip!(part.clone(), errors.outer_iter(), truths.outer_iter())
                    {
                        let row = self.frame(&error, &truth);
                        sums[index].row_mut(frame - frames.start).assign(&aview1(&row));
                    }
                }
            }
        }
        for sums in &mut sums {
            self.root_boundaries(sums);
        }
        Ok(sums)
    }

    /// Some frames of one field, with the frames first even where there is no time axis.
    fn read(
        &self,
        source: &dyn Source,
        field: FieldId,
        sample: usize,
        frames: &Range<usize>,
    ) -> Result<ArrayD<f64>, ReadError> {
        let region: GridRegion = std::array::from_fn(|id| match self.schema.axes.get(id) {
            Some(_) if Some(id) == self.time => frames.clone(),
            Some(axis) => 0..axis.len(),
            None => 0..1,
        });
        let axes = self.time.iter().chain(&self.space).copied().collect_vec();
        let array = read_array(source, field, sample, &region, &axes)?;
        Ok(if self.time.is_some() { array } else { array.insert_axis(Axis(0)) })
    }

    fn frame(&self, error: &ArrayViewD<f64>, truth: &ArrayViewD<f64>) -> Vec<f64> {
        let squares =
            |values: &ArrayViewD<f64>| values.iter().map(|value| value * value).sum::<f64>();
        let rms = |values| (squares(values) / self.points() as f64).sqrt();
        let (mut on_faces, mut face_points) = (0.0, 0);
        for axis in (0..error.ndim()).map(Axis) {
            for end in [0, error.len_of(axis) - 1] {
                let face = error.index_axis(axis, end);
                on_faces += squares(&face);
                face_points += face.len();
            }
        }
        let mut row = vec![0.0; SPECTRUM + self.shells];
        row[RMSE] = rms(error);
        row[NRMSE] = rms(error) / rms(truth);
        row[SQUARED_MEAN] = (error.iter().sum::<f64>() / self.points() as f64).powi(2);
        row[LARGEST] = error.iter().fold(0.0, |largest, value| value.abs().max(largest));
        row[BOUNDARY] = on_faces / face_points as f64;
        self.add_spectrum(error, &mut row[SPECTRUM..]);
        row
    }

    /// In three dimensions PDEBench adds up the fields before it takes the root.
    fn root_boundaries(&self, sums: &mut FrameSums) {
        let fields = sums.iter().filter(|_| self.space.len() == 3);
        let together = fields.map(|field| field.column(BOUNDARY).to_owned()).reduce(|a, b| a + b);
        for field in sums {
            if let Some(together) = &together {
                field.column_mut(BOUNDARY).assign(together);
            }
            field.column_mut(BOUNDARY).mapv_inplace(f64::sqrt);
        }
    }

    /// The power in each shell of wave numbers. Only those with no negative index count.
    fn add_spectrum(&self, error: &ArrayViewD<f64>, shells: &mut [f64]) {
        let mut waves: ArrayD<Complex64> = error.mapv(Complex64::from);
        for (axis, transform) in self.transforms.iter().enumerate().rev() {
            let mut lane = Vec::with_capacity(transform.len());
            for mut values in waves.lanes_mut(Axis(axis)) {
                lane.clear();
                lane.extend(values.iter());
                transform.process(&mut lane);
                values.assign(&aview1(&lane));
            }
            waves.slice_axis_inplace(Axis(axis), (..shells.len()).into());
        }
        for (index, wave) in waves.indexed_iter() {
            let shell = index.slice().iter().map(|i| i * i).sum::<usize>().isqrt();
            if let Some(power) = shells.get_mut(shell) {
                *power += wave.norm_sqr();
            }
        }
    }

    fn metrics(&self, sums: &FrameSums, samples: f64) -> BenchmarkMetrics {
        let mean = |columns: Range<usize>, finish: &dyn Fn(f64) -> f64| {
            let sums = sums.iter().flat_map(|field| field.slice(s![.., columns.clone()]));
            let values = sums.map(|&sum| finish(sum)).collect_vec();
            values.iter().sum::<f64>() / values.len() as f64
        };
        let of = |column: usize, finish: &dyn Fn(f64) -> f64| mean(column..column + 1, finish);
        let band = |from: usize, to: usize| {
            let columns = SPECTRUM + from.min(self.shells)..SPECTRUM + to.min(self.shells);
            mean(columns, &|power| (power / samples).sqrt() / self.points() as f64)
        };
        [
            of(RMSE, &|sum| sum / samples),
            of(NRMSE, &|sum| sum / samples),
            of(SQUARED_MEAN, &|sum| (sum / samples).sqrt()),
            of(LARGEST, &|largest| largest),
            of(BOUNDARY, &|sum| sum / samples),
            band(0, BANDS[0]),
            band(BANDS[0], BANDS[1]),
            band(BANDS[1], usize::MAX),
        ]
    }
}
