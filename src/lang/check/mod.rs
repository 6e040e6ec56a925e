//! Syntax and schemas to checked contracts.
//!
//! A claim is checked once for each object that it names, since lineages may differ in grid and
//! constants. The checker opens no file: a study's changes and datasets arrive in a [`Setting`].

mod accuracy;
mod axis;
mod claim;
mod dates;
mod evidence;
mod expression;
mod field;
mod items;
mod joint;
mod mask;
mod names;
mod namespace;
mod schema;
mod scope;
mod sets;
mod weight;

use common::Encoding;
use common::diagnostic::{Diagnostic, Span};
pub(crate) use evidence::STANDARDS;
pub(crate) use expression::{FUNCTIONS, function_name};
pub use field::layout;
pub use namespace::Namespace;
use ndarray::ArrayD;
pub(crate) use scope::{NameKind, Scope};
pub use sets::resolve_sets;

use crate::contract::{Axis, Field, MeshKind, Schema, Windows};
use crate::syntax::ast::WrittenAxis;

/// How a study changes an object's grid. Spans name the axes.
#[derive(Clone, Default)]
pub struct Regrid {
    pub restated: Vec<(Span, WrittenAxis)>,
    pub strides: Vec<(Span, usize)>,
    pub given: Option<(Span, usize)>,
    pub windows: Option<Windows>,
    /// All lies in one file, in the plain layout, wherever the schema says that it is stored.
    pub is_plain: bool,
    /// What the files' values of a field, a vector, a map or an axis are in, whatever they say.
    pub units: Vec<(Span, String)>,
}

impl Regrid {
    fn unit_of(&self, name: &str) -> Option<String> {
        self.units.iter().find(|(key, _)| key.text() == name).map(|(_, unit)| unit.clone())
    }
}

/// What the grid needs of the reference.
#[derive(Clone, Copy)]
pub enum GridRequest<'a> {
    /// The whole dataset of an axis that has no points yet.
    Points(&'a Axis),
    /// A map's whole dataset.
    Map(&'a Field, &'a Schema),
    /// A field's first predicted frame in the first sample. Every dimension but those of its axes in
    /// space has length 1.
    FirstFrame(&'a Field, &'a Schema),
    /// The kind of the first sample's mesh, as its two numbers.
    Mesh(&'a Axis),
}

/// Values in the unit that the schema declares for them.
#[derive(Clone)]
pub struct GridValues {
    pub values: ArrayD<f64>,
    pub encoding: Encoding,
    pub is_longitude: bool,
}

pub type Datasets<'a> = &'a dyn Fn(GridRequest) -> Result<GridValues, Diagnostic>;

impl GridRequest<'_> {
    /// Which of the object's `files` is asked, if not the reference.
    pub fn file(&self) -> Option<&str> {
        match self {
            Self::Points(axis) | Self::Mesh(axis) => axis.file.as_deref(),
            Self::Map(field, _) | Self::FirstFrame(field, _) => field.layout.file.as_deref(),
        }
    }

    pub fn dataset(&self) -> &str {
        match self {
            Self::Points(axis) => axis.dataset.as_deref().unwrap_or_default(),
            Self::Mesh(axis) => {
                let datasets = axis.mesh.as_ref().and_then(|mesh| mesh.datasets.as_ref());
                datasets.map_or("mesh", |[_, cells]| cells)
            }
            Self::Map(field, _) | Self::FirstFrame(field, _) => &field.layout.dataset,
        }
    }
}

impl From<MeshKind> for GridValues {
    fn from(kind: MeshKind) -> Self {
        let values = ndarray::arr1(&kind.to_numbers()).into_dyn();
        Self { values, encoding: Encoding::default(), is_longitude: false }
    }
}

#[derive(Clone, Default)]
pub struct Setting<'a> {
    pub regrid: Regrid,
    /// Without a way to read datasets, whatever depends on a dataset waits.
    pub datasets: Option<Datasets<'a>>,
}

/// A setting, with the datasets that the grid needed and that it could not read.
struct GridData<'a> {
    setting: &'a Setting<'a>,
    waiting: Vec<String>,
    /// By axis, the dimension that its mesh is taken to have while it is unread.
    assumed: &'a [usize],
}

impl GridData<'_> {
    fn read(&mut self, request: GridRequest, at: &Span) -> Result<Option<GridValues>, Diagnostic> {
        let dataset = request.dataset();
        if self.setting.datasets.is_none() && !self.waiting.iter().any(|known| known == dataset) {
            self.waiting.push(dataset.to_owned());
        }
        let values = self.setting.datasets.map(|read| read(request)).transpose();
        values.map_err(|fault| fault.at(at, "needed here"))
    }
}
