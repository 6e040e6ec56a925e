//! What an editor needs of a study, which may itself be half written.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use common::diagnostic::Diagnostics;
use lang::check::Regrid;

use super::file::StudyFile;
use super::object::regrid;
use super::sources::read_source;

#[derive(Default)]
pub(crate) struct StudyOutline {
    /// The files and folders of its `contracts`.
    pub contracts: Vec<PathBuf>,
    /// How it changes the grid of each object.
    pub grids: HashMap<String, Regrid>,
    /// What kept those changes from being read.
    pub faults: Diagnostics,
}

pub(crate) fn outline(study: &Path) -> Option<StudyOutline> {
    let source = read_source(study).ok()?;
    let (keys, _) = toml::de::DeTable::parse_recoverable(&source.text);
    let named = keys.get_ref().get("contracts")?.get_ref().as_array()?.iter();
    let contracts = named.filter_map(|it| Some(study.parent()?.join(it.get_ref().as_str()?)));
    let mut found = StudyOutline { contracts: contracts.collect(), ..Default::default() };
    if let Ok(file) = StudyFile::as_written(study, &mut found.faults) {
        for entry in &file.objects {
            let grid = regrid(entry, &file, &mut found.faults);
            found.grids.extend(grid.map(|it| (entry.name.to_string(), it)));
        }
    }
    Some(found)
}
