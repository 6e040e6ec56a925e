//! Checked contracts: the domain's types, with every name, unit and selection resolved.
//! They are what the checker makes and the later phases read; they know no syntax and no file.

mod axis;
mod confidence;
mod criterion;
mod level;
mod list;
mod mesh;
mod number;
mod operator;
mod quantile;
mod schema;
mod sets;
mod standard;
mod table;
mod term;
mod unit;

use std::sync::Arc;

pub use axis::{Axis, AxisId, CIRCLE, GridRegion, MOST_AXES, Spacing};
use common::diagnostic::Span;
pub use criterion::Criterion;
pub use level::Level;
pub use list::List;
pub use mesh::{COORDINATES, Geometry, MeshAxis, MeshKind};
pub use number::Number;
pub use operator::{Binary, Unary, choose, truth};
pub use quantile::{quantile, quantile_of_format_1};
pub use schema::{
    Accuracy, DatePart, Field, FileLabel, Layout, Metric, Schema, Slot, Weight, Windows,
};
pub use sets::{Bound, End, Interval, Sets, WrittenInterval, WrittenSets};
pub use standard::{Conformal, Guarantee, SampleTerm, Standard};
pub use table::GridTable;
pub use term::{Condition, Extent, FieldId, Member, Points, Reduction, Term, TermKind};
pub use unit::Unit;

/// A lineage, or a schema that has none, with the contracts on it.
#[derive(Clone, Debug)]
pub struct Object {
    pub name: String,
    pub family: String,
    /// The name under which the benchmark released this object's reference.
    pub file: Option<String>,
    /// The names after `in`, for which a study gives the paths.
    pub files: Vec<String>,
    pub schema: Schema,
    pub accuracy: Accuracy,
    pub contracts: Vec<Contract>,
    /// Datasets that the grid depends on and that were not read. Until they are, selections
    /// are unresolved and the object cannot be planned.
    pub waits_for: Vec<String>,
}

impl Object {
    /// Whether a weight or a size enters its accuracy.
    pub fn has_weighted_accuracy(&self) -> bool {
        let weights = |term: &Arc<Term>| self.schema.accuracy_weights(&term.extent).0;
        self.accuracy.of.iter().any(|term| !weights(term).is_empty())
    }

    /// The contracts that are judged, which leaves out those declared not applicable.
    pub fn applicable(&self) -> impl Iterator<Item = &Contract> {
        self.contracts.iter().filter(|contract| contract.not_applicable.is_none())
    }
}

/// The schema's part of an object's name: `burgers` for `burgers.nu0_01`.
pub fn family_of(object: &str) -> &str {
    object.split('.').next().unwrap_or(object)
}

/// A claim or a study names an object in full, or by its family.
pub fn names_object(written: &str, object: &str) -> bool {
    object == written || family_of(object) == written
}

/// One claim on one object.
#[derive(Clone, Debug)]
pub struct Contract {
    /// With a `for` clause, as in `frost[L = 2 day]`.
    pub claim: String,
    pub swept: Option<Swept>,
    pub sentence: Option<String>,
    pub assumptions: Vec<String>,
    pub coordinate: Coordinate,
    /// Each comes after the pilots that it depends on.
    pub pilots: Vec<Pilot>,
    pub written: WrittenSets,
    /// The sets as numbers. They are absent while a pilot that they need is unresolved.
    pub sets: Option<Sets>,
    /// What splits the lineage into strata: columns of the samples table, or parts of the start date.
    pub strata_by: Vec<(String, Span)>,
    /// There is at least one, and the first is the primary standard.
    pub standards: Vec<Standard>,
    /// The standard by which a method's own ensemble or interval is judged.
    pub native: Option<Standard>,
    pub not_applicable: Option<String>,
}

/// One of the values of a `for` clause.
#[derive(Clone, Debug)]
pub struct Swept {
    /// The claim's own name.
    pub claim: String,
    pub name: String,
    /// In the unit of the clause's first value.
    pub value: f64,
    pub unit: Unit,
}

impl Contract {
    /// A study may name all the contracts of a `for` clause at once.
    pub fn is_named(&self, name: &str) -> bool {
        self.claim == name || self.swept.as_ref().is_some_and(|swept| swept.claim == name)
    }

    /// What its strata go by, as in `season, hour`.
    pub fn stratum(&self) -> Option<String> {
        let columns: Vec<_> = self.strata_by.iter().map(|(column, _)| column.as_str()).collect();
        (!columns.is_empty()).then(|| columns.join(", "))
    }

    /// Whether it compares the samples of a group, and so has one verdict for each group.
    pub fn is_of_group(&self) -> bool {
        self.coordinate.term.is_of_group
    }

    pub fn primary(&self) -> &Standard {
        &self.standards[0]
    }

    pub fn resolved_sets(&self) -> &Sets {
        self.sets.as_ref().expect("pilots are resolved before measuring")
    }
}

/// An expression that gives one number per sample.
#[derive(Clone, Debug)]
pub struct Coordinate {
    pub term: Arc<Term>,
    pub unit: Unit,
    /// The least and greatest values that it can take.
    pub range: [f64; 2],
    /// It is a difference of temperatures, which is the same in K and in degC.
    pub is_difference: bool,
    pub span: Span,
}

/// A quantile of a coordinate over the references of the validation role.
#[derive(Clone, Debug)]
pub struct Pilot {
    pub level: f64,
    pub of: Coordinate,
    pub span: Span,
    pub value: Option<f64>,
}

impl Term {
    /// Whether every pilot that it needs is resolved.
    pub fn is_ready(&self, pilots: &[Pilot]) -> bool {
        self.last_pilot.is_none_or(|last| pilots[..=last].iter().all(|pilot| pilot.value.is_some()))
    }
}
