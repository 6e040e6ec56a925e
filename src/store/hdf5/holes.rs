//! Finds the parts of a dataset that hold no values. The library reads them as its fill value,
//! usually 0, which would pass for a prediction.

use std::iter::zip;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use common::{Optional, ReadError, ReadResult};
use hdf5::dataset::Layout;
use hdf5::plist::DatasetCreate;
use itertools::Itertools;

use super::open::{find_named, open};
use super::raw::{self, Blocks, Mapping};
use crate::region::{Indices, chunk_parts, each_index, strides};

const VDS_PREFIX: &str = "HDF5_VDS_PREFIX";

/// Where a dataset can have holes.
pub(super) enum Holes {
    Nowhere,
    Everywhere,
    InChunks(ChunkIndex),
    /// Wherever none of a virtual dataset's sources gives values.
    BetweenSources(Vec<VirtualSource>),
}

pub(super) struct ChunkIndex {
    shape: Vec<usize>,
    /// The size of each chunk, if there is no filter to change it.
    bytes: Option<usize>,
    are_all_stored: OnceLock<bool>,
}

pub(super) struct VirtualSource {
    mapping: Mapping,
    is_there: OnceLock<ReadResult<bool>>,
}

/// A part of a region, as its positions along each dimension.
type Positions = Vec<Vec<usize>>;

impl Holes {
    pub fn of(dataset: &hdf5::Dataset, properties: &DatasetCreate) -> Self {
        match properties.layout() {
            Layout::Chunked => {
                ChunkIndex::of(dataset, properties).map_or(Holes::Nowhere, Holes::InChunks)
            }
            Layout::Virtual => sources(properties).map_or(Holes::Nowhere, Holes::BetweenSources),
            _ if dataset.storage_size() == 0 && properties.external().is_empty() => {
                Holes::Everywhere
            }
            _ => Holes::Nowhere,
        }
    }

    /// Which values of a region were written, in row-major order. Nothing if all were.
    pub fn written(
        &self,
        dataset: &hdf5::Dataset,
        region: &[Indices],
    ) -> ReadResult<Option<Vec<bool>>> {
        let parts = match self {
            Holes::Nowhere => return Ok(None),
            Holes::Everywhere => vec![],
            Holes::InChunks(chunks) => match chunks.stored_parts(dataset, region) {
                Some(parts) => parts,
                None => return Ok(None),
            },
            Holes::BetweenSources(sources) => {
                let mut parts = vec![];
                for source in sources {
                    if let Some(part) = source.part(region)
                        && source.is_there(dataset)?
                    {
                        parts.push(part);
                    }
                }
                parts
            }
        };
        let counts = region.iter().map(|indices| indices.count);
        let is_all = |part: &Positions| part.iter().map(Vec::len).eq(counts.clone());
        if parts.iter().any(is_all) {
            return Ok(None);
        }
        let strides = strides(counts.clone());
        let mut written = vec![false; counts.product()];
        for part in parts {
            let Some((last, outer)) = part.split_last() else { continue };
            each_index::<ReadError>(&outer.iter().map(Vec::len).collect_vec(), |at| {
                let start: usize = (0..at.len()).map(|d| outer[d][at[d]] * strides[d]).sum();
                last.iter().for_each(|position| written[start + position] = true);
                Ok(())
            })?;
        }
        Ok(written.contains(&false).then_some(written))
    }

    /// Fails with the reason if a region has a hole.
    pub fn check(&self, dataset: &hdf5::Dataset, region: &[Indices]) -> ReadResult<()> {
        if self.written(dataset, region)?.is_none() {
            return Ok(());
        }
        let Holes::BetweenSources(sources) = self else {
            return Err(ReadError::of_sample(ReadError::NEVER_WRITTEN));
        };
        let mut needed = sources.iter().filter(|source| source.part(region).is_some());
        let Some(lost) = needed.find(|source| source.is_there(dataset) != Ok(true)) else {
            return Err(ReadError::of_sample("the virtual dataset has no source for them"));
        };
        let Mapping { file, dataset, .. } = &lost.mapping;
        let why = format!("their source, `{dataset}` in {file}, is missing or was never written");
        Err(ReadError::of_sample(why))
    }
}

