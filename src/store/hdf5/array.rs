//! An HDF5 dataset of numbers, read directly where that is possible and by the library otherwise.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use common::{ReadError, ReadResult, bail, ensure, file_error};
use hdf5::Hyperslab;
use hdf5::SliceOrIndex::SliceCount;
use hdf5::dataset::Layout;
use hdf5::plist::DatasetCreate;
use hdf5::plist::dataset_create::{AllocTime, ExternalFile, FillValue};
use hdf5::types::TypeDescriptor;
use itertools::Itertools;
use ndarray::IxDyn;

use super::attributes::Attributes;
use super::direct::Direct;
use super::error::blame;
use super::holes::{Holes, source_files};
use super::netcdf;
use crate::array::{ArrayReader, Attribute, ReadRegion, Scalar, is_absurdly_large};
use crate::cf::default_fill;
use crate::shared_file::SharedFile;
use crate::{Dataset, Indices, Precision};

/// An unlimited dimension that claims to be longer is damaged.
const MOST_UNWRITTEN: usize = 1 << 26;

/// The other plugins that hdf5plugin and netCDF offer.
const FILTERS: [(i32, &str); 8] = [
    (4, "SZIP"),
    (307, "bzip2"),
    (32004, "LZ4"),
    (32008, "Bitshuffle"),
    (32013, "ZFP"),
    (32017, "SZ"),
    (32024, "SZ3"),
    (32026, "Blosc2"),
];

pub(super) struct Hdf5Array {
    shape: Vec<usize>,
    scalar: Scalar,
    other_files: Vec<PathBuf>,
    prefill: Option<f64>,
    is_netcdf: bool,
    attributes: Attributes,
    implied_fill: Option<f64>,
    direct: Option<Direct>,
    holes: Holes,
    met_a_hole: AtomicBool,
    file: SharedFile,
    library: hdf5::Dataset,
}

impl Hdf5Array {
    /// `library` was found at `path` in `parent`, which `file` has open too.
    pub fn open(
        parent: &hdf5::File,
        file: &SharedFile,
        library: hdf5::Dataset,
        path: &str,
    ) -> ReadResult<Self> {
        let damaged = |error| blame(error, |cause| file_error!("`{path}` is damaged ({cause})"));
        let shape = library.get_shape().map_err(damaged)?;
        let scalar = match library.dtype().map_err(damaged)?.to_descriptor() {
            Ok(TypeDescriptor::Float(size)) => Scalar::Float(size as usize),
            Ok(TypeDescriptor::Integer(size)) => Scalar::Signed(size as usize),
            Ok(TypeDescriptor::Unsigned(size)) => Scalar::Unsigned(size as usize),
            Ok(TypeDescriptor::Boolean) => Scalar::Boolean,
            _ => bail!("`{path}` does not hold floats of up to 64 bits, integers or booleans"),
        };
        ensure!(
            !is_absurdly_large(&shape, scalar.width()),
            "`{path}` claims the shape ({}), a petabyte or more; its header is damaged",
            shape.iter().join(", ")
        );
        let properties = library.dcpl().map_err(damaged)?;
        let layout = properties.layout();
        let bytes = (scalar.width() * shape.iter().product::<usize>()) as u64;
        let mut other_files = external_files(&library, &properties, bytes)
            .map_err(|error| error.reworded(|why| format!("`{path}` cannot be read: {why}")))?;
        let holder = library.filename();
        if layout == Layout::Virtual {
            other_files.extend(source_files(holder.as_ref(), &properties));
        }
        other_files.extend((holder != parent.filename()).then(|| holder.into()));
        let own_file = Some(file).filter(|_| other_files.is_empty());
        let direct = Direct::of(&library, &properties, (&shape, scalar), own_file);
        // Opening is most of the work where each small sample has a group, so none is done twice.
        let is_whole = direct.as_ref().is_some_and(Direct::is_contiguous);
        // The library would read on into whatever follows the dataset.
        if !is_whole
            && matches!(layout, Layout::Contiguous | Layout::Compact)
            && (1..bytes).contains(&library.storage_size())
        {
            bail!("`{path}` is damaged (its shape is larger than its storage)");
        }
        let attributes = Attributes::of(&library);
        let is_netcdf =
            attributes.has("DIMENSION_LIST") && netcdf::is_variable(parent, &attributes);
        let is_early = layout == Layout::Chunked && properties.alloc_time() == AllocTime::Early;
        Ok(Self {
            direct,
            shape,
            scalar,
            other_files,
            prefill: is_early.then(|| properties.fill_value_as().unwrap_or(0.0)),
            is_netcdf,
            attributes,
            implied_fill: implied_fill(&properties, scalar, is_netcdf),
            holes: if is_whole { Holes::Nowhere } else { Holes::of(&library, &properties) },
            met_a_hole: AtomicBool::new(false),
            file: file.clone(),
            library,
        })
    }

