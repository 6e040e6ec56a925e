//! Reads floats without libhdf5, whose one global lock would let only one thread work at a time.
//!
//! This covers contiguous data, and chunks that are plain, shuffled or deflated. It declines
//! anything else, and anything that goes wrong: the library then reads it, or names the fault.

use std::cell::RefCell;
use std::sync::Arc;

use hdf5::dataset::Layout;
use hdf5::datatype::ByteOrder;
use hdf5::filters::Filter;
use hdf5::{Datatype, H5Type};
use itertools::Itertools;
use libdeflater::Decompressor;

use super::{Run, raw_chunk};
use crate::storage::Element;

/// Larger chunks are left to the library, so that a damaged header allocates nothing here.
const MOST_CHUNK_BYTES: usize = 1 << 30;

pub(super) struct Direct {
    /// Bytes in a value.
    width: usize,
    /// The stored byte order is not this machine's.
    swapped: bool,
    storage: Storage,
}

enum Storage {
    Contiguous { file: Arc<std::fs::File>, offset: u64 },
    Chunked { chunk: Vec<usize>, filters: Vec<Filter> },
}

impl Direct {
    /// `file` is the one that holds the dataset.
    pub fn of(dataset: &hdf5::Dataset, shape: &[usize], file: &Arc<std::fs::File>) -> Option<Self> {
        let stored = dataset.dtype().ok()?;
        let (width, swapped) = ieee::<f32>(&stored).or_else(|| ieee::<f64>(&stored))?;
        let bytes =
            |shape: &[usize]| shape.iter().try_fold(width, |bytes, &len| bytes.checked_mul(len));
        let properties = dataset.dcpl().ok()?;
        let storage = match properties.get_layout().ok()? {
            Layout::Contiguous if bytes(shape)? as u64 == dataset.storage_size() => {
                Storage::Contiguous { file: file.clone(), offset: dataset.offset()? }
            }
            Layout::Chunked => {
                let (chunk, filters) =
                    (properties.get_chunk().ok()??, properties.get_filters().ok()?);
                let known = filters
                    .iter()
                    .all(|filter| matches!(filter, Filter::Shuffle | Filter::Deflate(_)));
                // One option stores edge chunks unfiltered, and does not mark them so.
                let usual =
                    properties.get_chunk_opts().ok()?.is_none_or(|options| options.is_empty());
                let sound =
                    chunk.len() == shape.len() && (1..=MOST_CHUNK_BYTES).contains(&bytes(&chunk)?);
                (known && usual && sound).then_some(Storage::Chunked { chunk, filters })?
            }
            _ => return None,
        };
        Some(Self { width, swapped, storage })
    }

    pub fn read<T: Element>(
        &self,
        dataset: &hdf5::Dataset,
        shape: &[usize],
        runs: &[Run],
        out: &mut [T],
    ) -> Option<()> {
        (size_of::<T>() == self.width).then_some(())?;
        match &self.storage {
            Storage::Contiguous { file, offset } => {
                read_contiguous(file, *offset, shape, runs, out)?
            }
            Storage::Chunked { chunk, filters } => SCRATCH
                .with_borrow_mut(|scratch| scratch.read(dataset, chunk, filters, runs, out))?,
        }
        if self.swapped {
            bytemuck::cast_slice_mut::<T, u8>(out)
                .chunks_exact_mut(size_of::<T>())
                .for_each(<[u8]>::reverse);
        }
        Some(())
    }
}

/// The width of `T` and whether its bytes are swapped, if that is exactly the stored type.
fn ieee<T: H5Type>(stored: &Datatype) -> Option<(usize, bool)> {
    let native = Datatype::from_type::<T>().ok()?;
    let other =
        if cfg!(target_endian = "little") { ByteOrder::BigEndian } else { ByteOrder::LittleEndian };
    let swapped = *stored != native;
    (!swapped || *stored == native.with_byte_order(other).ok()?)
        .then_some((size_of::<T>(), swapped))
}

/// Row-major strides.
fn strides(lens: impl DoubleEndedIterator<Item = usize>) -> Vec<usize> {
    let mut strides =
        lens.rev().scan(1, |size, len| Some(std::mem::replace(size, *size * len))).collect_vec();
    strides.reverse();
    strides
}

/// Calls `visit` with each index of a box, in row-major order.
fn each_index(counts: &[usize], mut visit: impl FnMut(&[usize]) -> Option<()>) -> Option<()> {
    let mut at = vec![0; counts.len()];
    loop {
        visit(&at)?;
        let Some(dimension) =
            (0..at.len()).rev().find(|&dimension| at[dimension] + 1 < counts[dimension])
        else {
            return Some(());
        };
        at[dimension] += 1;
        at[dimension + 1..].fill(0);
    }
}

