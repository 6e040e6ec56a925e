//! Cuts a field into pieces that are cheap to read: small probes, and blocks that cover it.

use std::ops::Range;

use common::ReadError;
use engine::{Element, Source, ValueSlice, Values};
use itertools::Itertools;
use lang::contract::{AxisId, FieldId, GridRegion, MOST_AXES, Schema, Slot};
use ndarray::{ArrayView, ShapeBuilder};

/// The most values in a probe.
const PROBE: usize = 256;
/// The most values in a block, unless one chunk has more.
const BLOCK: usize = 1 << 18;

/// A region of one field.
pub(super) struct Piece {
    pub field: FieldId,
    /// Its values are listed in row-major order of these.
    pub axes: Vec<AxisId>,
    pub region: GridRegion,
    /// Its axes of items, of which it takes all, or else a few at this share of the way.
    pub items: (Vec<AxisId>, Option<f64>),
}

impl Piece {
    pub fn len(&self) -> usize {
        self.axes.iter().map(|&axis| self.region[axis].len()).product()
    }

    /// The values of each sample in turn.
    pub fn read(&self, source: &dyn Source, samples: &[usize]) -> Result<Vec<f64>, ReadError> {
        if self.items.0.is_empty() {
            return self.read_alike(source, samples);
        }
        let each =
            samples.iter().map(|&sample| self.of(source, sample)?.read_alike(source, &[sample]));
        each.flatten_ok().collect()
    }

    /// The same piece of one sample's own items.
    fn of(&self, source: &dyn Source, sample: usize) -> Result<Self, ReadError> {
        let mut region = self.region.clone();
        for &axis in &self.items.0 {
            let len = source.field_len(self.field, axis, sample)?;
            let taken = self.items.1.map_or(len, |_| len.min(PROBE));
            let start = (self.items.1.unwrap_or(0.0) * (len - taken) as f64) as usize;
            region[axis] = start..start + taken;
        }
        Ok(Self { region, axes: self.axes.clone(), items: (vec![], None), ..*self })
    }

    fn read_alike(&self, source: &dyn Source, samples: &[usize]) -> Result<Vec<f64>, ReadError> {
        if self.len() == 0 {
            return Ok(vec![]);
        }
        let mut buffer = Values::default();
        let placements = source.read(self.field, samples, &self.region, &mut buffer)?;
        let placed = placements.iter().find(|placement| placement.field == self.field);
        let placed = placed.expect("a source places the field that it was asked for");
        let (mut lens, mut strides) = (vec![samples.len()], vec![placed.strides[0]]);
        for &axis in &self.axes {
            lens.push(self.region[axis].len());
            strides.push(placed.strides[1 + axis]);
        }
        Ok(match buffer.array() {
            ValueSlice::Single(values) => gather(&values[placed.offset..], lens, strides),
            ValueSlice::Double(values) => gather(&values[placed.offset..], lens, strides),
        })
    }
}

fn gather<T: Element>(values: &[T], lens: Vec<usize>, strides: Vec<usize>) -> Vec<f64> {
    let view = ArrayView::from_shape(lens.strides(strides), values);
    let view = view.expect("a placement lies inside its buffer");
    let mut gathered = Vec::with_capacity(view.len());
    view.iter().for_each(|&value| gathered.push(value.into()));
    gathered
}

/// Cuts a field along the way that it lies in its file.
pub(super) struct FieldPieces {
    field: FieldId,
    /// From the one that changes slowest.
    axes: Vec<AxisId>,
    whole: GridRegion,
    /// The shape of what can only be read whole.
    chunk: [usize; MOST_AXES],
    items: Vec<AxisId>,
}

impl FieldPieces {
    /// Covers every frame, the given ones too.
    pub fn new(schema: &Schema, field: FieldId, source: &dyn Source) -> Self {
        let (declared, chunk_layout) = (&schema.fields[field], source.chunk_layout());
        let mut axes = declared.axes.clone();
        if declared.is_input {
            // A chunk layout describes one field, which may not be this one.
            let slots = &declared.layout.slots;
            axes.sort_by_key(|&axis| slots.iter().position(|&slot| slot == Slot::Axis(axis)));
        } else {
            axes.sort_by_key(|axis| chunk_layout.order.iter().position(|other| other == axis));
        }
        let whole =
            std::array::from_fn(|axis| 0..schema.axes.get(axis).map_or(1, |axis| axis.len()));
        let items = schema.items().filter(|axis| axes.contains(axis)).collect();
        Self { field, axes, whole, chunk: chunk_layout.chunk, items }
    }

