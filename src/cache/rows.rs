//! The cached rows under one key.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use common::diagnostic::Diagnostic;
use engine::Rows;

use super::record::{decode_all, encode};

pub(super) const EXTENSION: &str = "rows";

/// Records on their way from a worker, by their key.
#[derive(Default)]
pub struct ShardRows {
    pub durable: BTreeMap<String, Vec<u8>>,
    /// Those that hold for this run alone, since their data could change unnoticed.
    pub temporary: BTreeMap<String, Vec<u8>>,
}

pub(crate) struct CachedRows {
    pub(super) folder: PathBuf,
    pub(super) key: String,
    /// The files that earlier runs and other shards wrote.
    pub(super) earlier: Vec<PathBuf>,
    pub(super) temporary: Vec<u8>,
    pub(super) outgoing: Option<Arc<Mutex<ShardRows>>>,
    /// The file that this process appends to, once it has any rows.
    pub(super) current: Mutex<Option<(File, PathBuf)>>,
}

impl CachedRows {
    /// Every sound record of a table with so many `columns`.
    pub fn read(&self, columns: usize) -> impl Iterator<Item = Rows> {
        let decode = move |bytes: &[u8]| decode_all(bytes, &self.key, columns + 1);
        let files = self.earlier.iter().map(|path| std::fs::read(path).unwrap_or_default());
        files.flat_map(move |bytes| decode(&bytes)).chain(decode(&self.temporary))
    }

    /// Rows that are not durable never reach the disk.
    pub fn append(&self, rows: &Rows, is_durable: bool) -> Result<(), Diagnostic> {
        let record = encode(rows, &self.key);
        if let Some(outgoing) = &self.outgoing {
            let ShardRows { durable, temporary } =
                &mut *outgoing.lock().unwrap_or_else(PoisonError::into_inner);
            let records = if is_durable { durable } else { temporary };
            records.entry(self.key.clone()).or_default().extend(record);
        } else if is_durable {
            let cannot_write = |cause| Diagnostic::cannot_write(&self.folder, cause);
            let mut current = self.current.lock().unwrap_or_else(PoisonError::into_inner);
            let (file, _) = match &mut *current {
                Some(open) => open,
                None => current.insert(new_file(&self.folder, &self.key).map_err(cannot_write)?),
            };
            file.write_all(&record).map_err(cannot_write)?;
        }
        Ok(())
    }

    /// Replaces all its files with one of these `records`, whose bytes do not depend on how the work
    /// was divided. Nothing is written if that file is the only one, or if any record is temporary.
    pub fn merge(self, mut records: impl Iterator<Item = Rows>) -> Result<(), Diagnostic> {
        let whole = self.folder.join(format!("{}.{EXTENSION}", self.key));
        let current = self.current.into_inner().unwrap_or_else(PoisonError::into_inner);
        let all = self.earlier.into_iter().chain(current.map(|(_, path)| path));
        let others: Vec<_> = all.filter(|path| *path != whole).collect();
        if others.is_empty() || !self.temporary.is_empty() {
            return Ok(());
        }
        let written = new_file(&self.folder, &self.key).and_then(|(mut file, path)| {
            records.try_for_each(|rows| file.write_all(&encode(&rows, &self.key)))?;
            std::fs::rename(path, &whole)
        });
        written.map_err(|cause| Diagnostic::cannot_write(&self.folder, cause))?;
        // Another run may have removed one already.
        others.into_iter().for_each(|path| drop(std::fs::remove_file(path)));
        Ok(())
    }
}

pub(super) fn new_file(folder: &Path, key: &str) -> io::Result<(File, PathBuf)> {
    let (prefix, suffix) = (format!("{key}-"), format!(".{EXTENSION}"));
    let create = |path: &Path| File::create_new(path);
    let file = tempfile::Builder::new().prefix(&prefix).suffix(&suffix).make_in(folder, create)?;
    file.keep().map_err(|failure| failure.error)
}
