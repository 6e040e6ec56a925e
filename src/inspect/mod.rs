//! Lists what a data file holds, and drafts its schema.

mod coordinates;
mod dated;
mod draft;
mod guess;
mod listing;
mod mesh;
mod overview;
mod seam;
mod sphere;
mod well;

use std::path::Path;

use common::diagnostic::Diagnostic;
use overview::Overview;

pub(crate) struct Inspection {
    pub listing: String,
    /// The schema, or nothing if no dataset could be a field.
    pub draft: Option<String>,
}

/// Of a folder or a glob, the first file stands for all.
pub(crate) fn inspect(path: &Path) -> Result<Inspection, Diagnostic> {
    let overview = Overview::of(path)?;
    let draft = well::draft(&overview).or_else(|| mesh::draft(&overview));
    let draft = draft.unwrap_or_else(|| guess::draft(&overview));
    Ok(Inspection { listing: listing::text(&overview), draft: draft.text() })
}
