//! Syntax and schemas to checked contracts.
//!
//! A claim is checked once for each object that it names, since lineages may differ in grid and
//! constants. The checker opens no file: a study's changes and datasets arrive in a [`Setting`].

mod axis;
mod claim;
mod evidence;
mod expression;
mod field;
mod joint;
mod names;
mod namespace;
mod schema;
mod sets;

use common::diagnostic::{Diagnostic, Span};
pub use field::layout;
pub use namespace::Namespace;
use ndarray::ArrayD;
pub use sets::resolve_sets;

use crate::contract::Windows;
use crate::syntax::ast::WrittenAxis;

/// How a study changes an object's grid. Spans name the axes.
#[derive(Clone, Default)]
pub struct Regrid {
    pub restated: Vec<(Span, WrittenAxis)>,
    pub strides: Vec<(Span, usize)>,
    pub given: Option<(Span, usize)>,
    pub windows: Option<Windows>,
}

/// Reads a whole dataset of the reference.
pub type Datasets<'a> = &'a dyn Fn(&str) -> Result<ArrayD<f64>, Diagnostic>;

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
}

impl GridData<'_> {
    fn read(&mut self, dataset: &str, at: &Span) -> Result<Option<ArrayD<f64>>, Diagnostic> {
        if self.setting.datasets.is_none() && !self.waiting.iter().any(|known| known == dataset) {
            self.waiting.push(dataset.to_owned());
        }
        let values = self.setting.datasets.map(|read| read(dataset)).transpose();
        values.map_err(|fault| fault.at(at, "needed here"))
    }
}
