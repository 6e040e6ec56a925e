//! A schema's fields, and xarray's labels held against them.

use std::sync::Arc;

use claimc::api;
use lang::contract::Object;
use pyo3::prelude::*;

use super::caller::exception;

#[derive(FromPyObject)]
pub(super) struct PyDimension {
    name: String,
    points: Option<Vec<f64>>,
    unit: Option<String>,
    kind: char,
}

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
        dimensions: Vec<PyDimension>,
        unit: Option<&str>,
        is_input: bool,
    ) -> PyResult<Vec<usize>> {
        let convert =
            |PyDimension { name, points, unit, kind }| api::Dimension { name, points, unit, kind };
        let dimensions: Vec<_> = dimensions.into_iter().map(convert).collect();
        api::arrange(&self.0.schema, field, &dimensions, unit, is_input)
            .map_err(|fault| exception(python, fault))
    }
}
