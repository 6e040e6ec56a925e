//! NumPy's arrays as the library's.

use std::collections::BTreeMap;

use claimc::Arrays;
use common::{Encoding, Linear};
use engine::FloatView;
use numpy::{PyReadonlyArrayDyn, PyReadwriteArrayDyn};
use pyo3::prelude::*;
use store::{Attribute, Scalar};

use super::caller::unsuited;
use super::mesh::Mesh;

#[derive(FromPyObject)]
pub(super) enum NumpyArray<'py> {
    Single(PyReadonlyArrayDyn<'py, f32>),
    Double(PyReadonlyArrayDyn<'py, f64>),
}

/// How an array was stored before it was decoded.
#[pyclass(frozen, module = "claimc._core")]
pub(super) struct Stored(Encoding);

#[derive(FromPyObject)]
pub(super) enum Entry<'py> {
    /// One array for all samples, or one for each.
    Arrays(Vec<NumpyArray<'py>>, Option<Py<Stored>>),
    Meshes(Vec<Py<Mesh>>),
}

/// By the name of the field, or of the mesh.
pub(super) type Fields<'py> = BTreeMap<String, Entry<'py>>;

/// Nothing is copied.
pub(super) fn borrow<'a>(fields: &'a Fields, inputs: &'a Fields) -> Arrays<'a> {
    let view = |array: &'a NumpyArray| match array {
        NumpyArray::Single(array) => FloatView::Single(array.as_array()),
        NumpyArray::Double(array) => FloatView::Double(array.as_array()),
    };
    let all = fields.iter().map(|it| (it, false)).chain(inputs.iter().map(|it| (it, true)));
    all.fold(Arrays::new(), |mut arrays, ((name, entry), is_input)| match entry {
        Entry::Arrays(each, stored) => arrays.with(
            name,
            is_input,
            each.iter().map(view).collect(),
            stored.as_ref().map(|it| it.get().0),
        ),
        Entry::Meshes(meshes) => {
            arrays
                .meshes
                .insert(name.clone(), meshes.iter().map(|it| it.get().0.clone()).collect());
            arrays
        }
    })
}

/// NumPy's letter for a type, and its width in bytes.
type Dtype = (char, usize);

fn scalar((kind, width): Dtype) -> Scalar {
    match kind {
        'f' => Scalar::Float(width),
        'u' => Scalar::Unsigned(width),
        _ => Scalar::Signed(width),
    }
}

/// Applies CF's `attributes` and a `conversion` to values that had this type, in place.
#[pyfunction]
pub(super) fn decode(
    python: Python,
    name: &str,
    mut values: PyReadwriteArrayDyn<f64>,
    dtype: Dtype,
    attributes: BTreeMap<String, String>,
    conversion: [f64; 3],
) -> PyResult<Stored> {
    let attribute = |name: &str| attributes.get(name).cloned().map(Attribute::Text);
    let [times, over, plus] = conversion;
    let conversion = Linear { times, over, plus };
    let decoded =
        store::decode(name, values.as_slice_mut()?, scalar(dtype), &attribute, conversion);
    decoded.map(Stored).map_err(|error| unsuited(python, error))
}
