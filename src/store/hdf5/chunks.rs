//! Inflates and unshuffles chunks. Only fetching a chunk's stored bytes takes the library's lock.

use std::cell::RefCell;

use hdf5::filters::Filter;
use itertools::Itertools;
use libdeflater::Decompressor;

use super::raw;
use crate::Element;
use crate::run::{Run, each_index, strides};

/// Reads a box in the stored byte order, or gives up.
pub(super) fn read<T: Element>(
    dataset: &hdf5::Dataset,
    chunk: &[usize],
    filters: &[Filter],
    runs: &[Run],
    out: &mut [T],
) -> Option<()> {
    SCRATCH.with_borrow_mut(|scratch| scratch.read(dataset, chunk, filters, runs, out))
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

impl Scratch {
    fn read<T: Element>(
        &mut self,
        dataset: &hdf5::Dataset,
        chunk: &[usize],
        filters: &[Filter],
        runs: &[Run],
        out: &mut [T],
    ) -> Option<()> {
        let width = size_of::<T>();
        let all = runs.iter().zip(chunk).map(|(run, &len)| run.by_chunk(len)).collect_vec();
        let (from, to) =
            (strides(chunk.iter().copied()), strides(runs.iter().map(|run| run.count)));
        let out: &mut [u8] = bytemuck::cast_slice_mut(out);
        each_index(&all.iter().map(Vec::len).collect_vec(), |which| {
            let parts = all.iter().zip(which).map(|(parts, &which)| &parts[which]).collect_vec();
            let corner = parts.iter().map(|part| part.corner).collect_vec();
            let (values, shuffled) =
                self.decode(dataset, &corner, filters, chunk[0] * from[0] * width)?;

            // The fastest dimensions are copied in one piece as far as both sides hold them whole.
            let whole = |&dimension: &usize| {
                parts[dimension].inside.count == chunk[dimension]
                    && runs[dimension].count == chunk[dimension]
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
                Some(())
            })
        })
    }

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
