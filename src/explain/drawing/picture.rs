//! The values in a slice, thinned to as many as a panel can show.

use std::ops::Range;

use common::ReadError;
use engine::{Source, read_array};
use itertools::{Itertools, iproduct};
use lang::contract::{Axis, Contract, GridTable, Schema, Unit};
use ndarray::{Array2, ArrayD};

use super::slice::Slice;

/// How many cells are drawn along each axis of a map, and along a curve.
const MOST_BLOCKS: usize = 128;
const MOST_POINTS: usize = 1024;

/// What is to be drawn.
pub(crate) struct DrawingRequest<'a> {
    pub title: String,
    /// Paragraphs under the title.
    pub captions: Vec<String>,
    pub schema: &'a Schema,
    pub contract: &'a Contract,
    pub sample: usize,
    pub prediction: &'a dyn Source,
    pub reference: &'a dyn Source,
    pub inputs: &'a dyn Source,
}

pub(super) struct Picture {
    pub name: String,
    pub notes: Vec<String>,
    /// The name and the unit of the axis that runs across, and for a map of the one that runs up.
    pub axes: Vec<(String, Unit)>,
    pub is_to_scale: bool,
    /// Indexed across, then up. A curve has one row.
    pub cells: Array2<Cell>,
    /// For each axis that is shown, the coordinates at which its blocks begin and end.
    pub edges: Vec<Vec<f64>>,
}

#[derive(Clone, Copy)]
pub(super) struct Cell {
    /// Its coordinate on the axis that runs across.
    pub across: f64,
    pub prediction: f64,
    pub reference: f64,
    pub is_masked: bool,
    pub is_read: bool,
    /// It lies beside a mesh, and is left blank.
    pub is_outside: bool,
}

impl Cell {
    pub const OUTSIDE: Self = Self { is_outside: true, ..Self::of_values(f64::NAN, f64::NAN) };

    pub const fn of_values(prediction: f64, reference: f64) -> Self {
        Self {
            across: 0.0,
            prediction,
            reference,
            is_masked: false,
            is_read: false,
            is_outside: false,
        }
    }

    pub fn error(&self) -> f64 {
        self.prediction - self.reference
    }

    /// Thinning keeps the cell for which this is greatest, so that it hides no spike and no NaN.
    pub fn interest(&self) -> f64 {
        match self.error().abs() {
            _ if self.is_masked => -1.0,
            error if error.is_nan() => f64::INFINITY,
            error => error,
        }
    }
}

impl Picture {
    pub fn read(request: &DrawingRequest, slice: Slice) -> Result<Self, ReadError> {
        let whole = cells(request, &slice)?;
        let most = if slice.shown.len() == 1 { MOST_POINTS } else { MOST_BLOCKS };
        let strides = whole.shape().iter().map(|len| len.div_ceil(most)).collect_vec();
        let blocks = |side: usize| blocks(0..whole.shape()[side], strides[side]);
        let (columns, rows) = (blocks(0), blocks(1));
        let cells = Array2::from_shape_fn((columns.len(), rows.len()), |(i, j)| {
            let block = iproduct!(columns[i].clone(), rows[j].clone()).map(|at| whole[at]);
            let kept = block.clone().max_by(|a, b| a.interest().total_cmp(&b.interest()));
            let is_read = block.into_iter().any(|cell| cell.is_read);
            Cell { is_read, ..kept.expect("no block is empty") }
        });
        let edges = slice.shown.iter().zip(&strides).map(|(&axis, &stride)| {
            edges(&request.schema.axes[axis], slice.region[axis].clone(), stride)
        });
        let axes = slice.shown.iter().map(|&axis| &request.schema.axes[axis]).collect_vec();
        let block = strides[..axes.len()].iter().join(" × ");
        let thinning = strides.iter().any(|&stride| stride > 1).then(|| {
            format!("Thinned: each block of {block} points shows the one with the largest error.")
        });
        Ok(Self {
            name: slice.name(),
            notes: slice.notes().into_iter().chain(thinning).collect(),
            axes: axes.iter().map(|axis| (axis.name.clone(), axis.unit.clone())).collect(),
            is_to_scale: matches!(axes[..], [across, up] if !up.is_time && across.unit.is_spelt_like(&up.unit)),
            cells,
            edges: edges.collect(),
        })
    }