    /// Leaves out the given frames, which an artifact need not have.
    pub fn predicted(mut self, schema: &Schema) -> Self {
        for &axis in &self.axes {
            self.whole[axis] = schema.axes[axis].predicted();
        }
        self
    }

    /// Values that lie together inside one chunk, a `share` of the way along each axis.
    pub fn probe(&self, share: f64) -> Piece {
        let (mut region, mut room) = (self.whole.clone(), PROBE);
        for &axis in self.axes.iter().rev() {
            let whole = &self.whole[axis];
            let centre = whole.start + (share * whole.len() as f64) as usize;
            let bounds = self.chunk_around(axis, centre);
            let len = bounds.len().min(room);
            let start = centre.saturating_sub(len / 2).clamp(bounds.start, bounds.end - len);
            region[axis] = start..start + len;
            room /= len;
        }
        self.piece(region, Some(share))
    }

    /// The whole axis, if the field is not stored in chunks.
    fn chunk_around(&self, axis: AxisId, index: usize) -> Range<usize> {
        let whole = self.whole[axis].clone();
        if self.axes.iter().all(|&axis| self.chunk[axis] == 1) {
            return whole;
        }
        let start = index - index % self.chunk[axis];
        start.max(whole.start)..whole.end.min(start + self.chunk[axis])
    }

    /// All of the field, from the front of its dataset, and never cut through a chunk.
    pub fn blocks(&self) -> Vec<Piece> {
        let mut shape: [usize; MOST_AXES] =
            std::array::from_fn(|axis| self.chunk[axis].min(self.whole[axis].len()));
        for &axis in self.axes.iter().rev() {
            let size: usize = self.axes.iter().map(|&axis| shape[axis]).product();
            shape[axis] = (shape[axis] * (BLOCK / size).max(1)).min(self.whole[axis].len());
        }
        let starts = self.axes.iter().map(|&axis| self.whole[axis].clone().step_by(shape[axis]));
        let block = |starts: Vec<usize>| {
            let mut region = self.whole.clone();
            for (&axis, start) in self.axes.iter().zip(starts) {
                region[axis] = start..self.whole[axis].end.min(start + shape[axis]);
            }
            self.piece(region, None)
        };
        starts.multi_cartesian_product().map(block).collect()
    }

    fn piece(&self, region: GridRegion, share: Option<f64>) -> Piece {
        Piece {
            field: self.field,
            axes: self.axes.clone(),
            region,
            items: (self.items.clone(), share),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pieces(chunk: [usize; 3]) -> FieldPieces {
        let [t, x, y] = chunk;
        let whole = [0..21, 0..300, 0..70, 0..1, 0..1, 0..1];
        FieldPieces {
            field: 0,
            axes: vec![0, 1, 2],
            whole,
            chunk: [t, x, y, 1, 1, 1],
            items: vec![],
        }
    }

    #[test]
    fn a_probe_is_contiguous_and_inside_one_chunk() {
        assert_eq!(pieces([1, 1, 1]).probe(0.5).region[..3], [10..11, 149..152, 0..70]);
        assert_eq!(pieces([4, 50, 16]).probe(0.5).region[..3], [10..11, 150..166, 32..48]);
    }

    #[test]
    fn blocks_cover_each_value_once() {
        for chunk in [[1, 1, 1], [4, 50, 16], [21, 7, 100]] {
            let blocks = pieces(chunk).blocks();
            let mut visits = ndarray::Array3::<u8>::zeros((21, 300, 70));
            for block in &blocks {
                let [t, x, y, ..] = block.region.clone();
                assert!(block.len() <= BLOCK && t.start % chunk[0] + x.start % chunk[1] == 0);
                visits.slice_mut(ndarray::s![t, x, y]).mapv_inplace(|count| count + 1);
            }
            assert!(blocks.len() > 1 && visits.iter().all(|&count| count == 1), "{chunk:?}");
        }
    }
}
