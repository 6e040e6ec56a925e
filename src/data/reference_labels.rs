//! What a reference says of its data beyond the schema, for other files to be held to.

use std::collections::{BTreeMap, BTreeSet};

use common::{ReadResult, bail};
use itertools::Itertools;
use lang::contract::{Field, Slot};
use serde::{Deserialize, Serialize};

use super::axis_names::LEVEL_LISTS;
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
    /// By field, the one level that it lies on, where that is no dimension.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) levels: BTreeMap<String, Vec<Labels>>,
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

    /// Keeps those of a field's lone labels that are levels.
    pub(crate) fn learn_levels(&mut self, field: &Field, mut lone: Vec<Labels>) {
        lone.retain(|it| {
            LEVEL_LISTS.contains(&&*it.name) && it.are_finite() && !it.are_plain_index()
        });
        if !lone.is_empty() {
            self.levels.insert(field.name.clone(), lone);
        }
    }

    /// Holds the `lone` labels of a field's array to the reference's level or channel of the same name.
    pub(crate) fn check_level(&self, field: &Field, lone: &[Labels]) -> ReadResult<()> {
        let indices = field.layout.slots.iter().filter_map(Slot::index);
        let channels = self.channels.get(&field.name).into_iter().flatten().zip(indices);
        let channels = channels.filter_map(|(all, at)| all.as_ref()?.only(at));
        let levels = self.levels.get(&field.name).into_iter().flatten().cloned();
        for (wanted, found) in channels.chain(levels).cartesian_product(lone) {
            if wanted.name == found.name && found.find(&wanted)? != Some(vec![Some(0)]) {
                let (name, [ours, theirs]) = (&found.name, [found, &wanted].map(|it| it.show(0)));
                bail!(
                    "its `{}` lies at {name} = {ours}, but the reference's at {theirs}",
                    field.name
                );
            }
        }
        Ok(())
    }

    /// What holds for samples of another time too.
    pub fn without_dates(&self) -> Self {
        let mut labels = self.clone();
        labels.axes.retain(|_, labels| !labels.are_dates());
        labels
    }
}
