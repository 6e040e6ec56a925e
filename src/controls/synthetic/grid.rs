//! Walks over a region's points, in the order in which a synthetic source writes them.

use common::ReadResult;
use engine::{Placement, Values};
use lang::contract::{AxisId, FieldId, GridRegion, MOST_AXES, Schema};

/// An index along each axis.
pub(super) type GridIndex = [usize; MOST_AXES];

/// Answers a read by having `make` write each sample's values, in the order of [`points`].
pub(super) fn fill(
    schema: &Schema,
    field: FieldId,
    samples: &[usize],
    region: &GridRegion,
    into: &mut Values,
    make: impl Fn(usize, &mut [f64]) -> ReadResult<()>,
) -> ReadResult<Vec<Placement>> {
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
pub(super) fn points(axes: &[AxisId], region: &GridRegion) -> impl Iterator<Item = GridIndex> {
    let mut first = GridIndex::default();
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
pub(super) fn predicted(schema: &Schema) -> GridRegion {
    std::array::from_fn(|axis| schema.axes.get(axis).map_or(0..1, |axis| axis.predicted()))
}
