//! A Zarr array, whose chunks zarrs finds and decodes. A chunk that is left out holds the fill value.

use std::iter::zip;
use std::sync::atomic::{AtomicBool, Ordering};

use common::{ReadError, ReadResult, ensure, file_error};
use itertools::Itertools;
use zarrs::array::{
    Array, ArrayBytes, ArrayError, ArrayMetadata, ArrayShardedExt, ArrayShardedReadableExt,
    ArrayShardedReadableExtCache, ArraySubset, CodecError, CodecOptions,
};
use zarrs::storage::{ReadableStorage, ReadableStorageTraits, StorageError};

use super::codec;
use super::metadata::Metadata;
use crate::array::{ArrayReader, Attribute, ReadRegion, is_absurdly_large};
use crate::chunks::{Chunks, chunk_bytes};
use crate::item::Item;
use crate::{Dataset, Indices, Precision};

/// Along one dimension, or in one shard. Hourly chunks reach this after 478 years.
const MOST_CHUNKS: usize = 1 << 22;

/// What zarrs keeps of a text of any length, beside its letters.
const TEXT_WIDTH: usize = 8;

pub(super) struct ZarrArray {
    metadata: Metadata,
    shape: Vec<usize>,
    /// Nothing for texts of any length.
    item: Option<Item>,
    /// The shape of what is decoded together, which may be a part of a shard.
    chunk: Vec<usize>,
    array: Array<dyn ReadableStorageTraits>,
    shard_indexes: ArrayShardedReadableExtCache,
}

impl ZarrArray {
    /// `node` is its path in the storage, from `/`.
    pub fn open(
        storage: ReadableStorage,
        node: &str,
        metadata: Metadata,
        shape: Vec<usize>,
    ) -> ReadResult<Self> {
        codec::register();
        let item = metadata.item()?;
        let width = item.as_ref().map_or(TEXT_WIDTH, |item| item.width);
        let absurd = |what: &str, shape: &[usize]| {
            format!("it claims {what} ({}); its metadata are damaged", shape.iter().join(", "))
        };
        let is_sound = !is_absurdly_large(&shape, width) && width <= 1 << 16;
        ensure!(is_sound, "{}", absurd("a petabyte or more, with the shape", &shape));
        let document = metadata.for_zarrs(item.as_ref());
        let parsed = match document["zarr_format"].as_u64() {
            Some(2) => serde_json::from_value(document).map(ArrayMetadata::V2),
            _ => serde_json::from_value(document).map(ArrayMetadata::V3),
        };
        let parsed = parsed.map_err(|cause| file_error!("its metadata are damaged ({cause})"))?;
        let array = Array::new_with_metadata(storage, node, parsed).map_err(|cause| {
            file_error!("{cause}; save it again with zarr-python's default codecs")
        })?;

        let grid = &metadata.0["chunk_grid"]["name"];
        ensure!(grid.is_null() || grid == "regular", "its chunks differ in shape; make them alike");
        let outer = metadata.0.get("chunks");
        let outer = outer.unwrap_or(&metadata.0["chunk_grid"]["configuration"]["chunk_shape"]);
        let outer: Vec<usize> =
            serde_json::from_value(outer.clone()).map_err(ReadError::of_file)?;
        let inner = array.effective_subchunk_shape();
        let chunk = inner.map_or(outer.clone(), |it| it.iter().map(|len| len.get() as _).collect());
        ensure!(
            chunk_bytes(&chunk, width).is_some(),
            "its chunks have the shape ({}), and the limit is 2 GiB each; save it with smaller ones",
            chunk.iter().join(", ")
        );
        let counts = |lens: &[usize]| zip(lens, &chunk).map(|(a, b)| a.div_ceil(*b)).collect_vec();
        let in_shard = counts(&outer).into_iter().fold(1, usize::saturating_mul);
        let most = counts(&shape).into_iter().fold(in_shard, usize::max);
        ensure!(
            most <= MOST_CHUNKS,
            "it has {most} chunks along one dimension or in one shard, and the limit is {MOST_CHUNKS}"
        );
        let divides = chunk.len() == outer.len() && zip(&outer, &chunk).all(|(a, b)| a % b == 0);
        ensure!(divides, "{}", absurd("shards that its chunks do not fill, of the shape", &outer));
        let shard_indexes = ArrayShardedReadableExtCache::new(&array);
        Ok(Self { metadata, shape, item, chunk, array, shard_indexes })
    }

