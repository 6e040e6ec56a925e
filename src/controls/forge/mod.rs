//! Artifacts and references that are made as they are read, so that none is ever held whole.

mod moments;
mod shelf;
#[cfg(test)]
mod tests;
mod transplant;
mod warp;

use common::ReadError;
use common::random::scramble;
use engine::{ChunkLayout, Placement, Source, Values};
use lang::contract::{AxisId, FieldId, GridRegion, MOST_AXES, Schema};
pub(super) use moments::{Moments, Survey};
pub(super) use shelf::Shelf;
pub(super) use transplant::Transplant;
pub(super) use warp::Warp;

/// An index along each axis.
type Point = [usize; MOST_AXES];

/// How to make one sample.
#[derive(Clone, Default)]
pub(super) struct Recipe {
    /// The stored sample to start from. Without one, each field starts flat at its mean.
    pub sample: Option<usize>,
    pub warp: Warp,
    pub noise: Noise,
}

/// Each kind holds its seed.
#[derive(Clone, Copy, Default)]
pub(super) enum Noise {
    #[default]
    None,
    /// Leaves a sample all but exact.
    Faint(u64),
    /// Varies as much as the field does, and afresh in every cell.
    Loud(u64),
}

impl Recipe {
    pub fn copy_of(sample: usize) -> Self {
        Self { sample: Some(sample), ..Self::default() }
    }
}

impl Noise {
    /// The most that faint noise adds, as a part of the field's spread.
    const FAINT: f64 = 1e-4;

    /// Adds itself to a line of cells, the first of which has the index `first` along the line.
    /// A cell's noise depends on where it lies, and not on how the field is cut into reads.
    fn add(self, field: FieldId, line: &Point, first: usize, spread: f64, values: &mut [f64]) {
        let (Noise::Faint(seed) | Noise::Loud(seed)) = self else { return };
        let of_field = scramble(scramble(seed) ^ field as u64);
        let of_line = line.iter().fold(of_field, |key, &index| scramble(key ^ index as u64));
        let signed = |word: u64| word as i64 as f64 / i64::MAX as f64;
        for (index, value) in (first..).zip(values) {
            let own = signed(scramble(of_line ^ index as u64));
            *value += match self {
                // Half is common to all cells, so that a mean does not average it away. It keeps
                // zeros and signs, which a root or a logarithm may rely on.
                Noise::Faint(_) => {
                    Self::FAINT * spread.min(value.abs()) * (signed(of_field) + own) / 2.0
                }
                _ => 3f64.sqrt() * spread * own,
            };
        }
    }
}

/// A source whose samples follow recipes.
pub(super) struct Forgery<'a, R> {
    pub shelf: &'a Shelf<'a>,
    /// By field.
    pub moments: &'a [Moments],
    pub recipe_of: R,
}

impl<R: Fn(usize) -> Recipe + Sync> Source for Forgery<'_, R> {
    fn chunk_layout(&self) -> ChunkLayout {
        self.shelf.chunk_layout()
    }

    fn read(
        &self,
        field: FieldId,
        samples: &[usize],
        region: &GridRegion,
        into: &mut Values,
    ) -> Result<Vec<Placement>, ReadError> {
        let (schema, moments) = (self.shelf.schema, self.moments[field]);
        // The work goes line by line, along the field's last axis.
        let (along, across) = match schema.fields[field].axes.split_last() {
            Some((&last, others)) => (region[last].clone(), others),
            None => (0..1, &[][..]),
        };
        fill(schema, field, samples, region, into, |sample, values| {
            let Recipe { sample, warp, noise } = (self.recipe_of)(sample);
            match sample {
                Some(sample) => values.copy_from_slice(&self.shelf.take(field, sample, region)?),
                None => values.fill(moments.mean),
            }
            let change = warp.of_field(field, schema, moments);
            for (values, line) in values.chunks_mut(along.len()).zip(points(across, region)) {
                change.apply(&line, along.start, values);
                noise.add(field, &line, along.start, moments.spread, values);
            }
            Ok(())
        })
    }
}

/// Answers a read by having `make` write each sample's values, in the order of [`points`].
fn fill(
    schema: &Schema,
    field: FieldId,
    samples: &[usize],
    region: &GridRegion,
    into: &mut Values,
    make: impl Fn(usize, &mut [f64]) -> Result<(), ReadError>,
) -> Result<Vec<Placement>, ReadError> {
    let mut placement = Placement { field, offset: 0, strides: Default::default() };
    let mut size = 1;
    for &axis in schema.fields[field].axes.iter().rev() {
        placement.strides[1 + axis] = size;
        size *= region[axis].len();
    }
    placement.strides[0] = size;
    for (&sample, values) in samples.iter().zip(into.room(samples.len() * size).chunks_mut(size)) {
        make(sample, values)?;
    }
    Ok(vec![placement])
}

/// A region's points, with the last of `axes` changing fastest. Other axes stay at 0.
fn points(axes: &[AxisId], region: &GridRegion) -> impl Iterator<Item = Point> {
    let mut first = Point::default();
    axes.iter().for_each(|&axis| first[axis] = region[axis].start);
    std::iter::successors(Some(first), move |point| {
        let mut next = *point;
        for &axis in axes.iter().rev() {
            next[axis] += 1;
            if next[axis] < region[axis].end {
                return Some(next);
            }
            next[axis] = region[axis].start;
        }
        None
    })
}

/// Every point that a claim can see.
fn predicted(schema: &Schema) -> GridRegion {
    std::array::from_fn(|axis| schema.axes.get(axis).map_or(0..1, |axis| axis.predicted()))
}
