//! What `claimc.save_predictions` needs to know of a study.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use claimc::commands::{self, Whose};
use lang::contract::{FieldId, Slot};
use pyo3::prelude::*;

use super::arrays::{Fields, borrow};
use super::caller::{call, exception};
use super::labels::{Labels, Schema};

/// A field, its dataset, and for each dimension of that: `(true, n)` if it is dimension n of the
/// field's array, or `(false, n)` if the field lies at index n.
type StoredField<'a> = (&'a str, &'a str, Vec<(bool, usize)>);

#[pyclass(frozen, module = "claimc._core")]
pub(super) struct Destination(commands::Destination);

#[pymethods]
impl Destination {
    #[new]
    fn new(
        python: Python,
        study: PathBuf,
        ids: Vec<String>,
        object: Option<&str>,
        method: Option<&str>,
        seed: Option<u64>,
    ) -> PyResult<Self> {
        let whose = Whose { object, method, seed };
        call(python, None, |_, log| commands::Destination::new(&study, &whose, &ids, log).map(Self))
    }

    #[getter]
    fn path(&self) -> &Path {
        self.0.path()
    }

    #[getter]
    fn ids(&self) -> &[String] {
        self.0.ids()
    }

    fn check_dates(
        &self,
        python: Python,
        ids: Vec<String>,
        dates: Vec<Py<Labels>>,
    ) -> PyResult<()> {
        let dates: Vec<_> = dates.iter().map(|labels| labels.get().0.clone()).collect();
        self.0.check_dates(&ids, &dates).map_err(|fault| exception(python, fault))
    }

    #[getter]
    fn schema(&self) -> Schema {
        let (object, reference) = (self.0.object().clone(), self.0.reference_labels().clone());
        let fields = object.schema.fields.iter().zip(self.0.layouts());
        let units =
            fields.filter_map(|(field, layout)| Some((field.name.clone(), layout.unit.clone()?)));
        Schema { units: units.collect(), object: Arc::new(object), reference }
    }

    #[getter]
    fn layouts(&self) -> Vec<StoredField<'_>> {
        self.0.object().schema.answers().map(|(field, _)| self.layout(field)).collect()
    }

    /// For a dated object: the name of its time axis, that axis's points, and their unit.
    #[getter]
    fn leads(&self) -> Option<(&str, Vec<f64>, String)> {
        let schema = &self.0.object().schema;
        let axis = &schema.axes[schema.time().filter(|_| schema.is_dated())?];
        Some((&axis.name, axis.points.to_vec(), axis.unit.to_string()))
    }

    fn check_arrays(&self, python: Python, fields: Fields) -> PyResult<()> {
        let none = Fields::new();
        let checked = borrow(&fields, &none).answers(&self.0.object().schema).map(drop);
        checked.map_err(|fault| exception(python, fault))
    }

    fn check_draft(&self, python: Python, draft: PathBuf) -> PyResult<()> {
        call(python, None, |_, _| Ok(self.0.check_draft(&draft)?))
    }
}

impl Destination {
    fn layout(&self, id: FieldId) -> StoredField<'_> {
        let (field, layout) = (&self.0.object().schema.fields[id], &self.0.layouts()[id]);
        let dimension = |slot: &Slot| match *slot {
            Slot::Sample => (true, 0),
            Slot::Axis(axis) => {
                let place = field.axes.iter().position(|&declared| declared == axis);
                (true, 1 + place.expect("a layout names only its field's axes"))
            }
            Slot::Index(index) => (false, index),
        };
        (&field.name, &layout.dataset, layout.slots.iter().map(dimension).collect())
    }
}
