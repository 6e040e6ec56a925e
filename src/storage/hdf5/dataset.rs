//! A dataset of numbers, read in boxes.

use hdf5::dataset::Layout;
use hdf5::types::{FloatSize, TypeDescriptor};
use hdf5::{Hyperslab, SliceOrIndex};
use ndarray::IxDyn;

use super::direct::Direct;
use super::file::{CUT_SHORT, Plain};
use super::{File, Run, cause};
use crate::storage::{Element, Fault};

pub(crate) struct Dataset {
    pub path: String,
    pub shape: Vec<usize>,
    pub chunk: Option<Vec<usize>>,
    /// Its values widen exactly to f32.
    pub is_single: bool,
    /// Its values are in other files, through a link, a virtual dataset or external storage.
    pub lies_elsewhere: bool,
    packing: Option<Packing>,
    direct: Option<Direct>,
    plain: Plain,
    library: hdf5::Dataset,
}

/// netCDF's convention for storing values as small integers, or marking some as missing.
struct Packing {
    scale: f64,
    offset: f64,
    missing: Vec<f64>,
}

impl Packing {
    fn of(dataset: &hdf5::Dataset, is_single: bool) -> Option<Self> {
        let names = dataset.attr_names().ok()?;
        let read = |name: &str| {
            let found = names
                .iter()
                .any(|known| known == name)
                .then(|| dataset.attr(name)?.read_raw::<f64>());
            found.and_then(Result::ok).unwrap_or_default()
        };
        // The marker may be a double where the values are singles.
        let as_stored = |marker: f64| if is_single { f64::from(marker as f32) } else { marker };
        let markers = [read("_FillValue"), read("missing_value")].concat().into_iter();
        let missing: Vec<_> = markers.filter(|marker| !marker.is_nan()).map(as_stored).collect();
        let (scale, offset) = (read("scale_factor").pop(), read("add_offset").pop());
        (scale.is_some() || offset.is_some() || !missing.is_empty()).then(|| Self {
            scale: scale.unwrap_or(1.0),
            offset: offset.unwrap_or(0.0),
            missing,
        })
    }

    fn decode(&self, value: f64) -> f64 {
        if self.missing.contains(&value) { f64::NAN } else { value * self.scale + self.offset }
    }
}

impl Dataset {
    pub(super) fn new(file: &File, library: hdf5::Dataset, path: &str) -> Result<Self, Fault> {
        let damaged = |error| format!("`{path}` is damaged ({})", cause(&error));
        let shape = library.get_shape().map_err(damaged)?;
        let is_single = match library.dtype().map_err(damaged)?.to_descriptor() {
            Ok(TypeDescriptor::Float(size)) => size != FloatSize::U8,
            Ok(
                TypeDescriptor::Integer(_) | TypeDescriptor::Unsigned(_) | TypeDescriptor::Boolean,
            ) => false,
            _ => {
                return Err(format!(
                    "`{path}` does not hold floats of up to 64 bits, integers or booleans"
                ));
            }
        };
        let properties = library.dcpl().map_err(damaged)?;
        let lies_elsewhere = library.filename() != file.library.filename()
            || properties.layout() == Layout::Virtual
            || !properties.external().is_empty();
        let direct =
            if lies_elsewhere { None } else { Direct::of(&library, &shape, &file.plain.file) };
        let packing = Packing::of(&library, is_single);
        Ok(Self {
            path: path.to_owned(),
            shape,
            chunk: library.chunk(),
            is_single: is_single && packing.is_none(),
            lies_elsewhere,
            packing,
            direct,
            plain: file.plain.clone(),
            library,
        })
    }

    /// Reads a box into `out`, in row-major order. `T` is f32 only if [`Self::is_single`].
    pub fn read<T: Element>(&self, runs: &[Run], out: &mut [T]) -> Result<(), Fault> {
        if self.read_directly(runs, out).is_none() {
            self.read_by_library(runs, out)
                .map_err(|cause| format!("`{}` cannot be read ({cause})", self.path))?;
        }
        if let Some(packing) = &self.packing {
            bytemuck::cast_slice_mut::<T, f64>(out)
                .iter_mut()
                .for_each(|value| *value = packing.decode(*value));
        }
        Ok(())
    }

    pub(super) fn read_directly<T: Element>(&self, runs: &[Run], out: &mut [T]) -> Option<()> {
        self.direct.as_ref()?.read(&self.library, &self.shape, runs, out)
    }

    pub(super) fn read_by_library<T: Element>(
        &self,
        runs: &[Run],
        out: &mut [T],
    ) -> Result<(), Fault> {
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
        Ok(())
    }

    fn missing_filter(&self) -> Option<Fault> {
        let filter = self.library.filters().into_iter().find(|filter| !filter.is_available())?;
        Some(format!(
            "it needs HDF5 filter {}, which is not built in; \
             save it with gzip, LZF or no compression",
            filter.id()
        ))
    }
}
