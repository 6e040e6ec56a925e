//! Finds the parts of a dataset that hold no values. The library reads them as its fill value,
//! usually 0, which would pass for a prediction.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use hdf5::dataset::Layout;
use hdf5::plist::DatasetCreate;
use itertools::Itertools;

use super::raw::{self, Blocks, Mapping};
use crate::run::{Run, each_index, strides};

/// Where a dataset can have holes.
pub(super) enum Holes {
    Nowhere,
    Everywhere,
    InChunks(Chunks),
    /// Wherever none of a virtual dataset's sources gives values.
    BetweenSources(Vec<Source>),
}

pub(super) struct Chunks {
    shape: Vec<usize>,
    /// The size of each, if there is no filter to change it.
    bytes: Option<usize>,
    are_all_stored: OnceLock<bool>,
}

pub(super) struct Source {
    mapping: Mapping,
    is_there: OnceLock<bool>,
}

/// Some of a box: the positions along each of its runs.
type Part = Vec<Vec<usize>>;

impl Holes {
    pub fn of(dataset: &hdf5::Dataset, properties: &DatasetCreate) -> Self {
        match properties.layout() {
            Layout::Chunked => {
                Chunks::of(dataset, properties).map_or(Holes::Nowhere, Holes::InChunks)
            }
            Layout::Virtual => sources(properties).map_or(Holes::Nowhere, Holes::BetweenSources),
            _ if dataset.storage_size() == 0 && properties.external().is_empty() => {
                Holes::Everywhere
            }
            _ => Holes::Nowhere,
        }
    }

    /// Which values of a box were written, in row-major order. Nothing if all were.
    pub fn written(&self, dataset: &hdf5::Dataset, runs: &[Run]) -> Option<Vec<bool>> {
        let parts = match self {
            Holes::Nowhere => return None,
            Holes::Everywhere => vec![],
            Holes::InChunks(chunks) => chunks.stored_parts(dataset, runs)?,
            Holes::BetweenSources(sources) => {
                let parts = sources.iter().filter_map(|source| Some((source, source.part(runs)?)));
                let parts = parts.filter(|(source, _)| source.is_there(dataset));
                parts.map(|(_, part)| part).collect()
            }
        };
        let is_all = |part: &Part| part.iter().zip(runs).all(|(at, run)| at.len() == run.count);
        if parts.iter().any(is_all) {
            return None;
        }
        let strides = strides(runs.iter().map(|run| run.count));
        let mut written = vec![false; runs.iter().map(|run| run.count).product()];
        for part in parts {
            let Some((last, outer)) = part.split_last() else { continue };
            each_index(&outer.iter().map(Vec::len).collect_vec(), |at| {
                let start: usize = (0..at.len()).map(|d| outer[d][at[d]] * strides[d]).sum();
                last.iter().for_each(|position| written[start + position] = true);
                Some(())
            });
        }
        written.contains(&false).then_some(written)
    }

    /// Why a box that has a hole has it.
    pub fn explain(&self, dataset: &hdf5::Dataset, runs: &[Run]) -> String {
        let Holes::BetweenSources(sources) = self else {
            return "they were never written".to_owned();
        };
        match sources.iter().find(|source| source.part(runs).is_some() && !source.is_there(dataset))
        {
            Some(Source { mapping: Mapping { file, dataset, .. }, .. }) => {
                format!("their source, `{dataset}` in {file}, is missing or was never written")
            }
            None => "the virtual dataset has no source for them".to_owned(),
        }
    }
}

impl Chunks {
    fn of(dataset: &hdf5::Dataset, properties: &DatasetCreate) -> Option<Self> {
        let shape = properties.chunk().filter(|shape| !shape.contains(&0))?;
        let bytes = shape.iter().copied().fold(dataset.dtype().ok()?.size(), usize::saturating_mul);
        let is_plain = properties.get_filters().is_ok_and(|filters| filters.is_empty());
        Some(Self { shape, bytes: is_plain.then_some(bytes), are_all_stored: OnceLock::new() })
    }

