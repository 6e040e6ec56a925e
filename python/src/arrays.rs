//! NumPy's arrays as the library's.

use std::collections::BTreeMap;

use claimc::Arrays;
use numpy::PyReadonlyArrayDyn;
use pyo3::prelude::*;
use store::sample_id;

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
