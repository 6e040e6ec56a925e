//! Arrays that a program already holds.

use common::{Encoding, ReadError};
use lang::contract::{AxisId, Field, FieldId, GridRegion, Schema};
use ndarray::{ArrayViewD, ArrayViewMut, Axis, Slice};

use crate::source::row_major;
use crate::{ChunkLayout, Element, Placement, Source, Values};

#[derive(Clone, Debug)]
pub enum FloatView<'a> {
    Single(ArrayViewD<'a, f32>),
    Double(ArrayViewD<'a, f64>),
}

impl FloatView<'_> {
    pub fn reborrow(&self) -> FloatView<'_> {
        match self {
            FloatView::Single(view) => FloatView::Single(view.view()),
            FloatView::Double(view) => FloatView::Double(view.view()),
        }
    }

    pub fn shape(&self) -> &[usize] {
        match self {
            FloatView::Single(view) => view.shape(),
            FloatView::Double(view) => view.shape(),
        }
    }
}

/// One array per field, with the samples first and then the field's axes as declared.
pub struct Memory<'a> {
    pub schema: &'a Schema,
    pub fields: Vec<Option<FloatView<'a>>>,
    /// How each field was stored before it became its array. Any that are left out are doubles.
    pub encodings: Vec<Encoding>,
    /// Whether a short time axis lacks the predicted frames, rather than the given ones.
    pub starts_at_zero: bool,
}

impl Memory<'_> {
    fn copy<T: Element>(
        &self,
        view: &ArrayViewD<T>,
        axes: &[AxisId],
        samples: &[usize],
        region: &GridRegion,
        into: &mut Values,
    ) -> Result<(), ReadError> {
        let mut view = view.view();
        for (dimension, &axis) in (1..).map(Axis).zip(axes) {
            let missing = self.schema.axes[axis].len().saturating_sub(view.len_of(dimension));
            let start =
                region[axis].start.checked_sub(if self.starts_at_zero { 0 } else { missing });
            let start = start.ok_or_else(|| ReadError::of_file("the given frames are missing"))?;
            view.slice_axis_inplace(dimension, Slice::from(start..start + region[axis].len()));
        }
        let size = view.shape()[1..].iter().product::<usize>();
        let room = into.room::<T>(samples.len() * size);
        for (&sample, out) in samples.iter().zip(room.chunks_mut(size)) {
            let sample = view.index_axis(Axis(0), sample);
            ArrayViewMut::from_shape(sample.raw_dim(), out)
                .expect("the room has this shape")
                .assign(&sample);
        }
        Ok(())
    }
}

impl Source for Memory<'_> {
    fn chunk_layout(&self) -> ChunkLayout {
        let axes = self.schema.answers().map(|(_, field)| field.axes.as_slice());
        ChunkLayout::ordered(axes.max_by_key(|axes| axes.len()).unwrap_or_default())
    }

    fn encoding(&self, field: FieldId, _: usize) -> Result<Encoding, ReadError> {
        Ok(self.encodings.get(field).copied().unwrap_or_default())
    }

    fn read(
        &self,
        field: FieldId,
        samples: &[usize],
        region: &GridRegion,
        into: &mut Values,
    ) -> Result<Vec<Placement>, ReadError> {
        let Field { name, axes, .. } = &self.schema.fields[field];
        match &self.fields[field] {
            Some(FloatView::Single(view)) => self.copy(view, axes, samples, region, into)?,
            Some(FloatView::Double(view)) => self.copy(view, axes, samples, region, into)?,
            None => return Err(ReadError::of_file(format!("there is no array for `{name}`"))),
        }
        let strides = row_major(axes.iter().map(|&axis| (axis, region[axis].len())));
        Ok(vec![Placement { field, offset: 0, strides }])
    }
}
