//! What a reference says of its data beyond the schema, for other files to be held to.

use std::collections::{BTreeMap, BTreeSet};

use lang::contract::Field;
use serde::{Deserialize, Serialize};

use super::labels::Labels;
use super::units::WantedUnit;

/// This is a stored format, within the seal.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ReferenceLabels {
    /// By axis, a label for each point, where those are more than the point's number.
    pub(super) axes: BTreeMap<String, Labels>,
    /// The axes that it stores in another order than the schema has them in.
    pub(super) reordered: BTreeSet<String>,
    /// By field, the labels of each dimension that the layout takes one index of.
    pub(super) channels: BTreeMap<String, Vec<Option<Labels>>>,
    /// By field, its unit.
    pub(crate) units: BTreeMap<String, String>,
}

impl ReferenceLabels {
    pub(crate) fn unit_of<'a>(&'a self, field: &'a Field) -> WantedUnit<'a> {
        match field.declares_unit {
            true => WantedUnit::Declared(&field.unit),
            false => WantedUnit::OfReference(self.units.get(&field.name).map(String::as_str)),
        }
    }

    /// What holds for samples of another time too.
    pub fn without_dates(&self) -> Self {
        let mut labels = self.clone();
        labels.axes.retain(|_, labels| !labels.are_dates());
        labels
    }
}
