//! Which samples a reference holds, kept for when the file itself is out of reach.

use std::path::Path;

use common::ReadError;
use itertools::Itertools;
use lang::contract::{Layout, Schema};
use serde::{Deserialize, Serialize};

use super::{Catalogue, artifact};

/// All that pairing an artifact with the reference depends on. This is a stored format.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct SampleList {
    pub ids: Vec<String>,
    pub(super) groups: Vec<String>,
    pub(super) unused_ids: Option<Vec<String>>,
    pub(super) disorder: Option<(String, String)>,
}

impl SampleList {
    pub fn of_ids(ids: Vec<String>) -> Self {
        Self { ids, ..Self::default() }
    }

    /// The samples of an artifact that has no reference: the ids that it lists, or its rows.
    pub fn of_artifact(
        path: &Path,
        layouts: &[Layout],
        schema: &Schema,
    ) -> Result<Self, ReadError> {
        let ids = artifact::own_ids(path, layouts, schema)?;
        Ok(Self::of_ids(ids.into_iter().unique().collect()))
    }
}

impl Catalogue {
    pub fn sample_list(&self) -> SampleList {
        SampleList {
            ids: self.ids.clone(),
            groups: self.groups.clone(),
            unused_ids: self.unused_ids.clone(),
            disorder: self.disorder.clone(),
        }
    }
}
