//! Lists what a data file holds, and drafts its schema.

mod coordinates;
mod counterpart;
mod dated;
mod draft;
mod guess;
mod listing;
mod matching;
mod mesh;
mod overview;
mod pairing;
mod seam;
mod sphere;
mod well;

use std::path::Path;

use common::diagnostic::Diagnostic;
pub(crate) use matching::{Matched, match_files};
use overview::Overview;
use serde::Serialize;

#[derive(Serialize)]
pub(crate) struct Inspection {
    /// Each one's name, shape, type and values, in words.
    datasets: Vec<[String; 4]>,
    pub listing: String,
    /// The schema, or nothing if no dataset could be a field.
    pub draft: Option<String>,
}

/// Of a folder or a glob, the first file stands for all.
pub(crate) fn inspect(path: &Path) -> Result<Inspection, Diagnostic> {
    let overview = Overview::of(path)?;
    let datasets = listing::rows(&overview);
    let listing = listing::text(&overview, &datasets);
    Ok(Inspection { datasets, listing, draft: guess::of_any_file(&overview).text() })
}