    /// The finite values of the cells that are not masked.
    pub fn values(&self, value: fn(&Cell) -> f64) -> impl Iterator<Item = f64> {
        let shown = self.cells.iter().filter(|cell| !cell.is_masked);
        shown.map(value).filter(|value| value.is_finite())
    }
}

fn cells(request: &DrawingRequest, slice: &Slice) -> Result<Array2<Cell>, ReadError> {
    let (schema, Slice { footprint, field, shown, region, .. }) = (request.schema, slice);
    let read = |source: &dyn Source, name: &str| {
        read_array(source, *field, request.sample, region, shown)
            .map_err(|error| error.reworded(|why| format!("the {name} cannot be read: {why}")))
    };
    let prediction = read(request.prediction, "prediction")?;
    let reference = read(request.reference, "reference")?;
    let extent = schema.extent(schema.fields[*field].axes.iter().copied());
    let crop = |mask: GridTable, axis: usize| mask.pick(axis, &region[axis].clone().collect_vec());
    let kept =
        extent.mask.map_or(GridTable::scalar(1.0), |mask| (0..region.len()).fold(mask, crop));
    let (kept, inside) =
        (broadcast(&kept, slice), broadcast(&footprint.over(*field, region), slice));

    let (across, rows) = (shown[0], shown.get(1).map_or(1, |&up| region[up].len()));
    let points = &unwrapped(&schema.axes[across])[region[across].clone()];
    Ok(Array2::from_shape_fn((points.len(), rows), |(i, j)| {
        let at = &[i, j][..shown.len()];
        Cell {
            across: points[i],
            is_masked: kept[at] == 0.0,
            is_read: inside[at] != 0.0,
            ..Cell::of_values(prediction[at], reference[at])
        }
    }))
}

/// A table on the slice's region, with a value for every point and the shown axes in their order.
fn broadcast(table: &GridTable, slice: &Slice) -> ArrayD<f64> {
    let widen = |table: GridTable, &axis: &usize| {
        table.times(&GridTable::along(axis, vec![1.0; slice.region[axis].len()].into()))
    };
    let values = slice.shown.iter().fold(table.clone(), widen).values().collect();
    let shape = slice.shown.iter().sorted().map(|&axis| slice.region[axis].len()).collect_vec();
    let array = ArrayD::from_shape_vec(shape, values).expect("only the shown axes vary");
    if slice.shown.is_sorted() { array } else { array.reversed_axes() }
}

fn blocks(points: Range<usize>, stride: usize) -> Vec<Range<usize>> {
    points.clone().step_by(stride).map(|start| start..points.end.min(start + stride)).collect()
}

/// A point stands for the axis as far as halfway to its neighbours.
fn edges(axis: &Axis, points: Range<usize>, stride: usize) -> Vec<f64> {
    let (last, at) = (points.end - 1, unwrapped(axis));
    let starts = points.step_by(stride).map(|i| at[i] - axis.step(i.saturating_sub(1)) / 2.0);
    starts.chain([at[last] + axis.step(last) / 2.0]).collect()
}

/// The points in one direction, so that a longitude has -10 for a 350 that comes before its 0.
fn unwrapped(axis: &Axis) -> Vec<f64> {
    let mut points = axis.points.to_vec();
    for i in (1..points.len()).rev().filter(|_| axis.is_longitude) {
        points[i - 1] = points[i] - axis.distance(axis.points[i - 1], axis.points[i]);
    }
    points
}