    pub fn into_dataset(self, path: &str) -> ReadResult<Dataset> {
        let chunk = self.library.chunk().filter(|chunk| chunk.len() == self.shape.len());
        let dimensions = self.attributes.dimensions(self.shape.len(), path);
        let lens = dimensions.iter().enumerate().map(|(at, name)| self.full_len(at, name, path));
        let (lens, other_files, prefill) =
            (lens.collect_vec(), self.other_files.clone(), self.prefill);
        let mut dataset = Dataset::new(path, self.shape.clone(), self.scalar, self)?;
        (dataset.chunk, dataset.dimensions) = (chunk, dimensions);
        (dataset.other_files, dataset.prefill) = (other_files, prefill);
        for (dimension, len) in lens.into_iter().enumerate() {
            len.into_iter().for_each(|len| dataset.pick(dimension, (0..len).collect()));
        }
        Ok(dataset)
    }

    /// The length of a dimension, if it goes on beyond what was written of this dataset.
    fn full_len(&self, dimension: usize, name: &str, path: &str) -> Option<usize> {
        let space = self.is_netcdf.then(|| self.library.space().ok())??;
        space.maxdims().get(dimension)?.is_none().then_some(())?;
        let len = netcdf::unlimited_len(&self.library.file().ok()?, path, name)?;
        (self.shape[dimension] < len && len <= MOST_UNWRITTEN).then_some(len)
    }

    /// False if the library has to read it.
    pub fn read_directly<T: Precision>(
        &self,
        region: &[Indices],
        out: &mut [T],
    ) -> ReadResult<bool> {
        let read = |direct: &Direct| direct.read(&self.library, &self.shape, region, out);
        let read = self.direct.as_ref().map_or(Ok(false), read);
        ensure!(read.is_ok() || !self.file.has_shrunk(), "{}", ReadError::CUT_SHORT);
        read
    }

    pub fn read_by_library<T: Precision>(
        &self,
        region: &[Indices],
        out: &mut [T],
    ) -> ReadResult<()> {
        let slice = |&Indices { start, step, count }| SliceCount { start, step, block: 1, count };
        let slab = Hyperslab::from(region.iter().map(slice).collect_vec());
        // A source that the library had no handle for is read as the fill value. The lock is kept
        // until that is ruled out, so that no other thread closes its sources in between.
        let (values, handles) = hdf5::sync::sync(|| {
            let values = match region {
                [] => self.library.read_dyn::<T>(),
                _ => self.library.read_slice::<T, _, IxDyn>(slab),
            };
            (values, (!self.other_files.is_empty()).then(|| self.file.check_spare_handles()))
        });
        // The library reads past a file's end as zeros, so it would not notice.
        ensure!(!self.file.has_shrunk(), "{}", ReadError::CUT_SHORT);
        let of_data = |cause: &str| self.missing_filter().unwrap_or(ReadError::of_sample(cause));
        let values = values.map_err(|error| blame(error, of_data))?;
        let values = values.as_slice().filter(|values| values.len() == out.len());
        out.copy_from_slice(values.ok_or_else(|| file_error!("its size changed"))?);
        handles.transpose()?;
        if let Some(written) = self.holes.written(&self.library, region)? {
            self.met_a_hole.store(true, Ordering::Relaxed);
            let holes = out.iter_mut().zip(written).filter(|(_, is_written)| !is_written);
            holes.for_each(|(value, _)| *value = T::of(f64::NAN));
        }
        Ok(())
    }

