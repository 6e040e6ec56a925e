//! An artifact whose error is rescaled as it is read, so that it is never held whole.

use common::{Encoding, ReadResult};
use engine::{ChunkLayout, MeasurementTable, Placement, Source, ValueSlice, Values};
use lang::contract::{FieldId, GridRegion, MOST_AXES};
use lang::plan::{Footprint, Frame};
use ndarray::{Array6, ArrayView6, ArrayViewMut6, ShapeBuilder, Zip};

type AxisLengths = [usize; MOST_AXES];

/// The factors on a frame's error: outside the footprint, and inside it.
type Gains = [f64; 2];

const UNCHANGED: Gains = [1.0, 1.0];

#[derive(Clone, Copy)]
pub(super) enum Rescaling<'a> {
    /// The error changes sign inside the footprint.
    Mirror,
    /// In each of `frames` the error vanishes outside the footprint, and grows inside it until its
    /// energy is what it was. `shares` has a column for each: the part that was inside before.
    Concentrate { frames: &'a [Frame], shares: &'a MeasurementTable },
}

impl Rescaling<'_> {
    fn gains(self, sample: usize, field: FieldId, frame: Option<usize>) -> Gains {
        let Self::Concentrate { frames, shares } = self else { return [1.0, -1.0] };
        let column =
            frames.binary_search_by_key(&(field, frame), |frame| (frame.field, frame.index));
        match column.ok().and_then(|column| shares.column(column).get(sample).ok()) {
            Some(share) if share > 0.0 => [0.0, share.sqrt().recip()],
            _ => UNCHANGED,
        }
    }
}

/// The artifact whose values are reference + gain × (answer - reference).
pub(super) struct Rescaled<'a> {
    pub artifact: &'a dyn Source,
    pub reference: &'a dyn Source,
    pub footprint: &'a Footprint<'a>,
    pub rescaling: Rescaling<'a>,
}

impl Source for Rescaled<'_> {
    fn chunk_layout(&self) -> ChunkLayout {
        self.artifact.chunk_layout()
    }

    fn place(&self, sample: usize) -> (usize, usize) {
        self.artifact.place(sample)
    }

    fn encoding(&self, field: FieldId, sample: usize) -> ReadResult<Encoding> {
        self.artifact.encoding(field, sample)
    }

    fn read(
        &self,
        field: FieldId,
        samples: &[usize],
        region: &GridRegion,
        into: &mut Values,
    ) -> ReadResult<Vec<Placement>> {
        if !self.footprint.fields().contains(&field) {
            // A field that is stored beside this one may need rescaling, so it is not offered.
            let mut placements = self.artifact.read(field, samples, region, into)?;
            placements.retain(|placement| placement.field == field);
            return Ok(placements);
        }
        let axes = &self.footprint.schema.fields[field].axes;
        let shape: AxisLengths =
            std::array::from_fn(|axis| if axes.contains(&axis) { region[axis].len() } else { 1 });
        let artifact = StoredRegion::read(self.artifact, field, samples, region)?;
        let reference = StoredRegion::read(self.reference, field, samples, region)?;
        let inside = self.inside(field, region);

        // The values keep the artifact's order of axes, which is the one that they are swept in.
        let order = self.chunk_layout().order;
        let (mut strides, mut size) = (AxisLengths::default(), 1);
        for &axis in order.iter().rev() {
            strides[axis] = size;
            size *= shape[axis];
        }
        let rooms = into.room::<f64>(samples.len() * size).chunks_mut(size);
        for (at, (&sample, room)) in samples.iter().zip(rooms).enumerate() {
            let room = ArrayViewMut6::from_shape(shape.strides(strides), room);
            let gains = self.gains(sample, field, region);
            Zip::from(room.expect("the room has this shape").permuted_axes(order))
                .and(artifact.sample(at, shape).permuted_axes(order))
                .and(reference.sample(at, shape).permuted_axes(order))
                .and_broadcast(inside.view().permuted_axes(order))
                .and_broadcast(gains.view().permuted_axes(order))
                .for_each(|value, &answer, &truth, &inside, gains| {
                    let gain = gains[usize::from(inside)];
                    *value = if gain == 1.0 { answer } else { truth + gain * (answer - truth) };
                });
        }
        let strides =
            std::array::from_fn(|at| at.checked_sub(1).map_or(size, |axis| strides[axis]));
        Ok(vec![Placement { field, offset: 0, strides }])
    }
}

impl Rescaled<'_> {
    fn inside(&self, field: FieldId, region: &GridRegion) -> Array6<bool> {
        let table = self.footprint.over(field, region);
        let shape: AxisLengths = std::array::from_fn(|axis| table.len_of(axis));
        Array6::from_shape_vec(shape, table.values().map(|value| value != 0.0).collect())
            .expect("the shape is the table's")
    }

    /// One sample's gains, which vary along the time axis alone.
    fn gains(&self, sample: usize, field: FieldId, region: &GridRegion) -> Array6<Gains> {
        let (schema, mut shape) = (self.footprint.schema, [1; MOST_AXES]);
        let of_frame = |frame| self.rescaling.gains(sample, field, frame);
        let gains = match schema.time().filter(|time| schema.fields[field].axes.contains(time)) {
            Some(time) => {
                shape[time] = region[time].len();
                region[time].clone().map(Some).map(of_frame).collect()
            }
            None => vec![of_frame(None)],
        };
        Array6::from_shape_vec(shape, gains).expect("there is one for each frame")
    }
}

/// A region of one field for some samples, in double precision and as its source laid it out.
struct StoredRegion {
    values: Vec<f64>,
    placement: Placement,
}

impl StoredRegion {
    fn read(
        source: &dyn Source,
        field: FieldId,
        samples: &[usize],
        region: &GridRegion,
    ) -> ReadResult<Self> {
        let mut stored = Values::default();
        let placements = source.read(field, samples, region, &mut stored)?;
        let placement = placements.into_iter().find(|placement| placement.field == field);
        let placement = placement.expect("a source places the field that it was asked for");
        let values = match stored.array() {
            ValueSlice::Single(values) => values.iter().map(|&value| value.into()).collect(),
            ValueSlice::Double(values) => values.to_vec(),
        };
        Ok(Self { values, placement })
    }

    fn sample(&self, at: usize, shape: AxisLengths) -> ArrayView6<'_, f64> {
        let Placement { offset, strides: [step, strides @ ..], .. } = self.placement;
        ArrayView6::from_shape(shape.strides(strides), &self.values[offset + at * step..])
            .expect("a source fills the region that it was asked for")
    }
}
