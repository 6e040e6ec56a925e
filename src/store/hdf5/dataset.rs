//! A dataset of numbers, read in boxes.

use std::sync::atomic::{AtomicBool, Ordering};

use hdf5::dataset::Layout;
use hdf5::types::TypeDescriptor;
use hdf5::{Hyperslab, SliceOrIndex};
use ndarray::IxDyn;

use super::attributes::Attributes;
use super::direct::Direct;
use super::holes::Holes;
use super::packing::Packing;
use super::{File, cause};
use crate::container::{Buffer, Dataset, Reader, Scalar, check_size};
use crate::format::CUT_SHORT;
use crate::plain::Plain;
use crate::{Element, Fault, Run};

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

pub(super) struct Stored {
    shape: Vec<usize>,
    scalar: Scalar,
    lies_elsewhere: bool,
    packing: Option<Packing>,
    direct: Option<Direct>,
    holes: Holes,
    met_a_hole: AtomicBool,
    plain: Plain,
    library: hdf5::Dataset,
}

pub(super) fn open(file: &File, library: &hdf5::Dataset, path: &str) -> Result<Dataset, Fault> {
    let attributes = Attributes::of(library);
    let stored = Stored::new(file, library, &attributes, path)?;
    let (scalar, lies_elsewhere) = (stored.scalar, stored.lies_elsewhere);
    let packing = stored.packing.as_ref().filter(|packing| !packing.keeps_values());
    let step = packing.map(|packing| packing.scale.abs());
    let mut dataset = Dataset::new(path, stored.shape.clone(), scalar, stored);
    dataset.chunk = library.chunk().filter(|chunk| chunk.len() == dataset.shape.len());
    dataset.is_single &= step.is_none();
    dataset.lies_elsewhere = lies_elsewhere;
    dataset.dimensions = attributes.dimensions(dataset.shape.len(), path);
    dataset.unit = attributes.text("units").or_else(|| attributes.text("unit"));
    if let (Some(step), Scalar::Signed(_) | Scalar::Unsigned(_)) = (step, scalar) {
        dataset.rounding = step / 2.0;
    }
    Ok(dataset)
}

impl Stored {
    pub fn new(
        file: &File,
        library: &hdf5::Dataset,
        attributes: &Attributes,
        path: &str,
    ) -> Result<Self, Fault> {
        let damaged = |error| format!("`{path}` is damaged ({})", cause(&error));
        let shape = library.get_shape().map_err(damaged)?;
        let scalar = match library.dtype().map_err(damaged)?.to_descriptor() {
            Ok(TypeDescriptor::Float(size)) => Scalar::Float(size as usize),
            Ok(TypeDescriptor::Integer(size)) => Scalar::Signed(size as usize),
            Ok(TypeDescriptor::Unsigned(size)) => Scalar::Unsigned(size as usize),
            Ok(TypeDescriptor::Boolean) => Scalar::Boolean,
            _ => {
                return Err(format!(
                    "`{path}` does not hold floats of up to 64 bits, integers or booleans"
                ));
            }
        };
        check_size(path, &shape, scalar.width())?;
        let properties = library.dcpl().map_err(damaged)?;
        let layout = properties.layout();
        let lies_elsewhere = library.filename() != file.library.filename()
            || layout == Layout::Virtual
            || !properties.external().is_empty();
        let direct = if lies_elsewhere { None } else { Direct::of(library, &shape, &file.plain) };
        // Opening is most of the work where each small sample has a group, so none is done twice.
        let is_whole = direct.as_ref().is_some_and(Direct::is_contiguous);
        // The library would read on into whatever follows the dataset.
        let bytes = (scalar.width() * shape.iter().product::<usize>()) as u64;
        if !is_whole
            && matches!(layout, Layout::Contiguous | Layout::Compact)
            && (1..bytes).contains(&library.storage_size())
        {
            return Err(format!("`{path}` is damaged (its shape is larger than its storage)"));
        }
        let packing = Packing::of(attributes, &properties, scalar)
            .map_err(|why| format!("`{path}` cannot be unpacked: {why}"))?;
        Ok(Self {
            direct,
            shape,
            scalar,
            lies_elsewhere,
            packing,
            holes: if is_whole { Holes::Nowhere } else { Holes::of(library, &properties) },
            met_a_hole: AtomicBool::new(false),
            plain: file.plain.clone(),
            library: library.clone(),
        })
    }

    pub fn read_directly<T: Element>(&self, runs: &[Run], out: &mut [T]) -> Option<()> {
        self.direct.as_ref()?.read(&self.library, &self.shape, runs, out)
    }

    pub fn read_by_library<T: Element>(&self, runs: &[Run], out: &mut [T]) -> Result<(), Fault> {
        let slice = |run: &Run| SliceOrIndex::SliceCount {
            start: run.start,
            step: run.step,
            block: 1,
            count: run.count,
        };
        let values = match runs {
            [] => self.library.read_dyn::<T>(),
            _ => self.library.read_slice::<T, _, IxDyn>(Hyperslab::from(
                runs.iter().map(slice).collect::<Vec<_>>(),
            )),
        };
        // The library reads past a file's end as zeros, so it would not notice.
        if self.plain.has_shrunk() {
            return Err(CUT_SHORT.to_owned());
        }
        let values =
            values.map_err(|error| self.missing_filter().unwrap_or_else(|| cause(&error)))?;
        out.copy_from_slice(
            values
                .as_slice()
                .filter(|values| values.len() == out.len())
                .ok_or("its size changed")?,
        );
        if let Some(written) = self.holes.written(&self.library, runs) {
            self.met_a_hole.store(true, Ordering::Relaxed);
            T::buffer(out).update(|at, value| if written[at] { value } else { f64::NAN });
        }
        Ok(())
    }

    /// The direct path declines a hole, so whole files pay nothing for the search for one.
    fn read_either_way<T: Element>(&self, runs: &[Run], out: &mut [T]) -> Result<(), Fault> {
        match self.read_directly(runs, out) {
            Some(()) => Ok(()),
            None => self.read_by_library(runs, out),
        }
    }

    fn missing_filter(&self) -> Option<Fault> {
        let id = self.library.filters().into_iter().find(|filter| !filter.is_available())?.id();
        let name = FILTERS.iter().find(|(known, _)| *known == id);
        let name = name.map_or(String::new(), |(_, name)| format!(", {name}"));
        Some(format!(
            "it needs HDF5 filter {id}{name}, which is not built in; \
             save it with gzip, LZF or no compression"
        ))
    }
}

impl Reader for Stored {
    fn read(&self, runs: &[Run], mut out: Buffer) -> Result<(), Fault> {
        match &mut out {
            Buffer::Single(out) => self.read_either_way(runs, out)?,
            Buffer::Double(out) => self.read_either_way(runs, out)?,
        }
        if let Some(packing) = &self.packing {
            out.update(|_, stored| packing.decode(stored));
        }
        Ok(())
    }

    fn has_holes(&self) -> bool {
        self.met_a_hole.load(Ordering::Relaxed)
    }

    fn hole(&self, runs: &[Run]) -> Option<Fault> {
        self.holes.written(&self.library, runs).map(|_| self.holes.explain(&self.library, runs))
    }
}
