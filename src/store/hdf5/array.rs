//! An HDF5 dataset of numbers, read directly where that is possible and by the library otherwise.

use std::sync::atomic::{AtomicBool, Ordering};

use common::{ReadError, ReadResult, bail, ensure, file_error};
use hdf5::Hyperslab;
use hdf5::SliceOrIndex::SliceCount;
use hdf5::dataset::Layout;
use hdf5::plist::DatasetCreate;
use hdf5::plist::dataset_create::FillValue;
use hdf5::types::TypeDescriptor;
use itertools::Itertools;
use ndarray::IxDyn;

use super::attributes::Attributes;
use super::direct::Direct;
use super::error::blame;
use super::holes::Holes;
use crate::array::{ArrayReader, Attribute, Buffer, Scalar, is_absurdly_large};
use crate::shared_file::SharedFile;
use crate::{Dataset, Indices, Precision};

/// The plugins that hdf5plugin and netCDF offer.
const FILTERS: [(i32, &str); 10] = [
    (4, "SZIP"),
    (307, "bzip2"),
    (32001, "Blosc"),
    (32004, "LZ4"),
    (32008, "Bitshuffle"),
    (32013, "ZFP"),
    (32015, "Zstandard"),
    (32017, "SZ"),
    (32024, "SZ3"),
    (32026, "Blosc2"),
];

pub(super) struct Hdf5Array {
    shape: Vec<usize>,
    scalar: Scalar,
    is_in_other_files: bool,
    attributes: Attributes,
    default_fill: Option<f64>,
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
        let is_in_other_files = library.filename() != parent.filename()
            || layout == Layout::Virtual
            || !properties.external().is_empty();
        let direct = if is_in_other_files { None } else { Direct::of(&library, &shape, file) };
        // Opening is most of the work where each small sample has a group, so none is done twice.
        let is_whole = direct.as_ref().is_some_and(Direct::is_contiguous);
        // The library would read on into whatever follows the dataset.
        let bytes = (scalar.width() * shape.iter().product::<usize>()) as u64;
        if !is_whole
            && matches!(layout, Layout::Contiguous | Layout::Compact)
            && (1..bytes).contains(&library.storage_size())
        {
            bail!("`{path}` is damaged (its shape is larger than its storage)");
        }
        Ok(Self {
            direct,
            shape,
            scalar,
            is_in_other_files,
            attributes: Attributes::of(&library),
            default_fill: default_fill(&properties, scalar),
            holes: if is_whole { Holes::Nowhere } else { Holes::of(&library, &properties) },
            met_a_hole: AtomicBool::new(false),
            file: file.clone(),
            library,
        })
    }

    pub fn into_dataset(self, path: &str) -> ReadResult<Dataset> {
        let chunk = self.library.chunk().filter(|chunk| chunk.len() == self.shape.len());
        let dimensions = self.attributes.dimensions(self.shape.len(), path);
        let is_in_other_files = self.is_in_other_files;
        let mut dataset = Dataset::new(path, self.shape.clone(), self.scalar, self)?;
        (dataset.chunk, dataset.dimensions) = (chunk, dimensions);
        dataset.is_in_other_files = is_in_other_files;
        Ok(dataset)
    }

    /// The direct path declines a hole, so whole files pay nothing for the search for one.
    fn read_either_way<T: Precision>(&self, region: &[Indices], out: &mut [T]) -> ReadResult<()> {
        self.read_directly(region, out).map_or_else(|| self.read_by_library(region, out), Ok)
    }

    pub fn read_directly<T: Precision>(&self, region: &[Indices], out: &mut [T]) -> Option<()> {
        self.direct.as_ref()?.read(&self.library, &self.shape, region, out)
    }

    pub fn read_by_library<T: Precision>(
        &self,
        region: &[Indices],
        out: &mut [T],
    ) -> ReadResult<()> {
        let slice = |&Indices { start, step, count }| SliceCount { start, step, block: 1, count };
        let slab = Hyperslab::from(region.iter().map(slice).collect_vec());
        let values = match region {
            [] => self.library.read_dyn::<T>(),
            _ => self.library.read_slice::<T, _, IxDyn>(slab),
        };
        // The library reads past a file's end as zeros, so it would not notice.
        ensure!(!self.file.has_shrunk(), "{}", ReadError::CUT_SHORT);
        let of_data = |cause: &str| self.missing_filter().unwrap_or(ReadError::of_sample(cause));
        let values = values.map_err(|error| blame(error, of_data))?;
        let values = values.as_slice().filter(|values| values.len() == out.len());
        out.copy_from_slice(values.ok_or_else(|| file_error!("its size changed"))?);
        if let Some(written) = self.holes.written(&self.library, region)? {
            self.met_a_hole.store(true, Ordering::Relaxed);
            T::buffer(out).update(|at, value| if written[at] { value } else { f64::NAN });
        }
        Ok(())
    }

    fn missing_filter(&self) -> Option<ReadError> {
        let id = self.library.filters().into_iter().find(|filter| !filter.is_available())?.id();
        let name = FILTERS.iter().find(|(known, _)| *known == id);
        let name = name.map_or(String::new(), |(_, name)| format!(", {name}"));
        Some(file_error!(
            "it needs HDF5 filter {id}{name}, which is not built in; \
             save it with gzip, LZF or no compression"
        ))
    }
}

impl ArrayReader for Hdf5Array {
    fn read(&self, region: &[Indices], out: Buffer) -> ReadResult<()> {
        match out {
            Buffer::Single(out) => self.read_either_way(region, out),
            Buffer::Double(out) => self.read_either_way(region, out),
        }
    }

    fn check_written(&self, region: &dyn Fn() -> Vec<Indices>) -> ReadResult<()> {
        match self.met_a_hole.load(Ordering::Relaxed) {
            true => self.holes.check(&self.library, &region()),
            false => Ok(()),
        }
    }

    fn attribute(&self, name: &str) -> Option<Attribute> {
        match (self.attributes.value(name), self.default_fill) {
            (Some(Attribute::Numbers(numbers)), _) => Some(Attribute::Numbers(numbers)),
            (_, Some(fill)) if name == "_FillValue" => Some(Attribute::Numbers(vec![fill])),
            (value, _) => value,
        }
    }
}

/// With no `_FillValue`, netCDF puts a value of its own wherever one is masked or not written, and
/// records it as HDF5's fill value. By convention, bytes have none.
fn default_fill(properties: &DatasetCreate, scalar: Scalar) -> Option<f64> {
    let default = match scalar {
        Scalar::Float(4 | 8) => 9.969_209_968_386_869e36,
        Scalar::Signed(2) => -32_767.0,
        Scalar::Signed(4) => -2_147_483_647.0,
        Scalar::Signed(8) => -9_223_372_036_854_775_806.0,
        Scalar::Unsigned(2) => 65_535.0,
        Scalar::Unsigned(4) => 4_294_967_295.0,
        Scalar::Unsigned(8) => 18_446_744_073_709_551_614.0,
        _ => return None,
    };
    let is_set = properties.fill_value_defined() == FillValue::UserDefined;
    (is_set && properties.fill_value_as::<f64>() == Some(default)).then_some(default)
}
