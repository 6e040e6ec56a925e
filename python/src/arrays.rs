//! NumPy's arrays as the library's, and xarray's labels held against a schema.

use std::collections::BTreeMap;
use std::sync::Arc;

use claimc::{Arrays, api};
use lang::contract::Object;
use numpy::PyReadonlyArrayDyn;
use pyo3::prelude::*;
use store::sample_id;

use super::caller::exception;

#[derive(FromPyObject)]
pub(super) enum NumpyArray<'py> {
    Single(PyReadonlyArrayDyn<'py, f32>),
    Double(PyReadonlyArrayDyn<'py, f64>),
}

/// By the field's name.
pub(super) type Fields<'py> = BTreeMap<String, NumpyArray<'py>>;

/// Nothing is copied.
pub(super) fn borrow<'a>(fields: &'a Fields, inputs: &'a Fields) -> Arrays<'a> {
    let arrays = fields.iter().fold(Arrays::new(), |arrays, (name, array)| match array {
        NumpyArray::Single(array) => arrays.field(name, array.as_array()),
        NumpyArray::Double(array) => arrays.field(name, array.as_array()),
    });
    inputs.iter().fold(arrays, |arrays, (name, array)| match array {
        NumpyArray::Single(array) => arrays.input(name, array.as_array()),
        NumpyArray::Double(array) => arrays.input(name, array.as_array()),
    })
}

/// Each id in its one spelling.
#[pyfunction]
pub(super) fn sample_ids(ids: Vec<String>) -> Vec<String> {
    ids.iter().map(|id| sample_id(id)).collect()
}

/// The fields of an [`api::Dimension`], in their order.
type DimensionTuple = (String, Option<Vec<f64>>, Option<String>, char);

#[pyclass(frozen, module = "claimc._core")]
pub(super) struct Schema(pub Arc<Object>);

#[pymethods]
impl Schema {
    #[getter]
    fn fields(&self) -> Vec<&str> {
        self.0.schema.fields.iter().map(|field| field.name.as_str()).collect()
    }

    #[getter]
    fn predicted(&self) -> Vec<&str> {
        self.0.schema.answers().map(|(_, field)| field.name.as_str()).collect()
    }

    fn arrange(
        &self,
        python: Python,
        field: &str,
        dimensions: Vec<DimensionTuple>,
        unit: Option<&str>,
        is_input: bool,
    ) -> PyResult<Vec<usize>> {
        let convert = |(name, points, unit, kind)| api::Dimension { name, points, unit, kind };
        let dimensions: Vec<_> = dimensions.into_iter().map(convert).collect();
        api::arrange(&self.0.schema, field, &dimensions, unit, is_input)
            .map_err(|fault| exception(python, fault))
    }
}
