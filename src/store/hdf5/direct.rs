//! Reads floats without libhdf5, whose one global lock would let only one thread work at a time.
//!
//! This covers contiguous data, and chunks that are plain, shuffled or deflated. It declines
//! anything else, and anything that goes wrong: the library then reads it, or names the fault.

use hdf5::dataset::Layout;
use hdf5::datatype::ByteOrder;
use hdf5::filters::Filter::{Deflate, Shuffle};
use hdf5::{Datatype, H5Type};

use super::chunks::FilteredChunks;
use crate::shared_file::{SharedFile, swap_bytes};
use crate::{Indices, Precision};

/// Larger chunks are left to the library, so that a damaged header allocates nothing here.
const MOST_CHUNK_BYTES: usize = 1 << 30;

pub(super) struct Direct {
    /// The number of bytes in a value.
    width: usize,
    /// The stored byte order is not this machine's.
    swapped: bool,
    storage: DirectStorage,
}

enum DirectStorage {
    /// The file, positioned at the first value.
    Contiguous(SharedFile),
    Chunked(FilteredChunks),
}

impl Direct {
    /// `file` is the one that holds the dataset.
    pub fn of(dataset: &hdf5::Dataset, shape: &[usize], file: &SharedFile) -> Option<Self> {
        let stored = dataset.dtype().ok()?;
        let (width, swapped) = ieee::<f32>(&stored).or_else(|| ieee::<f64>(&stored))?;
        let bytes =
            |shape: &[usize]| shape.iter().try_fold(width, |bytes, &len| bytes.checked_mul(len));
        let properties = dataset.dcpl().ok()?;
        let storage = match properties.get_layout().ok()? {
            Layout::Contiguous if bytes(shape)? as u64 == dataset.storage_size() => {
                DirectStorage::Contiguous(file.at(dataset.offset()?))
            }
            Layout::Chunked => {
                let chunk = properties.get_chunk().ok()??;
                let filters = properties.get_filters().ok()?;
                let known =
                    matches!(filters[..], [] | [Shuffle] | [Deflate(_)] | [Shuffle, Deflate(_)]);
                // One option stores edge chunks unfiltered, and does not mark them so.
                let usual =
                    properties.get_chunk_opts().ok()?.is_none_or(|options| options.is_empty());
                let sound =
                    chunk.len() == shape.len() && (1..=MOST_CHUNK_BYTES).contains(&bytes(&chunk)?);
                let chunks = FilteredChunks { shape: chunk, filters };
                (known && usual && sound).then_some(DirectStorage::Chunked(chunks))?
            }
            _ => return None,
        };
        Some(Self { width, swapped, storage })
    }

    /// Whether the values lie in one piece, which has the size that their shape needs.
    pub fn is_contiguous(&self) -> bool {
        matches!(self.storage, DirectStorage::Contiguous(_))
    }

    pub fn read<T: Precision>(
        &self,
        dataset: &hdf5::Dataset,
        shape: &[usize],
        region: &[Indices],
        out: &mut [T],
    ) -> Option<()> {
        (size_of::<T>() == self.width).then_some(())?;
        let (width, out) = (self.width, bytemuck::cast_slice_mut(out));
        match &self.storage {
            DirectStorage::Contiguous(file) => {
                file.read_region(shape, width, region, 0, out).ok()?
            }
            DirectStorage::Chunked(chunks) => chunks.read(dataset, width, region, out)?,
        }
        if self.swapped {
            swap_bytes(out, size_of::<T>());
        }
        Some(())
    }
}

/// The width of `T` and whether its bytes are swapped, if that is exactly the stored type.
fn ieee<T: H5Type>(stored: &Datatype) -> Option<(usize, bool)> {
    let unswapped = Datatype::from_type::<T>().ok()?;
    let other =
        if cfg!(target_endian = "little") { ByteOrder::BigEndian } else { ByteOrder::LittleEndian };
    let swapped = *stored != unswapped;
    (!swapped || *stored == unswapped.with_byte_order(other).ok()?)
        .then_some((size_of::<T>(), swapped))
}