    pub fn into_dataset(self, path: &str) -> ReadResult<Dataset> {
        let text = || file_error!("`{path}` holds text, not numbers");
        let scalar = self.item.as_ref().ok_or_else(text)?.scalar(path)?;
        let (shape, chunk, mut names) =
            (self.shape.clone(), self.chunk.clone(), self.metadata.dimensions());
        names.resize(shape.len(), String::new());
        let numbers = ZarrNumbers {
            chunks: Chunks::new(chunk.clone(), scalar).expect("their size was checked"),
            is_zero_missing: self.metadata.fill_as_missing() == Some(0.0),
            met_a_zero: false.into(),
            array: self,
        };
        let mut dataset = Dataset::new(path, shape, scalar, numbers)?;
        (dataset.chunk, dataset.dimensions) = (Some(chunk), names);
        Ok(dataset)
    }

    /// Every value, as text.
    pub fn texts(&self) -> ReadResult<Vec<String>> {
        let width = self.item.as_ref().map_or(TEXT_WIDTH, |item| item.width);
        ensure!(chunk_bytes(&self.shape, width).is_some(), "it is empty, or has over 2 GiB");
        let all = ArraySubset::new_with_shape(self.array.shape().to_vec());
        let bytes: ArrayBytes =
            self.array.retrieve_array_subset_opt(&all, &serial()).map_err(blame)?;
        if let Some(item) = &self.item {
            return Ok(item.texts(bytes.into_fixed().map_err(ReadError::of_file)?.into_owned()));
        }
        let (letters, ends) = bytes.into_variable().map_err(ReadError::of_file)?.into_parts();
        let text =
            |&[start, end]: &[usize; 2]| String::from_utf8_lossy(&letters[start..end]).into();
        Ok(ends.array_windows().map(text).collect())
    }

    fn decode(&self, corner: &[usize]) -> ReadResult<Vec<u8>> {
        let at = zip(corner, &self.chunk).map(|(start, len)| (start / len) as u64).collect_vec();
        let bytes: ArrayBytes =
            self.array.retrieve_subchunk_opt(&self.shard_indexes, &at, &serial()).map_err(blame)?;
        Ok(bytes.into_fixed().map_err(ReadError::of_file)?.into_owned())
    }
}

/// The threads are already at work on other chunks.
fn serial() -> CodecOptions {
    CodecOptions::default().with_concurrent_target(1)
}

/// Unless the machine is at fault, an error spoils the samples of one chunk alone.
fn blame(error: ArrayError) -> ReadError {
    match error {
        ArrayError::StorageError(cause)
        | ArrayError::CodecError(CodecError::StorageError(cause)) => Some(storage_error(cause))
            .filter(ReadError::is_of_machine)
            .unwrap_or_else(|| ReadError::of_sample("a chunk is cut short, or is no file")),
        ArrayError::CodecError(CodecError::Other(why)) => ReadError::of_sample(why),
        other => ReadError::of_sample(format!("a chunk is damaged: {other}")),
    }
}

pub(super) fn storage_error(error: StorageError) -> ReadError {
    match error {
        StorageError::IOError(cause) => match cause.raw_os_error() {
            Some(number) => std::io::Error::from_raw_os_error(number).into(),
            None => std::io::Error::from(cause.kind()).into(),
        },
        other => ReadError::of_file(other),
    }
}

struct ZarrNumbers {
    array: ZarrArray,
    chunks: Chunks,
    /// Few mean this, so it is named as the cause of their NaNs.
    is_zero_missing: bool,
    met_a_zero: AtomicBool,
}

impl ReadRegion for ZarrNumbers {
    fn read<T: Precision>(&self, region: &[Indices], out: &mut [T]) -> ReadResult<()> {
        self.chunks.read(region, out, |corner| self.array.decode(corner).map(Some))?;
        if self.is_zero_missing && out.iter().any(|&value| value.into() == 0.0) {
            self.met_a_zero.store(true, Ordering::Relaxed);
        }
        Ok(())
    }
}

impl ArrayReader for ZarrNumbers {
    fn check_written(&self, region: &dyn Fn() -> Vec<Indices>) -> ReadResult<()> {
        if !self.met_a_zero.load(Ordering::Relaxed) {
            return Ok(());
        }
        let region = region();
        let mut values = vec![0.0_f64; region.iter().map(|indices| indices.count).product()];
        self.read(&region, &mut values)?;
        let why = "its `fill_value` is 0, so that xarray takes every 0 as missing; \
                   if zeros are data, set it to null in its .zarray";
        if values.contains(&0.0) { Err(ReadError::of_sample(why)) } else { Ok(()) }
    }

    fn attribute(&self, name: &str) -> Option<Attribute> {
        let implied = self.array.item.as_ref().and_then(|item| item.attribute(name));
        implied.or_else(|| self.array.metadata.attribute(name))
    }
}
