//! Where the arrays come from: files, arrays in memory, or values computed as they are read.

use std::sync::Arc;

use common::{Encoding, ReadError, ReadResult};
use lang::contract::{AxisId, FieldId, GridRegion, MOST_AXES};
use ndarray::{ArrayD, ArrayView, ShapeBuilder};

use crate::{Element, Mesh, ValueSlice, Values};

/// Steps through a buffer: one for the samples of a batch, then one for each axis.
pub type Strides = [usize; 1 + MOST_AXES];

/// Every axis, from the one that changes slowest.
pub type AxisOrder = [AxisId; MOST_AXES];

pub trait Source: Sync {
    /// How the values lie, so that they can be visited in that order.
    fn chunk_layout(&self) -> ChunkLayout;

    /// The store that holds a sample, and its row there.
    fn place(&self, sample: usize) -> (usize, usize) {
        (0, sample)
    }

    /// How a sample's values of a field were stored.
    fn encoding(&self, _field: FieldId, _sample: usize) -> Result<Encoding, ReadError> {
        Ok(Encoding::default())
    }

    /// How many values a sample's field has along an axis of items.
    fn field_len(&self, _field: FieldId, _axis: AxisId, _sample: usize) -> ReadResult<usize> {
        Err(no_items())
    }

    /// How many items a sample's mesh gives an axis, if the source has that mesh.
    fn mesh_len(&self, _axis: AxisId, _sample: usize) -> ReadResult<Option<usize>> {
        Ok(None)
    }

    fn mesh(&self, _axis: AxisId, _sample: usize) -> ReadResult<Arc<Mesh>> {
        Err(no_items())
    }

    /// The indices that a sample lists for an input `from list`.
    fn list(&self, _field: FieldId, _sample: usize) -> ReadResult<Vec<f64>> {
        Err(no_items())
    }

    /// Fills `into` with a region of a field for some samples, and tells where each field that it
    /// now holds lies: channels that are stored together arrive together.
    fn read(
        &self,
        field: FieldId,
        samples: &[usize],
        region: &GridRegion,
        into: &mut Values,
    ) -> Result<Vec<Placement>, ReadError>;
}

fn no_items() -> ReadError {
    ReadError::of_file("made-up artifacts lie on a grid, and have no items")
}

/// One sample's region as a new array, with the field's `axes` in that order.
pub fn read_array(
    source: &dyn Source,
    field: FieldId,
    sample: usize,
    region: &GridRegion,
    axes: &[AxisId],
) -> Result<ArrayD<f64>, ReadError> {
    fn widen<T: Element>(values: &[T], lens: &[usize], strides: &[usize]) -> Option<ArrayD<f64>> {
        let view = ArrayView::from_shape(lens.strides(strides), values).ok()?;
        ArrayD::from_shape_vec(lens, view.iter().map(|&value| value.into()).collect()).ok()
    }
    let mut values = Values::default();
    let placements = source.read(field, &[sample], region, &mut values)?;
    let array = placements.iter().find(|placement| placement.field == field).and_then(|found| {
        let (lens, strides): (Vec<_>, Vec<_>) =
            axes.iter().map(|&axis| (region[axis].len(), found.strides[1 + axis])).unzip();
        match values.array() {
            ValueSlice::Single(values) => widen(&values[found.offset..], &lens, &strides),
            ValueSlice::Double(values) => widen(&values[found.offset..], &lens, &strides),
        }
    });
    Ok(array.expect("a source places the field that it was asked for"))
}

/// How a source stores its values, which decides the cheapest way to go through them.
#[derive(Clone, Debug, PartialEq)]
pub struct ChunkLayout {
    pub order: AxisOrder,
    /// The shape of what can only be read whole.
    pub chunk: [usize; MOST_AXES],
    /// How many samples one chunk holds.
    pub samples: usize,
}

impl ChunkLayout {
    /// A layout with no chunks, with these axes innermost and the others before them.
    pub fn ordered(inner: &[AxisId]) -> Self {
        let mut order = std::array::from_fn(|axis| axis);
        order.sort_by_key(|axis| inner.iter().position(|other| other == axis));
        Self { order, chunk: [1; MOST_AXES], samples: 1 }
    }
}

/// Where a field's region lies in a buffer.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    pub field: FieldId,
    /// The index of the first sample's value at the region's start.
    pub offset: usize,
    pub strides: Strides,
}

/// The strides of a row-major array that has the samples first, and then these axes with their
/// lengths.
pub(crate) fn row_major(shape: impl DoubleEndedIterator<Item = (AxisId, usize)>) -> Strides {
    let mut strides = Strides::default();
    strides[0] = shape.rfold(1, |stride, (axis, len)| {
        strides[1 + axis] = stride;
        stride * len
    });
    strides
}
