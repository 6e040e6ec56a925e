//! What `claimc.save_predictions` needs to know of a study.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use lang::contract::{FieldId, Slot};
use pyo3::prelude::*;

use super::arrays::{Fields, borrow};
use super::caller::{attend, exception};
use super::schema::Schema;
use crate::run::{self, Whose};

/// A field, its dataset, and for each dimension of that: `(true, n)` if it is dimension n of the
/// field's array, or `(false, n)` if the field lies at index n.
type Layout<'a> = (&'a str, &'a str, Vec<(bool, usize)>);

#[pyclass(frozen, module = "claimc._core")]
pub(super) struct Destination(run::Destination);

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
        attend(python, None, |_, own| run::Destination::new(&study, &whose, &ids, own).map(Self))
    }

    #[getter]
    fn path(&self) -> &Path {
        &self.0.run.path
    }

    #[getter]
    fn schema(&self) -> Schema {
        Schema(Arc::new(self.0.subject.object.clone()))
    }

    #[getter]
    fn layouts(&self) -> Vec<Layout<'_>> {
        self.0.subject.object.schema.answers().map(|(field, _)| self.layout(field)).collect()
    }

    fn check_arrays(&self, python: Python, fields: Fields) -> PyResult<()> {
        let none = Fields::new();
        let checked = borrow(&fields, &none).answers(&self.0.subject.object.schema).map(drop);
        checked.map_err(|fault| exception(python, fault))
    }

    fn check_draft(&self, python: Python, draft: PathBuf) -> PyResult<()> {
        attend(python, None, |_, diagnostics| diagnostics.keep(self.0.check_draft(&draft)))
    }
}

impl Destination {
    fn layout(&self, id: FieldId) -> Layout<'_> {
        let (field, layout) = (&self.0.subject.object.schema.fields[id], &self.0.run.layouts[id]);
        let dimension = |slot: &Slot| match *slot {
            Slot::Sample => (true, 0),
            Slot::Axis(axis) => {
                let place = field.axes.iter().position(|&own| own == axis);
                (true, 1 + place.expect("a layout names only its field's axes"))
            }
            Slot::Index(index) => (false, index),
        };
        (&field.name, &layout.dataset, layout.slots.iter().map(dimension).collect())
    }
}
