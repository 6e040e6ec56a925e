//! Remembers how each data file was when a command first came to it, to tell if it changes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use common::diagnostic::Diagnostic;
use store::{Fingerprint, fingerprint};

#[derive(Default)]
pub(crate) struct SeenFiles(Mutex<Seen>);

#[derive(Default)]
struct Seen {
    /// Each with the number of files that it came among.
    files: BTreeMap<PathBuf, (Fingerprint, usize)>,
    /// For a path that the study names, the files that its links lead to.
    links: BTreeMap<PathBuf, BTreeSet<PathBuf>>,
}

impl SeenFiles {
    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The fingerprint that each file had when it was first noted, which is before it is opened.
    pub(crate) fn note<'a>(
        &self,
        paths: impl ExactSizeIterator<Item = &'a Path>,
    ) -> Vec<Fingerprint> {
        let (mut seen, among) = (self.seen(), paths.len());
        let first = |path: &Path| {
            common::interrupt::checkpoint();
            seen.files.entry(path.to_owned()).or_insert_with(|| (fingerprint(path, among), among)).0
        };
        paths.map(first).collect()
    }

    pub(super) fn note_links(&self, from: &Path, to: &[PathBuf]) {
        if !to.is_empty() {
            self.note(to.iter().map(PathBuf::as_path));
            self.seen().links.entry(from.to_owned()).or_default().extend(to.iter().cloned());
        }
    }

    /// The other files that values of this path have been read from.
    pub fn links(&self, from: &Path) -> Vec<PathBuf> {
        self.seen()
            .links
            .get(from)
            .into_iter()
            .flatten()
            .filter(|to| *to != from)
            .cloned()
            .collect()
    }

    /// Results from a file that has changed may mix two versions of it.
    pub fn refuse_changes(&self) -> Result<(), Diagnostic> {
        let seen = self.seen();
        let mut files = seen.files.iter();
        let changed =
            files.find(|(path, (first, among))| fingerprint(path, *among).differs_from(first));
        changed.map_or(Ok(()), |(path, _)| {
            let title = format!("{} has changed while it was being read", path.display());
            Err(Diagnostic::error("changed-file", title).help("run again once it is finished"))
        })
    }
}