impl ChunkIndex {
    fn of(dataset: &hdf5::Dataset, properties: &DatasetCreate) -> Option<Self> {
        let shape = properties.chunk().filter(|shape| !shape.contains(&0))?;
        let bytes = shape.iter().copied().fold(dataset.dtype().ok()?.size(), usize::saturating_mul);
        let is_plain = properties.get_filters().is_ok_and(|filters| filters.is_empty());
        Some(Self { shape, bytes: is_plain.then_some(bytes), are_all_stored: OnceLock::new() })
    }

    /// The parts of a region in the chunks that are stored. Nothing if all of them are.
    fn stored_parts(&self, dataset: &hdf5::Dataset, region: &[Indices]) -> Option<Vec<Positions>> {
        let split = chunk_parts(region, &self.shape);
        let all = || split.iter().multi_cartesian_product();
        let corners = all().map(|parts| parts.iter().map(|part| part.corner).collect_vec());
        let stored = corners.map(|corner| self.is_stored(dataset, &corner)).collect_vec();
        let kept = all().zip(&stored).filter(|(_, is_stored)| **is_stored);
        let kept = kept.map(|(parts, _)| parts.iter().map(|part| part.positions()).collect());
        stored.contains(&false).then(|| kept.collect())
    }

    /// Without filters only reading a chunk tells, which a dataset of the full size is spared.
    fn is_stored(&self, dataset: &hdf5::Dataset, corner: &[usize]) -> bool {
        let Some(bytes) = self.bytes else { return raw::has_size(dataset, corner) };
        let has_full_size = || {
            let counts = zip(dataset.shape(), &self.shape).map(|(len, &chunk)| len.div_ceil(chunk));
            dataset.storage_size() == counts.fold(bytes, usize::saturating_mul) as u64
        };
        *self.are_all_stored.get_or_init(has_full_size)
            || raw::read_chunk(dataset, corner, bytes, &mut vec![]).is_some()
    }
}

fn sources(properties: &DatasetCreate) -> Option<Vec<VirtualSource>> {
    let source = |mapping| VirtualSource { mapping, is_there: OnceLock::new() };
    let mappings = raw::mappings(properties)?;
    mappings.iter().all(|it| it.is_placed).then(|| mappings.into_iter().map(source).collect())
}

/// The files that a virtual dataset in `file` takes its values from, whether or not they are there.
pub(super) fn source_files(file: &Path, properties: &DatasetCreate) -> Vec<PathBuf> {
    let names =
        raw::mappings(properties).into_iter().flatten().map(|mapping| mapping.file).unique();
    names
        .map(|name| find_named(file, &name, VDS_PREFIX).unwrap_or(file.with_file_name(name)))
        .collect()
}

impl VirtualSource {
    /// The part of a region that this source fills, if any.
    fn part(&self, region: &[Indices]) -> Option<Positions> {
        let along = |(dimension, indices): (usize, &Indices)| {
            let slice = self.mapping.place.get(dimension);
            let inside =
                |at: &usize| slice.is_none_or(|s| selects(s, indices.start + at * indices.step));
            Some((0..indices.count).filter(inside).collect_vec()).filter(|at| !at.is_empty())
        };
        region.iter().enumerate().map(along).collect()
    }

    fn is_there(&self, virtual_dataset: &hdf5::Dataset) -> ReadResult<bool> {
        let look = || {
            let path =
                find_named(virtual_dataset.filename().as_ref(), &self.mapping.file, VDS_PREFIX);
            let file = path.map(|path| open(&path).optional()).transpose()?.flatten();
            let source = file.and_then(|file| file.dataset(&self.mapping.dataset).ok());
            Ok(source.is_some_and(|it| it.storage_size() > 0 || it.layout() == Layout::Virtual))
        };
        self.is_there.get_or_init(look).clone()
    }
}

fn selects(&Blocks { start, step, count, len }: &Blocks, index: usize) -> bool {
    let Some(offset) = (index as u64).checked_sub(start) else { return false };
    // A lone block may be longer than its step.
    let block = (offset / step.max(1)).min(count - 1);
    offset - block * step < len
}
