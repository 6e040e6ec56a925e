//! Arrays that are stored in chunks, in any format.

mod blosc;
mod cache;
mod filter;

use cache::ChunkCache;
pub use cache::Decoded;
use common::ReadResult;
pub use filter::Filter;
use itertools::{Itertools, izip};

use crate::item::{Convert, converter};
use crate::region::{ChunkPart, chunk_parts, strides};
use crate::{Indices, Precision, Scalar};

/// A chunk is held whole, so a header that claims a larger one must allocate nothing.
pub const MOST_CHUNK_BYTES: usize = 1 << 31;

pub struct Chunks {
    shape: Vec<usize>,
    scalar: Scalar,
    cache: ChunkCache,
}

/// The number of bytes in a chunk, unless it is empty or too large.
pub fn chunk_bytes(shape: &[usize], width: usize) -> Option<usize> {
    let bytes = shape.iter().try_fold(width, |bytes, &len| bytes.checked_mul(len));
    bytes.filter(|bytes| (1..=MOST_CHUNK_BYTES).contains(bytes))
}

impl Chunks {
    pub fn new(shape: Vec<usize>, scalar: Scalar) -> Option<Self> {
        let cache = ChunkCache::new(chunk_bytes(&shape, scalar.width())?);
        Some(Self { shape, scalar, cache })
    }

    /// Reads a region, and tells whether all its chunks are stored. `decode` gives the chunk that
    /// starts at a corner.
    pub fn read<T: Precision>(
        &self,
        region: &[Indices],
        out: &mut [T],
        decode: impl Fn(&[usize]) -> Decoded,
    ) -> ReadResult<bool> {
        let split = chunk_parts(region, &self.shape);
        let (mut are_all_stored, mut later) = (true, vec![]);
        let mut take = |parts: &[&ChunkPart], decoded: &Decoded| {
            match decoded.as_ref().map_err(Clone::clone)? {
                Some(chunk) => self.copy(chunk, parts, region, out),
                None => are_all_stored = false,
            }
            ReadResult::Ok(())
        };
        for parts in split.iter().multi_cartesian_product() {
            common::interrupt::checkpoint();
            let corner = parts.iter().map(|part| part.corner).collect_vec();
            // Threads that read the same chunks share the work: each passes over what another is at.
            match self.cache.slot(&corner) {
                (slot, false) if slot.get().is_none() => later.push((parts, corner, slot)),
                (slot, _) => take(&parts, slot.get_or_init(|| decode(&corner)))?,
            }
        }
        for (parts, corner, slot) in later {
            take(&parts, slot.get_or_init(|| decode(&corner)))?;
        }
        Ok(are_all_stored)
    }

    /// Puts a region's `parts` of one chunk in their place.
    fn copy<T: Precision>(
        &self,
        chunk: &[u8],
        parts: &[&ChunkPart],
        region: &[Indices],
        out: &mut [T],
    ) {
        let from = strides(self.shape.iter().copied());
        let to = strides(region.iter().map(|indices| indices.count));
        let (mut loops, mut source, mut target) = (vec![], 0, 0);
        for (part, from, to) in izip!(parts, from, to) {
            (source, target) = (source + part.inside.start * from, target + part.position * to);
            if part.inside.count > 1 {
                loops.push(Loop { count: part.inside.count, from: from * part.inside.step, to });
            }
        }
        // A row takes in the fastest dimensions as far as both sides hold them without gaps.
        let mut len = 1;
        while let Some(last) = loops.pop_if(|last| last.from == len && last.to == len) {
            len *= last.count;
        }
        let (width, convert) = (self.scalar.width(), converter(self.scalar));
        Row { len, width, convert }.copy(&loops, &chunk[source * width..], &mut out[target..]);
    }
}

/// One dimension of a copy, with its step on either side in values.
struct Loop {
    count: usize,
    from: usize,
    to: usize,
}

struct Row<T> {
    len: usize,
    width: usize,
    convert: Convert<T>,
}

impl<T> Row<T> {
    fn copy(&self, loops: &[Loop], from: &[u8], to: &mut [T]) {
        let one = Loop { count: 1, from: 0, to: 0 };
        let (outer, inner) = loops.split_first().unwrap_or((&one, &[]));
        for at in 0..outer.count {
            let (from, to) = (&from[at * outer.from * self.width..], &mut to[at * outer.to..]);
            match inner {
                [] => (self.convert)(&from[..self.len * self.width], &mut to[..self.len]),
                _ => self.copy(inner, from, to),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn threads_that_read_other_rows_of_a_chunk_decode_it_once() {
        let (chunks, decoded) = (Chunks::new(vec![4, 2], Scalar::Float(8)), AtomicUsize::new(0));
        let decode = |corner: &[usize]| {
            decoded.fetch_add(1, Ordering::Relaxed);
            let values = (0..8).map(|at| (at / 2 * 6 + corner[1] + at % 2) as f64);
            Ok(Some(values.flat_map(f64::to_ne_bytes).collect()))
        };
        let read = |row: usize| {
            let (region, mut out) = ([row..row + 1, 0..6].map(Indices::over), [0.0; 6]);
            assert!(chunks.as_ref().unwrap().read(&region, &mut out, decode).unwrap());
            assert_eq!(out, std::array::from_fn(|at| (6 * row + at) as f64));
        };
        std::thread::scope(|scope| (0..4).for_each(|row| drop(scope.spawn(move || read(row)))));
        assert_eq!(decoded.into_inner(), 3);
    }
}
