//! Which samples a reference holds, kept for when the file itself is out of reach.

use std::path::Path;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::hdf5::File;
use super::locate::Contents;
use super::{Catalogue, Fault};
use crate::contract::{Layout, Schema};

/// All that pairing an artifact with the reference depends on. This is a stored format.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Roster {
    pub ids: Vec<String>,
    pub(super) groups: Vec<String>,
    pub(super) unused_ids: Option<Vec<String>>,
    pub(super) disorder: Option<(String, String)>,
}

impl Roster {
    pub fn of_ids(ids: Vec<String>) -> Self {
        Self { ids, ..Self::default() }
    }

    /// The samples of an artifact that has no reference: the ids that it lists, or its rows.
    pub fn of_artifact(path: &Path, layouts: &[Layout], schema: &Schema) -> Result<Self, Fault> {
        let file = File::open(path)?;
        let predicted = schema.answers().map(|(field, _)| &layouts[field]).collect_vec();
        let contents = Contents::of(&file, path, &predicted)?;
        let rows = || (0..contents.rows).map(|row| contents.id(row)).collect();
        let ids = contents.listed_ids(&file)?.unwrap_or_else(rows);
        Ok(Self::of_ids(ids.into_iter().unique().collect()))
    }
}

impl Catalogue {
    pub fn roster(&self) -> Roster {
        Roster {
            ids: self.ids.clone(),
            groups: self.groups.clone(),
            unused_ids: self.unused_ids.clone(),
            disorder: self.disorder.clone(),
        }
    }
}
