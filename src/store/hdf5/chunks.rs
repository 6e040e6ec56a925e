//! Inflates and unshuffles chunks. Only fetching a chunk's stored bytes takes the library's lock.

use std::cell::RefCell;

use hdf5::filters::Filter;
use itertools::Itertools;
use libdeflater::Decompressor;

use super::raw;
use crate::region::{Indices, chunk_parts, each_index, strides};

/// A dataset's chunks, which are plain, shuffled, deflated or both.
pub(super) struct FilteredChunks {
    pub shape: Vec<usize>,
    pub filters: Vec<Filter>,
}

/// A thread's buffers for decoding chunks.
#[derive(Default)]
struct Scratch {
    inflater: Decompressor,
    stored: Vec<u8>,
    inflated: Vec<u8>,
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

impl FilteredChunks {
    /// Reads a region of values of `width` bytes in their stored byte order, or gives up.
    pub fn read(
        &self,
        dataset: &hdf5::Dataset,
        width: usize,
        region: &[Indices],
        out: &mut [u8],
    ) -> Option<()> {
        let (chunk, all) = (&self.shape, chunk_parts(region, &self.shape));
        let from = strides(chunk.iter().copied());
        let to = strides(region.iter().map(|indices| indices.count));
        let size = chunk[0] * from[0] * width;
        let mut read_chunk = |scratch: &mut Scratch, which: &[usize]| {
            let parts = all.iter().zip(which).map(|(parts, &which)| &parts[which]).collect_vec();
            let corner = parts.iter().map(|part| part.corner).collect_vec();
            let (values, shuffled) =
                scratch.decode(dataset, &corner, &self.filters, size).ok_or(())?;

            // The fastest dimensions are copied in one piece as far as both sides hold them whole.
            let whole = |&dimension: &usize| {
                parts[dimension].inside.count == chunk[dimension]
                    && region[dimension].count == chunk[dimension]
            };
            let partial = (0..parts.len()).rfind(|dimension| !whole(dimension)).unwrap_or(0);
            let outer = partial + usize::from(parts[partial].inside.step > 1);
            let stretch =
                width * parts[outer..].iter().map(|part| part.inside.count).product::<usize>();
            each_index(&parts[..outer].iter().map(|part| part.inside.count).collect_vec(), |at| {
                let (mut source, mut target) = (0, 0);
                for (dimension, part) in parts.iter().enumerate() {
                    let at = at.get(dimension).copied().unwrap_or(0);
                    source += (part.inside.start + at * part.inside.step) * from[dimension] * width;
                    target += (part.position + at) * to[dimension] * width;
                }
                let out = &mut out[target..target + stretch];
                match (shuffled, width) {
                    (false, _) => out.copy_from_slice(&values[source..source + stretch]),
                    (true, 4) => unshuffle::<4>(values, source / 4, out),
                    (true, _) => unshuffle::<8>(values, source / 8, out),
                }
                Ok(())
            })
        };
        let counts = all.iter().map(Vec::len).collect_vec();
        each_index::<()>(&counts, |at| SCRATCH.with_borrow_mut(|it| read_chunk(it, at))).ok()
    }
}

impl Scratch {
    /// A chunk's `size` bytes, and whether they are still shuffled.
    fn decode(
        &mut self,
        dataset: &hdf5::Dataset,
        corner: &[usize],
        filters: &[Filter],
        size: usize,
    ) -> Option<(&[u8], bool)> {
        // Deflate can make noise a little larger.
        let skipped = raw::read_chunk(dataset, corner, 2 * size + 1024, &mut self.stored)?;
        let applied = |wanted: fn(&Filter) -> bool| {
            filters.iter().position(wanted).is_some_and(|index| skipped >> index & 1 == 0)
        };
        let mut bytes = self.stored.as_slice();
        if applied(|filter| matches!(filter, Filter::Deflate(_))) {
            self.inflated.resize(size, 0);
            let len = self.inflater.zlib_decompress(bytes, &mut self.inflated).ok()?;
            bytes = &self.inflated[..len];
        }
        (bytes.len() == size).then_some((bytes, applied(|filter| *filter == Filter::Shuffle)))
    }
}

/// Fills `out` with a chunk's values from `first` on. Shuffling stores every value's first byte,
/// then every second byte, and so on.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn unshuffle<const WIDTH: usize>(chunk: &[u8], first: usize, out: &mut [u8]) {
    let (values, _) = out.as_chunks_mut::<WIDTH>();
    let (len, plane) = (values.len(), chunk.len() / WIDTH);
    let planes: [&[u8]; WIDTH] = std::array::from_fn(|byte| &chunk[byte * plane + first..][..len]);
    for (index, value) in values.iter_mut().enumerate() {
        for byte in 0..WIDTH {
            value[byte] = planes[byte][index];
        }
    }
}
