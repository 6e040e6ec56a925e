//! Reads numbers without libhdf5, whose one global lock would let only one thread work at a time.
//! Only fetching a chunk's stored bytes takes that lock.

use common::{ReadError, ReadResult};
use hdf5::Datatype;
use hdf5::dataset::Layout;
use hdf5::datatype::ByteOrder;
use hdf5::plist::DatasetCreate;

use super::{plugins, raw};
use crate::chunks::{Chunks, Decoded, Filter, chunk_bytes};
use crate::item::Item;
use crate::shared_file::SharedFile;
use crate::{Indices, Precision, Scalar};

pub(super) struct Direct {
    item: Item,
    storage: DirectStorage,
}

enum DirectStorage {
    /// The file, positioned at the first value.
    Contiguous(SharedFile),
    Chunked {
        chunks: Chunks,
        filters: Vec<Filter>,
        /// The size of a chunk.
        bytes: usize,
    },
}

impl Direct {
    /// `file` is the one that holds the dataset, if that is open.
    pub fn of(
        dataset: &hdf5::Dataset,
        properties: &DatasetCreate,
        (shape, scalar): (&[usize], Scalar),
        file: Option<&SharedFile>,
    ) -> Option<Self> {
        let item = Item::number(scalar, is_big_endian(&dataset.dtype().ok()?)?);
        let size = item.width * shape.iter().product::<usize>();
        let storage = match properties.get_layout().ok()? {
            Layout::Contiguous if size as u64 == dataset.storage_size() => {
                DirectStorage::Contiguous(file?.at(dataset.offset()?))
            }
            Layout::Chunked => {
                let chunk = properties.get_chunk().ok()?.filter(|it| it.len() == shape.len())?;
                // One option stores edge chunks unfiltered, and does not mark them so.
                properties.get_chunk_opts().ok()?.is_none_or(|it| it.is_empty()).then_some(())?;
                let filters = properties.get_filters().ok()?;
                let filters = filters.iter().map(|it| filter(it.id(), item.width));
                DirectStorage::Chunked {
                    filters: filters.collect::<Option<_>>()?,
                    bytes: chunk_bytes(&chunk, item.width)?,
                    chunks: Chunks::new(chunk, scalar)?,
                }
            }
            _ => return None,
        };
        Some(Self { item, storage })
    }

    /// Whether the values lie in one piece, which has the size that their shape needs.
    pub fn is_contiguous(&self) -> bool {
        matches!(self.storage, DirectStorage::Contiguous(_))
    }

    /// False if a chunk could not be fetched. The library then finds the hole, or names the fault.
    pub fn read<T: Precision>(
        &self,
        dataset: &hdf5::Dataset,
        shape: &[usize],
        region: &[Indices],
        out: &mut [T],
    ) -> ReadResult<bool> {
        match &self.storage {
            DirectStorage::Contiguous(file) => {
                let read =
                    |to: &mut _| Ok(file.read_region(shape, self.item.width, region, 0, to)?);
                self.item.numbers(out, read).map(|()| true)
            }
            DirectStorage::Chunked { chunks, filters, bytes } => {
                chunks.read(region, out, |corner| self.decode(dataset, corner, filters, *bytes))
            }
        }
    }

    fn decode(
        &self,
        dataset: &hdf5::Dataset,
        corner: &[usize],
        filters: &[Filter],
        size: usize,
    ) -> Decoded {
        // A filter can make noise a little larger.
        let (most, mut bytes) = (size + size / 16 + 1024, vec![]);
        let Some(skipped) = raw::read_chunk(dataset, corner, 2 * most, &mut bytes) else {
            return Ok(None);
        };
        for (_, filter) in filters.iter().enumerate().rev().filter(|(at, _)| skipped >> at & 1 == 0)
        {
            bytes = filter.undo(&bytes, most)?;
        }
        if bytes.len() != size {
            return Err(ReadError::of_sample("a chunk has the wrong size"));
        }
        self.item.unswap(&mut bytes);
        Ok(Some(bytes))
    }
}

/// The filter with this registered number, for values of `width` bytes.
fn filter(id: i32, width: usize) -> Option<Filter> {
    Some(match id {
        1 => Filter::Zlib,
        2 => Filter::Shuffle(width),
        3 => Filter::Fletcher32,
        32000 => Filter::Lzf,
        plugins::BLOSC => Filter::Blosc,
        plugins::ZSTANDARD => Filter::Zstandard,
        _ => return None,
    })
}

/// The byte order of a type, if it is one of the usual ones in all else.
fn is_big_endian(stored: &Datatype) -> Option<bool> {
    let usual = Datatype::from_descriptor(&stored.to_descriptor().ok()?).ok()?;
    let order = stored.byte_order();
    let is_usual = *stored == usual || *stored == usual.with_byte_order(order).ok()?;
    is_usual.then_some(order == ByteOrder::BigEndian)
}
