//! Where arrays come from. The interpreter knows only [`Source`]; data files and arrays in memory
//! are two of them.

// Files as datasets by name. These know nothing of schemas.
mod container;
mod format;
mod hdf5;
mod numpy;
mod plain;
mod run;
mod text;

// Datasets held against a schema.
mod cut;
mod grid;
mod maps;
mod misfit;
mod naming;
mod rows;
mod shape;
mod units;

// Files as samples.
mod artifact;
mod catalogue;
mod file_set;
mod files;
mod folder;
mod identity;
mod locate;
mod pairing;
mod roster;

mod memory;
mod values;

use std::ops::Range;

use ndarray::{ArrayD, ArrayView, ShapeBuilder};

use crate::contract::{AxisId, FieldId, MOST_AXES};
pub(crate) use catalogue::{Catalogue, Grouping, bad_inputs, bad_reference, sample_id};
pub(crate) use container::{Container, Dataset, Format};
pub(crate) use file_set::FileSet;
pub(crate) use files::Files;
pub(crate) use format::{OUT_OF_FILES, open};
pub(crate) use grid::{are_points, read_dataset, verify_grid, verify_inputs_grid};
pub(crate) use maps::verify_maps;
pub(crate) use memory::{Memory, View};
pub(crate) use naming::axis_named;
pub(crate) use roster::Roster;
pub(crate) use run::Run;
pub(crate) use text::{Header, cell_content, cell_id, has_open_quote};
pub(crate) use units::{check_unit_of, parse_unit};
pub(crate) use values::{Array, Element, Values};

/// A range of indices along each axis. A field ignores the axes that it lacks.
pub(crate) type Region = [Range<usize>; MOST_AXES];

/// Steps through a buffer: one for the samples of a batch, then one for each axis.
pub(crate) type Strides = [usize; 1 + MOST_AXES];

/// Every axis, from the one that changes slowest.
pub(crate) type Order = [AxisId; MOST_AXES];

/// Why something could not be read, in words that can stand in `verdicts.csv`.
pub(crate) type Fault = String;

pub(crate) trait Source: Sync {
    /// How the values lie, so that they can be visited in that order.
    fn grain(&self) -> Grain;

    /// Fills `into` with a region of a field for some samples, and tells where each field that it
    /// now holds lies: channels that are stored together arrive together.
    fn read(
        &self,
        field: FieldId,
        samples: &[usize],
        region: &Region,
        into: &mut Values,
    ) -> Result<Vec<Placement>, Fault>;
}

/// One sample's region as an array of its own, with the field's `axes` in that order.
pub(crate) fn read_array(
    source: &dyn Source,
    field: FieldId,
    sample: usize,
    region: &Region,
    axes: &[AxisId],
) -> Result<ArrayD<f64>, Fault> {
    fn widen<T: Element>(
        values: &[T],
        lens: Vec<usize>,
        strides: Vec<usize>,
    ) -> Option<ArrayD<f64>> {
        let view = ArrayView::from_shape(lens.clone().strides(strides), values).ok()?;
        ArrayD::from_shape_vec(lens, view.iter().map(|&value| value.into()).collect()).ok()
    }
    let mut values = Values::default();
    let placements = source.read(field, &[sample], region, &mut values)?;
    let array = placements.iter().find(|placement| placement.field == field).and_then(|found| {
        let (lens, strides) =
            axes.iter().map(|&axis| (region[axis].len(), found.strides[1 + axis])).unzip();
        match values.array() {
            Array::Single(values) => widen(&values[found.offset..], lens, strides),
            Array::Double(values) => widen(&values[found.offset..], lens, strides),
        }
    });
    Ok(array.expect("a source places the field that it was asked for"))
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Grain {
    pub order: Order,
    /// The shape of what can only be read whole.
    pub chunk: [usize; MOST_AXES],
    /// How many samples one chunk holds.
    pub samples: usize,
}

impl Grain {
    /// These axes innermost, and the others before them.
    fn ordered(inner: &[AxisId]) -> Self {
        let mut order = std::array::from_fn(|axis| axis);
        order.sort_by_key(|axis| inner.iter().position(|other| other == axis));
        Self { order, chunk: [1; MOST_AXES], samples: 1 }
    }
}

/// Where a field's region lies in a buffer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Placement {
    pub field: FieldId,
    /// Of the first sample's value at the region's start.
    pub offset: usize,
    pub strides: Strides,
}
