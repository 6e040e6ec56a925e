//! Keeps rows on disk, so that nothing is measured twice.
//!
//! The rows of one file under one plan are filed under a hash of both. Each process appends to a
//! file of its own, so shards never meet and a killed run loses one batch. Each record has a
//! checksum; from a damaged one on, a file is ignored and its rows are measured again.
//!
//! A cluster's worker writes no file, and hands its rows back instead.

mod record;
mod rows;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use common::diagnostic::Diagnostic;
use itertools::Itertools;
use record::Memo;
pub(crate) use rows::CachedRows;
pub use rows::ShardRows;
use rows::{EXTENSION, new_file};
use sha2::{Digest, Sha256};

/// Raise this when a record's layout changes, or anything that can change a measured bit.
const FORMAT: u32 = 2;
const FOLDER: &str = "measurements";

pub(crate) struct RowCache {
    folder: PathBuf,
    /// The names of its files when the run began and of those that it has received, in order.
    names: Vec<String>,
    temporary: BTreeMap<String, Vec<u8>>,
    /// On a worker, where new rows go instead of the folder.
    outgoing: Option<Arc<Mutex<ShardRows>>>,
}

impl RowCache {
    /// The cache within a folder of results.
    pub fn open(out: &Path) -> Result<Self, Diagnostic> {
        let folder = out.join(FOLDER);
        let names = std::fs::create_dir_all(&folder).and_then(|()| names_in(&folder));
        let names = names.map_err(|cause| Diagnostic::cannot_write(&folder, cause))?;
        Ok(Self { folder, names, temporary: BTreeMap::new(), outgoing: None })
    }

    /// A worker only reads the folder, and does without if it cannot see it.
    pub fn of_worker(out: &Path) -> Self {
        let folder = out.join(FOLDER);
        let names = names_in(&folder).unwrap_or_default();
        Self { folder, names, temporary: BTreeMap::new(), outgoing: Some(Arc::default()) }
    }

    pub fn into_shard_rows(self) -> ShardRows {
        let outgoing = self.outgoing.unwrap_or_default();
        std::mem::take(&mut outgoing.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn receive(&mut self, rows: ShardRows) -> Result<(), Diagnostic> {
        for (key, records) in rows.durable {
            let written = new_file(&self.folder, &key)
                .and_then(|(mut file, path)| file.write_all(&records).map(|()| path));
            let path = written.map_err(|cause| Diagnostic::cannot_write(&self.folder, cause))?;
            self.names.extend(path.file_name().map(|name| name.to_string_lossy().into_owned()));
        }
        self.names.sort();
        for (key, records) in rows.temporary {
            self.temporary.entry(key).or_default().extend(records);
        }
        Ok(())
    }

    /// The rows that depend on nothing but what these texts describe.
    pub fn rows(&self, description: &[&str]) -> CachedRows {
        let key = key(description);
        let from_key = self.names[self.names.partition_point(|name| *name < key)..].iter();
        let names = from_key.take_while(|name| name.starts_with(&key));
        CachedRows {
            folder: self.folder.clone(),
            earlier: names.map(|name| self.folder.join(name)).collect(),
            temporary: self.temporary.get(&key).cloned().unwrap_or_default(),
            outgoing: self.outgoing.clone(),
            key,
            current: Mutex::new(None),
        }
    }

    pub fn memo(&self, description: &[&str]) -> Memo {
        let key = key(description);
        Memo { path: self.folder.join(format!("memo-{key}.json")), key }
    }
}

fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    let names =
        folder.read_dir()?.flatten().filter_map(|entry| entry.file_name().into_string().ok());
    Ok(names.filter(|name| name.ends_with(EXTENSION)).sorted().collect())
}

fn key(description: &[&str]) -> String {
    let version = env!("CARGO_PKG_VERSION");
    let mut hash = Sha256::new_with_prefix(format!("claimc {version} measurements {FORMAT}"));
    description.iter().for_each(|text| hash.update(Sha256::digest(text)));
    hash.finalize()[..16].iter().map(|byte| format!("{byte:02x}")).join("")
}
