//! Arrays that a program already holds.

use std::collections::BTreeMap;
use std::sync::Arc;

use common::{Encoding, ReadError, ReadResult, file_error};
use lang::contract::{AxisId, FieldId, GridRegion, Schema};
use ndarray::{ArrayViewD, ArrayViewMut, Axis, Slice};

use crate::source::row_major;
use crate::{ChunkLayout, Element, Mesh, Placement, Source, Values};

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

/// Arrays with the samples first, and then the field's axes as declared.
pub struct Memory<'a> {
    pub schema: &'a Schema,
    /// By field: no array, one for all samples, or one of the same precision for each.
    pub fields: Vec<Vec<FloatView<'a>>>,
    /// By axis: one mesh for all samples, or one for each.
    pub meshes: BTreeMap<AxisId, &'a [Arc<Mesh>]>,
    /// How each field was stored before it became its array. Any that are left out are doubles.
    pub encodings: Vec<Encoding>,
    /// Whether a short time axis lacks the predicted frames, rather than the given ones.
    pub starts_at_zero: bool,
}

impl<'a> Memory<'a> {
    /// With an array of doubles for all samples of each field that is present.
    pub fn new(
        schema: &'a Schema,
        fields: impl IntoIterator<Item = Option<FloatView<'a>>>,
    ) -> Self {
        let fields = fields.into_iter().map(Vec::from_iter).collect();
        Self { schema, fields, meshes: [].into(), encodings: vec![], starts_at_zero: false }
    }

    /// The array that holds a sample, and its row there.
    fn find(&self, field: FieldId, sample: usize) -> ReadResult<(&FloatView<'a>, usize)> {
        match &self.fields[field][..] {
            [] => Err(file_error!("there is no array for `{}`", self.schema.fields[field].name)),
            [all] => Ok((all, sample)),
            each => Ok((&each[sample], 0)),
        }
    }

    fn copy<T: Element>(
        &self,
        (view, row): (&ArrayViewD<T>, usize),
        axes: &[AxisId],
        region: &GridRegion,
        out: &mut [T],
    ) -> ReadResult<()> {
        let mut view = view.index_axis(Axis(0), row);
        for (dimension, &axis) in (0..).map(Axis).zip(axes) {
            let missing = self.schema.axes[axis].len().saturating_sub(view.len_of(dimension));
            let start =
                region[axis].start.checked_sub(if self.starts_at_zero { 0 } else { missing });
            let start = start.ok_or_else(|| ReadError::of_file("the given frames are missing"))?;
            view.slice_axis_inplace(dimension, Slice::from(start..start + region[axis].len()));
        }
        ArrayViewMut::from_shape(view.raw_dim(), out)
            .expect("the room has this shape")
            .assign(&view);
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

    fn field_len(&self, field: FieldId, axis: AxisId, sample: usize) -> ReadResult<usize> {
        let at = self.schema.fields[field].axes.iter().position(|&other| other == axis);
        Ok(self.find(field, sample)?.0.shape()[1 + at.expect("the field lies on the axis")])
    }

    fn mesh_len(&self, axis: AxisId, sample: usize) -> ReadResult<Option<usize>> {
        let on = self.schema.axes[axis].mesh.as_ref();
        Ok(self.mesh(axis, sample).ok().zip(on).map(|(mesh, on)| mesh.len(on.is_of_nodes)))
    }

    fn mesh(&self, axis: AxisId, sample: usize) -> ReadResult<Arc<Mesh>> {
        let name = &self.schema.axes[axis].name;
        let absent =
            || file_error!("the claim needs the mesh of `{name}`; give it as the input `{name}`");
        let meshes = self.meshes.get(&axis).ok_or_else(absent)?;
        Ok(meshes[if meshes.len() == 1 { 0 } else { sample }].clone())
    }

    fn list(&self, field: FieldId, sample: usize) -> ReadResult<Vec<f64>> {
        Ok(match self.find(field, sample)? {
            (FloatView::Single(view), row) => {
                view.index_axis(Axis(0), row).iter().map(|&index| index.into()).collect()
            }
            (FloatView::Double(view), row) => {
                view.index_axis(Axis(0), row).iter().copied().collect()
            }
        })
    }

    fn read(
        &self,
        field: FieldId,
        samples: &[usize],
        region: &GridRegion,
        into: &mut Values,
    ) -> Result<Vec<Placement>, ReadError> {
        let axes = &self.schema.fields[field].axes;
        let size: usize = axes.iter().map(|&axis| region[axis].len()).product();
        for (at, &sample) in samples.iter().enumerate() {
            let (len, part) = (samples.len() * size, at * size..(at + 1) * size);
            match self.find(field, sample)? {
                (FloatView::Single(view), row) => {
                    self.copy((view, row), axes, region, &mut into.room(len)[part])?
                }
                (FloatView::Double(view), row) => {
                    self.copy((view, row), axes, region, &mut into.room(len)[part])?
                }
            }
        }
        let strides = row_major(axes.iter().map(|&axis| (axis, region[axis].len())));
        Ok(vec![Placement { field, offset: 0, strides }])
    }
}
