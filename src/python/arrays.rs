//! NumPy's arrays as the library's, and xarray's labels held against a schema.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use numpy::PyReadonlyArrayDyn;
use pyo3::prelude::*;

use super::caller::exception;
use crate::api::{Arrays, misfit};
use crate::contract::{AxisId, Field, Object};
use crate::diagnostic::{listing, offer, sentence};
use crate::storage::{Fault, arrangement, axis_named, check_unit_of, sample_id};

#[derive(FromPyObject)]
pub(super) enum Array<'py> {
    Single(PyReadonlyArrayDyn<'py, f32>),
    Double(PyReadonlyArrayDyn<'py, f64>),
}

/// By the field's name.
pub(super) type Fields<'py> = BTreeMap<String, Array<'py>>;

/// Nothing is copied.
pub(super) fn borrow<'a>(fields: &'a Fields, inputs: &'a Fields) -> Arrays<'a> {
    let arrays = fields.iter().fold(Arrays::new(), |arrays, (name, array)| match array {
        Array::Single(array) => arrays.field(name, array.as_array()),
        Array::Double(array) => arrays.field(name, array.as_array()),
    });
    inputs.iter().fold(arrays, |arrays, (name, array)| match array {
        Array::Single(array) => arrays.input(name, array.as_array()),
        Array::Double(array) => arrays.input(name, array.as_array()),
    })
}

/// Each id in its one spelling.
#[pyfunction]
pub(super) fn sample_ids(ids: Vec<String>) -> Vec<String> {
    ids.iter().map(|id| sample_id(id)).collect()
}

/// A dimension's name, with its coordinates and their unit where it has them.
type Dimension = (String, Option<Vec<f64>>, Option<String>);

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

    /// The places of the samples' dimension, and then of the field's axes as they are declared.
    fn arrange(
        &self,
        python: Python,
        field: &str,
        dimensions: Vec<Dimension>,
        unit: Option<&str>,
        is_input: bool,
    ) -> PyResult<Vec<usize>> {
        let Some(field) = self.0.schema.fields.iter().find(|own| own.name == field) else {
            let fault = misfit(format!("The schema has no field `{field}`."));
            return Err(exception(python, fault.help(offer(field, self.fields(), "fields"))));
        };
        let Some(order) = self.order(field, &dimensions) else {
            let axes = field.axes.iter().map(|&axis| self.0.schema.axes[axis].name.as_str());
            let why = format!(
                "`{}` has the dimensions ({}), but needs {}, in any order.",
                field.name,
                dimensions.iter().map(|(name, ..)| name).join(", "),
                listing(axes.map(|name| format!("`{name}`")).chain(["one for the samples".into()]))
            );
            let help = "rename them, or pass `.values` to have them taken by position";
            return Err(exception(python, misfit(why).help(help)));
        };
        let mut axes = field.axes.iter().zip(&order[1..]);
        check_unit_of(&field.name, unit, &field.name, &field.unit)
            .and_then(|()| {
                axes.try_for_each(|(&axis, &at)| self.check(axis, &dimensions[at], is_input))
            })
            .map_err(|fault| exception(python, misfit(sentence(&fault))))?;
        Ok(order)
    }
}

impl Schema {
    fn order(&self, field: &Field, dimensions: &[Dimension]) -> Option<Vec<usize>> {
        let schema = &self.0.schema;
        let mut axes = dimensions.iter().map(|own| axis_named(&schema.axes, &own.0)).collect_vec();
        // Forecasts are often one sample for each `time`, over an axis of lead times.
        if let Some(time) = schema.time().filter(|time| field.axes.contains(time))
            && !axes.contains(&Some(time))
            && let Some(at) = dimensions.iter().position(|own| own.0 == "time")
        {
            axes[at] = Some(time);
        }
        let wanted = [None].into_iter().chain(field.axes.iter().copied().map(Some));
        let order = wanted.map(|axis| axes.iter().position(|&own| own == axis));
        order.collect::<Option<Vec<_>>>().filter(|order| order.len() == dimensions.len())
    }

    fn check(&self, axis: AxisId, dimension: &Dimension, is_input: bool) -> Result<(), Fault> {
        let (axis, (name, points, unit)) = (&self.0.schema.axes[axis], dimension);
        // A window's times count from its own start, and an input may have the given frames alone.
        if axis.is_time && (is_input || self.0.schema.windows.is_some()) {
            return Ok(());
        }
        check_unit_of(name, unit.as_deref(), &axis.name, &axis.unit)?;
        let lengths = [axis.len(), axis.predicted().len()];
        let points = points.as_ref().filter(|points| lengths.contains(&points.len()));
        points.and_then(|points| arrangement(axis, points, 0.0)).map_or(Ok(()), |how| {
            let (own, first, last) = (&axis.name, axis.show(0), axis.show(axis.len() - 1));
            Err(format!(
                "the axis `{own}` runs from {first} to {last}, and the array's `{name}` {how}"
            ))
        })
    }
}
