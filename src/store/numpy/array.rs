//! An array's values, read by position.

use std::io::Read;
use std::sync::LazyLock;

use common::ReadResult;
use itertools::Itertools;
use ndarray::{ArrayView, ArrayViewMut, ShapeBuilder};

use super::header::ArrayHeader;
use crate::array::{ArrayReader, Attribute, ReadRegion};
use crate::item::Item;
use crate::shared_file::SharedFile;
use crate::{Dataset, Indices, Precision};

/// In Fortran order a region lies in many short pieces. One read takes this many bytes of them.
const READ_AHEAD: usize = 1 << 16;

/// Reading across a gap of this many bytes costs less than a second call.
const CHEAP_GAP: usize = 1 << 12;

type Locate = Box<dyn FnOnce() -> ReadResult<SharedFile> + Send>;

pub(super) struct NpyArray {
    pub header: ArrayHeader,
    /// A file positioned at the first value. It is made at the first read, which may inflate it.
    values: LazyLock<ReadResult<SharedFile>, Locate>,
}

impl NpyArray {
    pub fn new(
        header: ArrayHeader,
        locate: impl FnOnce() -> ReadResult<SharedFile> + Send + 'static,
    ) -> Self {
        Self { header, values: LazyLock::new(Box::new(locate)) }
    }

    pub fn into_dataset(self, path: &str) -> ReadResult<Dataset> {
        let ArrayHeader { shape, item, is_fortran, .. } = self.header.clone();
        let mut dataset = Dataset::new(path, shape, item.scalar(path)?, self)?;
        if is_fortran {
            // Neighbours along the first dimension lie together, and are best read together.
            let mut chunk = vec![1; dataset.shape.len()];
            chunk[0] = dataset.shape[0].max(1);
            dataset.chunk = Some(chunk);
        }
        Ok(dataset)
    }

    /// Every value, as text.
    pub fn texts(&self) -> ReadResult<Vec<String>> {
        let ArrayHeader { shape, item, .. } = &self.header;
        let mut bytes = vec![0; item.width * shape.iter().product::<usize>()];
        self.values()?.clone().read_exact(&mut bytes)?;
        Ok(item.texts(bytes))
    }

    fn values(&self) -> ReadResult<&SharedFile> {
        self.values.as_ref().map_err(Clone::clone)
    }

    /// A region of numbers, in row-major order.
    fn read_bytes(&self, region: &[Indices], out: &mut [u8]) -> ReadResult<()> {
        let ArrayHeader { ref shape, item: Item { width, .. }, is_fortran, .. } = self.header;
        if !is_fortran {
            return Ok(self.values()?.read_region(shape, width, region, 0, out)?);
        }
        let ahead = if (shape[0] - region[0].count) * width <= CHEAP_GAP { READ_AHEAD } else { 0 };
        let mut stored = vec![0; out.len()];
        self.values()?.read_region(
            &reversed(shape),
            width,
            &reversed(region),
            ahead,
            &mut stored,
        )?;
        let counts = region.iter().map(|indices| indices.count).collect_vec();
        match width {
            1 => transpose::<1>(&counts, &stored, out),
            2 => transpose::<2>(&counts, &stored, out),
            4 => transpose::<4>(&counts, &stored, out),
            _ => transpose::<8>(&counts, &stored, out),
        }
        Ok(())
    }
}

impl ReadRegion for NpyArray {
    fn read<T: Precision>(&self, region: &[Indices], out: &mut [T]) -> ReadResult<()> {
        self.header.item.numbers(out, |bytes| self.read_bytes(region, bytes))
    }
}

impl ArrayReader for NpyArray {
    fn attribute(&self, name: &str) -> Option<Attribute> {
        self.header.item.attribute(name)
    }
}

fn reversed<T: Copy>(items: &[T]) -> Vec<T> {
    items.iter().rev().copied().collect()
}

/// Copies from column-major to row-major order.
fn transpose<const WIDTH: usize>(shape: &[usize], from: &[u8], to: &mut [u8]) {
    let from = ArrayView::from_shape(shape.f(), from.as_chunks::<WIDTH>().0);
    let to = ArrayViewMut::from_shape(shape, to.as_chunks_mut::<WIDTH>().0);
    to.expect("it has the region's size").assign(&from.expect("it has the region's size"));
}