    /// The parts of a box in the chunks that are stored. Nothing if all of them are.
    fn stored_parts(&self, dataset: &hdf5::Dataset, runs: &[Run]) -> Option<Vec<Part>> {
        let cuts = runs.iter().zip(&self.shape).map(|(run, &len)| run.by_chunk(len)).collect_vec();
        let all = || cuts.iter().map(|cut| cut.iter()).multi_cartesian_product();
        let corners = all().map(|pieces| pieces.iter().map(|piece| piece.corner).collect_vec());
        let stored = corners.map(|corner| self.is_stored(dataset, &corner)).collect_vec();
        stored.contains(&false).then(|| {
            let kept = all().zip(stored).filter(|(_, is_stored)| *is_stored);
            kept.map(|(pieces, _)| pieces.iter().map(|p| p.positions().collect()).collect())
                .collect()
        })
    }

    /// Without filters only reading a chunk tells, which a dataset of the full size is spared.
    fn is_stored(&self, dataset: &hdf5::Dataset, corner: &[usize]) -> bool {
        let Some(bytes) = self.bytes else { return raw::has_size(dataset, corner) };
        let has_full_size = || {
            let counts =
                dataset.shape().into_iter().zip(&self.shape).map(|(len, &own)| len.div_ceil(own));
            dataset.storage_size() == counts.fold(bytes, usize::saturating_mul) as u64
        };
        *self.are_all_stored.get_or_init(has_full_size)
            || raw::read_chunk(dataset, corner, bytes, &mut vec![]).is_some()
    }
}

fn sources(properties: &DatasetCreate) -> Option<Vec<Source>> {
    let source = |mapping| Source { mapping, is_there: OnceLock::new() };
    Some(raw::mappings(properties)?.into_iter().map(source).collect())
}

impl Source {
    /// The part of a box that it fills, if any.
    fn part(&self, runs: &[Run]) -> Option<Part> {
        let along = |(dimension, run): (usize, &Run)| {
            let slice = self.mapping.place.get(dimension);
            let inside = |at: &usize| slice.is_none_or(|s| selects(s, run.start + at * run.step));
            Some((0..run.count).filter(inside).collect_vec()).filter(|at| !at.is_empty())
        };
        runs.iter().enumerate().map(along).collect()
    }

    fn is_there(&self, virtual_dataset: &hdf5::Dataset) -> bool {
        *self.is_there.get_or_init(|| {
            let places = self.places(Path::new(&virtual_dataset.filename()));
            let file = places.iter().find_map(|path| hdf5::File::open(path).ok());
            let source = file.and_then(|file| file.dataset(&self.mapping.dataset).ok());
            source.is_some_and(|source| {
                source.storage_size() > 0 || source.layout() == Layout::Virtual
            })
        })
    }

    /// Where the library looks for the file, in its order.
    fn places(&self, own: &Path) -> Vec<PathBuf> {
        let named = Path::new(&self.mapping.file);
        if self.mapping.file == "." {
            return vec![own.to_owned()];
        }
        let folder = own.parent().unwrap_or(own);
        let prefix = std::env::var("HDF5_VDS_PREFIX").unwrap_or_default();
        let prefix = prefix.replace("${ORIGIN}", &Path::new(".").join(folder).to_string_lossy());
        let mut folders = prefix.split_terminator(':').map(PathBuf::from).collect_vec();
        folders.extend([folder.to_owned(), PathBuf::new()]);
        folders.extend(own.canonicalize().ok().and_then(|own| Some(own.parent()?.to_owned())));
        let name = named.file_name().filter(|_| named.is_absolute()).map_or(named, Path::new);
        let first = named.is_absolute().then(|| named.to_owned());
        first.into_iter().chain(folders.iter().map(|folder| folder.join(name))).collect()
    }
}

fn selects(&Blocks { start, step, count, len }: &Blocks, index: usize) -> bool {
    let Some(offset) = (index as u64).checked_sub(start) else { return false };
    // A lone block may be longer than its step.
    let block = (offset / step.max(1)).min(count - 1);
    offset - block * step < len
}