fn read_contiguous<T: Element>(
    file: &std::fs::File,
    offset: u64,
    shape: &[usize],
    runs: &[Run],
    out: &mut [T],
) -> Option<()> {
    // One call takes the dimensions that are wanted whole, and a stretch of the next.
    let partial = runs.iter().zip(shape).rposition(|(run, &len)| run.count < len).unwrap_or(0);
    let outer =
        partial + usize::from(runs.get(partial).is_some_and(|run| run.step > 1 && run.count > 1));
    let stretch = runs[outer..].iter().map(|run| run.count).product();
    let strides = strides(shape.iter().copied());
    let mut parts = out.chunks_exact_mut(stretch);
    each_index(&runs[..outer].iter().map(|run| run.count).collect_vec(), |at| {
        let index = |dimension: usize| {
            runs[dimension].start + at.get(dimension).map_or(0, |at| at * runs[dimension].step)
        };
        let first: usize =
            strides.iter().enumerate().map(|(dimension, stride)| index(dimension) * stride).sum();
        read_at(
            file,
            bytemuck::cast_slice_mut(parts.next()?),
            offset.checked_add((first * size_of::<T>()) as u64)?,
        )
    })
}

#[cfg(unix)]
fn read_at(file: &std::fs::File, bytes: &mut [u8], offset: u64) -> Option<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, offset).ok()
}

#[cfg(not(unix))]
fn read_at(_: &std::fs::File, _: &mut [u8], _: u64) -> Option<()> {
    None
}

/// A thread's buffers for decoding chunks.
#[derive(Default)]
struct Scratch {
    inflater: Decompressor,
    stored: Vec<u8>,
    /// Each filter reads from one and writes to the other.
    stages: [Vec<u8>; 2],
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

/// The part of a run that lies in one chunk.
struct Part {
    corner: usize,
    /// Counted from the corner.
    inside: Run,
    /// Where it starts among the run's indices.
    position: usize,
}

fn parts(run: &Run, chunk: usize) -> Vec<Part> {
    let mut parts = vec![];
    let mut position = 0;
    while position < run.count {
        let index = run.start + position * run.step;
        let count = (chunk - index % chunk).div_ceil(run.step).min(run.count - position);
        parts.push(Part {
            corner: index - index % chunk,
            inside: Run { start: index % chunk, step: run.step, count },
            position,
        });
        position += count;
    }
    parts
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
        let all = runs.iter().zip(chunk).map(|(run, &len)| parts(run, len)).collect_vec();
        let (from, to) =
            (strides(chunk.iter().copied()), strides(runs.iter().map(|run| run.count)));
        let out: &mut [u8] = bytemuck::cast_slice_mut(out);
        each_index(&all.iter().map(Vec::len).collect_vec(), |which| {
            let parts = all.iter().zip(which).map(|(parts, &which)| &parts[which]).collect_vec();
            let corner = parts.iter().map(|part| part.corner).collect_vec();
            let values =
                self.decode(dataset, &corner, filters, chunk[0] * from[0] * width, width)?;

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
                out[target..target + stretch].copy_from_slice(&values[source..source + stretch]);
                Some(())
            })
        })
    }

    /// A chunk's values as `size` bytes.
    fn decode(
        &mut self,
        dataset: &hdf5::Dataset,
        corner: &[usize],
        filters: &[Filter],
        size: usize,
        width: usize,
    ) -> Option<&[u8]> {
        // Deflate can make noise a little larger.
        let skipped = raw_chunk::read(dataset, corner, 2 * size + 1024, &mut self.stored)?;
        let applied = filters.iter().enumerate().filter(|(index, _)| {
            skipped.checked_shr(*index as u32).is_some_and(|mask| mask & 1 == 0)
        });
        let mut is_stored = true;
        for (_, filter) in applied.rev() {
            self.stages.swap(0, 1);
            let [output, input] = &mut self.stages;
            let input = if std::mem::take(&mut is_stored) { &self.stored } else { &*input };
            output.resize(size, 0);
            match filter {
                Filter::Shuffle if input.len() == size && width == 4 => {
                    unshuffle::<4>(input, output)
                }
                Filter::Shuffle if input.len() == size => unshuffle::<8>(input, output),
                Filter::Deflate(_) if self.inflater.zlib_decompress(input, output) == Ok(size) => {}
                _ => return None,
            }
        }
        Some(if is_stored { &self.stored } else { &self.stages[0] })
            .filter(|values| values.len() == size)
            .map(Vec::as_slice)
    }
}

/// Shuffling stores every value's first byte, then every second byte, and so on.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn unshuffle<const WIDTH: usize>(planes: &[u8], out: &mut [u8]) {
    let (values, _) = out.as_chunks_mut::<WIDTH>();
    let len = values.len();
    let planes: [&[u8]; WIDTH] = std::array::from_fn(|byte| &planes[byte * len..][..len]);
    for (index, value) in values.iter_mut().enumerate() {
        for byte in 0..WIDTH {
            value[byte] = planes[byte][index];
        }
    }
}
