//! Keeps rows on disk, so that nothing is measured twice.
//!
//! A ledger holds the rows of one file under one plan, and is named for a hash of both. Each
//! process appends to a part of its own, so shards never meet and a killed run loses one batch.
//! Each record has a checksum; from a damaged one on, a part is ignored and measured again.
//!
//! A cluster's worker writes no part. It hands its rows back in a parcel.
//!
//! A memo keeps anything else that took reading to find out, under the same kind of name.

mod record;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use engine::Rows;
use itertools::Itertools;
use record::{checksum, decode_all, encode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

/// Raise this when a record's layout changes, or anything that can change a measured bit.
const FORMAT: u32 = 1;
const EXTENSION: &str = "rows";

/// Records on their way from a worker, by the key of their ledger.
#[derive(Default)]
pub(crate) struct ShardRows {
    pub lasting: BTreeMap<String, Vec<u8>>,
    /// Those that hold for this run alone, since their data could change unnoticed.
    pub fleeting: BTreeMap<String, Vec<u8>>,
}

/// The folder that holds the ledgers.
pub(crate) struct Ledgers {
    folder: PathBuf,
    /// Its files when the run began and those that it has received, by name.
    present: Vec<String>,
    fleeting: BTreeMap<String, Vec<u8>>,
    /// On a worker, where new rows go instead of the folder.
    outbox: Option<Arc<Mutex<ShardRows>>>,
}

impl Ledgers {
    pub fn open(folder: &Path) -> io::Result<Self> {
        std::fs::create_dir_all(folder)?;
        let (present, fleeting) = (parts_in(folder)?, BTreeMap::new());
        Ok(Self { folder: folder.to_owned(), present, fleeting, outbox: None })
    }

    /// A worker only reads the folder, and does without if it cannot see it.
    pub fn of_worker(folder: &Path) -> Self {
        let (present, fleeting) = (parts_in(folder).unwrap_or_default(), BTreeMap::new());
        Self { folder: folder.to_owned(), present, fleeting, outbox: Some(Arc::default()) }
    }

    /// What a worker has measured.
    pub fn into_parcel(self) -> ShardRows {
        let outbox = self.outbox.unwrap_or_default();
        std::mem::take(&mut outbox.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn receive(&mut self, parcel: ShardRows) -> io::Result<()> {
        for (key, records) in parcel.lasting {
            let (mut file, path) = new_part(&self.folder, &key)?;
            file.write_all(&records)?;
            self.present.extend(path.file_name().map(|name| name.to_string_lossy().into_owned()));
        }
        self.present.sort();
        for (key, records) in parcel.fleeting {
            self.fleeting.entry(key).or_default().extend(records);
        }
        Ok(())
    }

    /// The ledger for whatever these texts describe.
    pub fn ledger(&self, describes: &[&str]) -> Ledger {
        let key = key(describes);
        let parts = self.present[self.present.partition_point(|name| *name < key)..]
            .iter()
            .take_while(|name| name.starts_with(&key));
        Ledger {
            folder: self.folder.clone(),
            parts: parts.map(|name| self.folder.join(name)).collect(),
            fleeting: self.fleeting.get(&key).cloned().unwrap_or_default(),
            outbox: self.outbox.clone(),
            key,
            own: Mutex::new(None),
        }
    }

    /// The memo on whatever these texts describe.
    pub fn memo(&self, describes: &[&str]) -> Memo {
        let key = key(describes);
        Memo { path: self.folder.join(format!("memo-{key}.json")), key }
    }
}

fn parts_in(folder: &Path) -> io::Result<Vec<String>> {
    let names =
        folder.read_dir()?.flatten().filter_map(|entry| entry.file_name().into_string().ok());
    Ok(names.filter(|name| name.ends_with(EXTENSION)).sorted().collect())
}

fn new_part(folder: &Path, key: &str) -> io::Result<(File, PathBuf)> {
    let (prefix, suffix) = (format!("{key}-"), format!(".{EXTENSION}"));
    let part = tempfile::Builder::new()
        .prefix(&prefix)
        .suffix(&suffix)
        .make_in(folder, |path| File::create_new(path))?;
    part.keep().map_err(|failure| failure.error)
}

fn key(describes: &[&str]) -> String {
    let mut hash = Sha256::new_with_prefix(format!(
        "claimc {} measurements {FORMAT}",
        env!("CARGO_PKG_VERSION")
    ));
    describes.iter().for_each(|text| hash.update(Sha256::digest(text)));
    hash.finalize()[..16].iter().map(|byte| format!("{byte:02x}")).join("")
}

pub(crate) struct Memo {
    path: PathBuf,
    key: String,
}

impl Memo {
    /// Nothing if it was never kept, or is damaged.
    pub fn recall<T: DeserializeOwned>(&self) -> Option<T> {
        let (sum, content): (u64, serde_json::Value) =
            serde_json::from_slice(&std::fs::read(&self.path).ok()?).ok()?;
        let is_sound = sum == checksum(&self.key, content.to_string().as_bytes());
        serde_json::from_value(content).ok().filter(|_| is_sound)
    }

    /// A memo that cannot be written, or is cut short, only costs the next run its reading.
    pub fn keep(&self, finding: &impl Serialize) {
        let content = serde_json::json!(finding).to_string();
        let sum = checksum(&self.key, content.as_bytes());
        let _ = std::fs::write(&self.path, format!("[{sum},{content}]\n"));
    }
}

pub(crate) struct Ledger {
    folder: PathBuf,
    key: String,
    /// Written by earlier runs and other shards.
    parts: Vec<PathBuf>,
    fleeting: Vec<u8>,
    outbox: Option<Arc<Mutex<ShardRows>>>,
    own: Mutex<Option<(File, PathBuf)>>,
}

impl Ledger {
    /// Every sound record, of `width` values a row.
    pub fn read(&self, width: usize) -> impl Iterator<Item = Rows> {
        let parts = self.parts.iter().map(|part| std::fs::read(part).unwrap_or_default());
        let kept = parts.flat_map(move |bytes| decode_all(&bytes, &self.key, width));
        kept.chain(decode_all(&self.fleeting, &self.key, width))
    }

    /// Rows that are not `lasting` never reach the disk.
    pub fn append(&self, rows: &Rows, lasting: bool) -> io::Result<()> {
        let record = encode(rows, &self.key);
        if let Some(outbox) = &self.outbox {
            let parcel = &mut *outbox.lock().unwrap_or_else(PoisonError::into_inner);
            let records = if lasting { &mut parcel.lasting } else { &mut parcel.fleeting };
            records.entry(self.key.clone()).or_default().extend(record);
            return Ok(());
        }
        if !lasting {
            return Ok(());
        }
        let mut own = self.own.lock().unwrap_or_else(PoisonError::into_inner);
        let (file, _) = match &mut *own {
            Some(part) => part,
            None => own.insert(new_part(&self.folder, &self.key)?),
        };
        file.write_all(&record)
    }

    /// Whether [`Self::replace`] would tidy it, and keep nothing that is fleeting.
    pub fn wants_tidying(&self) -> bool {
        let is_tidy = self.own.lock().is_ok_and(|own| own.is_none())
            && self.parts.iter().all(|part| *part == self.whole());
        !is_tidy && self.fleeting.is_empty()
    }

    /// Replaces all the parts with one, whose bytes do not depend on how the work was divided.
    pub fn replace(self, records: impl Iterator<Item = Rows>) -> io::Result<()> {
        let (mut file, path) = new_part(&self.folder, &self.key)?;
        records.into_iter().try_for_each(|rows| file.write_all(&encode(&rows, &self.key)))?;
        let whole = self.whole();
        std::fs::rename(path, &whole)?;
        let own =
            self.own.into_inner().unwrap_or_else(PoisonError::into_inner).map(|(_, path)| path);
        // Another run may have removed a part already.
        self.parts
            .into_iter()
            .chain(own)
            .filter(|part| *part != whole)
            .for_each(|part| drop(std::fs::remove_file(part)));
        Ok(())
    }

    fn whole(&self) -> PathBuf {
        self.folder.join(format!("{}.{EXTENSION}", self.key))
    }
}
