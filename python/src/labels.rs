//! xarray's labels held against a schema.

use std::collections::BTreeMap;
use std::sync::Arc;

use claimc::api::{self, ReferenceLabels};
use common::{Encoding, Linear, StoredType};
use lang::contract::Object;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use store::sample_id;

use super::caller::call;
use super::caller::unsuited;

/// Each id in its one spelling.
#[pyfunction]
pub(super) fn sample_ids(ids: Vec<String>) -> Vec<String> {
    ids.iter().map(|id| sample_id(id)).collect()
}

#[pyclass(frozen, module = "claimc._core")]
pub(super) struct Labels(pub api::Labels);

#[pymethods]
impl Labels {
    #[staticmethod]
    fn of_texts(name: &str, texts: Vec<String>) -> Self {
        Self(api::Labels::of_texts(name, &texts))
    }

    #[staticmethod]
    fn of_numbers(
        python: Python,
        name: &str,
        numbers: Vec<f64>,
        is_single: bool,
        unit: Option<String>,
        calendar: Option<&str>,
    ) -> PyResult<Self> {
        let encoding =
            Encoding::of(if is_single { StoredType::Single } else { StoredType::Double });
        let labels = api::Labels::of_numbers(name, numbers, unit, calendar, encoding);
        labels.map(Self).map_err(|error| unsuited(python, error))
    }

    /// Each in its one spelling, if they are dates.
    fn dates(&self) -> Option<Vec<String>> {
        self.0.are_dates().then(|| self.0.spellings())
    }
}

/// A name, a length, and any labels.
type Dimension = (String, usize, Option<Py<Labels>>);

/// The fields of an [`api::Arrangement`], less its warning.
type Arrangement = (Vec<(usize, Option<Vec<usize>>)>, [f64; 3]);

/// A schema, with what its references have said of themselves so far.
#[pyclass(module = "claimc._core")]
pub(super) struct Schema {
    pub object: Arc<Object>,
    pub reference: ReferenceLabels,
    /// The fields that are needed in another unit than the schema's.
    pub units: BTreeMap<String, String>,
}

#[pymethods]
impl Schema {
    /// That of an object in the plain layout. Its maps count as fields.
    #[staticmethod]
    fn plain(python: Python, text: &str, object: &str) -> PyResult<Self> {
        let mut object = call(python, None, |_, _| api::plain_object(text, object))?;
        object.schema.fields.extend(object.schema.maps.clone());
        Ok(Self { object: object.into(), reference: Default::default(), units: [].into() })
    }

    /// Each field that a file holds: its name, its dataset and its number of axes.
    #[getter]
    fn datasets(&self) -> Vec<(&str, &str, usize)> {
        let fields = self.object.schema.fields.iter().filter(|it| it.label.is_none());
        fields.map(|it| (&*it.name, &*it.layout.dataset, it.axes.len())).collect()
    }

    #[getter]
    fn maps(&self) -> Vec<&str> {
        self.object.schema.maps.iter().map(|it| it.name.as_str()).collect()
    }

    /// The datasets of each axis's mesh.
    #[getter]
    fn mesh_datasets(&self) -> BTreeMap<&str, [String; 2]> {
        let axes = self.object.schema.axes.iter();
        axes.filter_map(|it| Some((&*it.name, it.mesh.as_ref()?.datasets.clone()?))).collect()
    }

    /// The axes whose points are still to be given.
    #[getter]
    fn unread_axes(&self) -> Vec<&str> {
        self.object.schema.axes.iter().filter(|it| it.is_empty()).map(|it| &*it.name).collect()
    }

    fn set_points(&mut self, name: &str, points: Vec<f64>) {
        let axes = &mut Arc::make_mut(&mut self.object).schema.axes;
        if let Some(axis) = axes.iter_mut().find(|axis| axis.name == name) {
            (axis.stored_len, axis.is_longitude) = (points.len(), axis.is_called_longitude());
            axis.points = points.into();
        }
    }

    /// What its references have said of themselves, as JSON.
    #[getter]
    fn get_learnt(&self) -> String {
        serde_json::json!(self.reference).to_string()
    }

    #[setter]
    fn set_learnt(&mut self, json: &str) -> PyResult<()> {
        self.reference =
            serde_json::from_str(json).map_err(|it| PyValueError::new_err(it.to_string()))?;
        Ok(())
    }

    #[getter]
    fn fields(&self) -> Vec<&str> {
        self.object.schema.fields.iter().map(|field| field.name.as_str()).collect()
    }

    #[getter]
    fn predicted(&self) -> Vec<&str> {
        self.object.schema.answers().map(|(_, field)| field.name.as_str()).collect()
    }

    /// The fields whose samples may differ in length.
    #[getter]
    fn on_items(&self) -> Vec<&str> {
        let schema = &self.object.schema;
        let fields =
            schema.fields.iter().filter(|it| schema.items().any(|axis| it.axes.contains(&axis)));
        fields.map(|field| field.name.as_str()).collect()
    }

    /// Each field or vector on a mesh, with whether it lies on the nodes.
    #[getter]
    fn on_meshes(&self) -> BTreeMap<&str, bool> {
        let schema = &self.object.schema;
        let fields = schema.fields.iter().filter(|field| !field.is_list()).filter_map(|field| {
            let mesh = field.axes.iter().find_map(|&axis| schema.axes[axis].mesh.as_ref())?;
            Some((field.name.split('.').next()?, mesh.is_of_nodes))
        });
        fields.collect()
    }

    /// The names that a mesh may come under.
    #[getter]
    fn meshes(&self) -> Vec<&str> {
        let axes = self.object.schema.axes.iter().filter(|axis| axis.mesh.is_some());
        axes.flat_map(|axis| [axis.name.as_str(), "mesh"]).collect()
    }

    fn for_new_samples(&self) -> Self {
        let (object, units) = (self.object.clone(), self.units.clone());
        Self { object, reference: self.reference.without_dates(), units }
    }

    fn arrange(
        &mut self,
        python: Python,
        field: &str,
        argument: &str,
        dimensions: Option<Vec<Dimension>>,
        lone: Vec<Py<Labels>>,
        unit: Option<&str>,
    ) -> PyResult<Arrangement> {
        let convert = |(name, len, labels): Dimension| api::Dimension {
            name,
            len,
            labels: labels.map(|it| it.get().0.clone()),
        };
        let dimensions = dimensions.map(|all| all.into_iter().map(convert).collect());
        let wanted_unit = self.units.get(field).map(String::as_str);
        let lone = lone.iter().map(|labels| labels.get().0.clone()).collect();
        let array = api::Described { field, argument, dimensions, lone, unit, wanted_unit };
        let (schema, reference) = (&self.object.schema, &mut self.reference);
        call(python, None, |_, log| {
            let arrangement = api::arrange(schema, &array, reference)?;
            log.warn(arrangement.warning);
            let Linear { times, over, plus } = arrangement.conversion;
            Ok((arrangement.dimensions, [times, over, plus]))
        })
    }
}
