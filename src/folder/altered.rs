//! The errors for files that are no longer those that a manifest records.

use std::io;
use std::path::Path;

use common::diagnostic::Diagnostic;

use super::manifest::{MANIFEST, Stage};
use crate::digest;

pub(crate) fn altered(path: &Path, how: &str) -> Diagnostic {
    Diagnostic::error("altered", format!("{} {how}", path.display()))
}

pub(crate) fn altered_manifest(folder: &Path) -> Diagnostic {
    altered(&folder.join(MANIFEST), "has been altered since claimc wrote it")
}

pub(crate) fn altered_outputs(folder: &Path, stage: &Stage) -> impl Iterator<Item = Diagnostic> {
    stage.outputs.iter().filter_map(move |(name, recorded)| {
        let path = folder.join(name);
        let since = format!("since the stage `{}` wrote it", stage.name);
        differs(&path, digest::of_file(&path), recorded, &since)
    })
}

/// An error unless the digest that is `found` is the `recorded` one.
pub(crate) fn differs(
    path: &Path,
    found: io::Result<String>,
    recorded: &str,
    since: &str,
) -> Option<Diagnostic> {
    match found {
        Ok(found) if found == recorded => None,
        Ok(found) => Some(
            altered(path, &format!("has been altered {since}"))
                .note(format!("Its SHA-256 was {recorded}, and is {found}.")),
        ),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Some(altered(path, "is missing")),
        Err(cause) => Some(Diagnostic::cannot_read(path, cause)),
    }
}
