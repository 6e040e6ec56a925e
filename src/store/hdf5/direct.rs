//! Reads floats without libhdf5, whose one global lock would let only one thread work at a time.
//!
//! This covers contiguous data, and chunks that are plain, shuffled or deflated. It declines
//! anything else, and anything that goes wrong: the library then reads it, or names the fault.

use hdf5::dataset::Layout;
use hdf5::datatype::ByteOrder;
use hdf5::filters::Filter;
use hdf5::{Datatype, H5Type};

use super::chunks;
use crate::plain::{Plain, swap_bytes};
use crate::{Element, Run};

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
    /// The file, at the first value.
    Contiguous(Plain),
    Chunked {
        chunk: Vec<usize>,
        filters: Vec<Filter>,
    },
}

impl Direct {
    /// `file` is the one that holds the dataset.
    pub fn of(dataset: &hdf5::Dataset, shape: &[usize], file: &Plain) -> Option<Self> {
        let stored = dataset.dtype().ok()?;
        let (width, swapped) = ieee::<f32>(&stored).or_else(|| ieee::<f64>(&stored))?;
        let bytes =
            |shape: &[usize]| shape.iter().try_fold(width, |bytes, &len| bytes.checked_mul(len));
        let properties = dataset.dcpl().ok()?;
        let storage = match properties.get_layout().ok()? {
            Layout::Contiguous if bytes(shape)? as u64 == dataset.storage_size() => {
                Storage::Contiguous(file.at(dataset.offset()?))
            }
            Layout::Chunked => {
                let (chunk, filters) =
                    (properties.get_chunk().ok()??, properties.get_filters().ok()?);
                let known = matches!(
                    filters[..],
                    [] | [Filter::Shuffle]
                        | [Filter::Deflate(_)]
                        | [Filter::Shuffle, Filter::Deflate(_)]
                );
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

    /// Whether the values lie in one piece, which has the size that their shape needs.
    pub fn is_contiguous(&self) -> bool {
        matches!(self.storage, Storage::Contiguous(_))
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
            Storage::Contiguous(file) => {
                file.read_box(shape, self.width, runs, 0, bytemuck::cast_slice_mut(out)).ok()?
            }
            Storage::Chunked { chunk, filters } => {
                chunks::read(dataset, chunk, filters, runs, out)?
            }
        }
        if self.swapped {
            swap_bytes(bytemuck::cast_slice_mut(out), size_of::<T>());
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