    fn missing_filter(&self) -> Option<ReadError> {
        let id = self.library.filters().into_iter().find(|filter| !filter.is_available())?.id();
        let name = FILTERS.iter().find(|(known, _)| *known == id);
        let name = name.map_or(String::new(), |(_, name)| format!(", {name}"));
        Some(file_error!(
            "it needs HDF5 filter {id}{name}, which is not built in; \
             save it with gzip, Zstandard or Blosc"
        ))
    }
}

impl ReadRegion for Hdf5Array {
    /// The direct path declines a hole, so whole files pay nothing for the search for one.
    fn read<T: Precision>(&self, region: &[Indices], out: &mut [T]) -> ReadResult<()> {
        if self.read_directly(region, out)? { Ok(()) } else { self.read_by_library(region, out) }
    }
}

impl ArrayReader for Hdf5Array {
    fn scale(&self, dimension: usize, name: &str) -> ReadResult<Option<Dataset>> {
        let scale = self.attributes.scales().nth(dimension).flatten();
        // One in a linked file cannot be read through this file's handle.
        let is_readable = |scale: &hdf5::Dataset| {
            self.other_files.is_empty() && !Attributes::of(scale).mark_a_bare_dimension()
        };
        let open =
            |(scale, parent)| Self::open(&parent, &self.file, scale, name)?.into_dataset(name);
        scale.filter(is_readable).zip(self.library.file().ok()).map(open).transpose()
    }

    fn check_written(&self, region: &dyn Fn() -> Vec<Indices>) -> ReadResult<()> {
        match self.met_a_hole.load(Ordering::Relaxed) {
            true => self.holes.check(&self.library, &region()),
            false => Ok(()),
        }
    }

    fn attribute(&self, name: &str) -> Option<Attribute> {
        match (self.attributes.value(name), self.implied_fill) {
            (None | Some(Attribute::Other), Some(fill)) if name == "_FillValue" => {
                Some(Attribute::Numbers(vec![fill]))
            }
            (value, _) => value,
        }
    }
}

/// What marks a value as missing where there is no `_FillValue`: netCDF's default, or a fill value
/// of HDF5's that no one would take for data.
fn implied_fill(properties: &DatasetCreate, scalar: Scalar, is_netcdf: bool) -> Option<f64> {
    let default = default_fill(scalar);
    let is_set = properties.fill_value_defined() == FillValue::UserDefined;
    let fill = is_set.then(|| properties.fill_value_as::<f64>()).flatten();
    let is_marker = |fill: &f64| Some(*fill) == default || *fill <= -999.0 || *fill >= 1e20;
    fill.filter(is_marker).or(default.filter(|_| is_netcdf))
}

/// The files in which a dataset keeps its raw bytes. The library reads past their ends as zeros.
fn external_files(
    dataset: &hdf5::Dataset,
    properties: &DatasetCreate,
    mut needed: u64,
) -> ReadResult<Vec<PathBuf>> {
    let mut paths = vec![];
    for ExternalFile { name, offset, size } in properties.external() {
        let folder = dataset.dapl().map(|access| access.efile_prefix()).unwrap_or_default();
        // A size of 0 stands for no limit.
        let held = if size == 0 { needed } else { needed.min(size as u64) };
        let path = Path::new(&folder).join(&name);
        let about = |why: &str| format!("its values lie in {name}, and {why}");
        if held > 0 {
            let len = File::open(&path).and_then(|file| file.metadata()).map(|about| about.len());
            let len = len.map_err(|cause| ReadError::from(cause).reworded(about))?;
            ensure!(len >= held.saturating_add(offset as u64), "{}", about(ReadError::CUT_SHORT));
            paths.push(path);
        }
        needed -= held;
    }
    Ok(paths)
}
