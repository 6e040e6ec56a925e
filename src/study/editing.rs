//! What an editor needs of a study, which may itself be half written.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use common::diagnostic::Diagnostics;
use lang::check::Regrid;

use super::file::StudyFile;
use super::object::regrid;
use super::sources::{claim_files, read_source};

/// The `.claim` files that a study names, and how it changes the grid of each object.
pub(crate) fn claims_and_grids(study: &Path) -> Option<(Vec<PathBuf>, HashMap<String, Regrid>)> {
    let (source, ignored) = (read_source(study).ok()?, &mut Diagnostics::default());
    let (keys, _) = toml::de::DeTable::parse_recoverable(&source.text);
    let named = keys.get_ref().get("contracts")?.get_ref().as_array()?.iter();
    let named = named.filter_map(|it| Some(study.parent()?.join(it.get_ref().as_str()?)));
    let files = named.flat_map(|path| claim_files(&path).unwrap_or(vec![path])).collect();
    let mut grids = HashMap::new();
    if let Ok(file) = StudyFile::as_written(study, ignored) {
        for entry in &file.objects {
            grids.extend(regrid(entry, &file, ignored).map(|it| (entry.name.to_string(), it)));
        }
    }
    Some((files, grids))
}
