//! Keeps rows on disk, so that nothing is measured twice.
//!
//! A ledger holds the rows of one file under one plan, and is named for a hash of both. Each
//! process appends to a part of its own, so shards never meet and a killed run loses one batch.
//! Each record has a checksum; from a damaged one on, a part is ignored and measured again.
//!
//! A memo keeps anything else that took reading to find out, under the same kind of name.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use itertools::Itertools;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use super::Rows;

/// Raise this when a record's layout changes, or anything that can change a measured bit.
const FORMAT: u32 = 1;
const EXTENSION: &str = "rows";

/// The folder that holds the ledgers.
pub(crate) struct Ledgers {
    folder: PathBuf,
    /// Its files when the run began, by name.
    present: Vec<String>,
}

impl Ledgers {
    pub fn open(folder: &Path) -> io::Result<Self> {
        std::fs::create_dir_all(folder)?;
        let names =
            folder.read_dir()?.flatten().filter_map(|entry| entry.file_name().into_string().ok());
        Ok(Self {
            folder: folder.to_owned(),
            present: names.filter(|name| name.ends_with(EXTENSION)).sorted().collect(),
        })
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
    own: Mutex<Option<(File, PathBuf)>>,
}

impl Ledger {
    /// Every sound record, of `width` values a row.
    pub fn read(&self, width: usize) -> impl Iterator<Item = Rows> {
        self.parts.iter().flat_map(move |part| {
            let bytes = std::fs::read(part).unwrap_or_default();
            let mut rest = bytes.as_slice();
            std::iter::from_fn(|| decode(&mut rest, &self.key, width)).collect_vec()
        })
    }

    pub fn append(&self, rows: &Rows) -> io::Result<()> {
        let record = encode(rows, &self.key);
        let mut own = self.own.lock().unwrap_or_else(PoisonError::into_inner);
        let (file, _) = match &mut *own {
            Some(part) => part,
            None => own.insert(self.new_part()?),
        };
        file.write_all(&record)
    }

    /// Whether it is just the one part that [`Self::replace`] leaves.
    pub fn is_tidy(&self) -> bool {
        self.own.lock().is_ok_and(|own| own.is_none())
            && self.parts.iter().all(|part| *part == self.whole())
    }

    /// Replaces all the parts with one, whose bytes do not depend on how the work was divided.
    pub fn replace(self, records: impl Iterator<Item = Rows>) -> io::Result<()> {
        let (mut file, path) = self.new_part()?;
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

    fn new_part(&self) -> io::Result<(File, PathBuf)> {
        let (prefix, suffix) = (format!("{}-", self.key), format!(".{EXTENSION}"));
        let part = tempfile::Builder::new()
            .prefix(&prefix)
            .suffix(&suffix)
            .make_in(&self.folder, |path| File::create_new(path))?;
        part.keep().map_err(|failure| failure.error)
    }
}

/// It covers the key too, so a record cannot pass for one of another ledger.
fn checksum(key: &str, content: &[u8]) -> u64 {
    let mut crc = libdeflater::Crc::new();
    crc.update(key.as_bytes());
    crc.update(content);
    crc.sum().into()
}

/// In little-endian 64-bit words: the content's length and checksum, the number of samples, their
/// positions, their values, and for each fault its sample, its length and its text.
fn encode(rows: &Rows, key: &str) -> Vec<u8> {
    let words = [rows.samples.len()]
        .into_iter()
        .chain(rows.samples.iter().copied())
        .map(|word| word as u64);
    let mut content = words
        .chain(rows.values.iter().map(|value| value.to_bits()))
        .flat_map(u64::to_le_bytes)
        .collect_vec();
    for (sample, fault) in &rows.faults {
        content.extend(
            [*sample as u64, fault.len() as u64]
                .into_iter()
                .flat_map(u64::to_le_bytes)
                .chain(fault.bytes()),
        );
    }
    [&(content.len() as u64).to_le_bytes()[..], &checksum(key, &content).to_le_bytes(), &content]
        .concat()
}

fn decode(bytes: &mut &[u8], key: &str, width: usize) -> Option<Rows> {
    fn word(bytes: &mut &[u8]) -> Option<u64> {
        Some(u64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?))
    }
    let size = |bytes: &mut &[u8]| usize::try_from(word(bytes)?).ok();
    let (len, sum) = (size(bytes)?, word(bytes)?);
    let content = &mut bytes.split_off(..len).filter(|content| checksum(key, content) == sum)?;
    let samples: Vec<_> = (0..size(content)?).map(|_| size(content)).collect::<Option<_>>()?;
    let values = (0..samples.len() * width)
        .map(|_| word(content).map(f64::from_bits))
        .collect::<Option<_>>()?;
    let mut faults = vec![];
    while !content.is_empty() {
        let (sample, len) = (size(content)?, size(content)?);
        faults.push((sample, String::from_utf8(content.split_off(..len)?.to_vec()).ok()?));
    }
    Some(Rows { samples, values, faults, were_read: true })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows() -> Rows {
        Rows {
            samples: vec![3, 9],
            values: vec![1.5, -0.25, 2.0, -8.0],
            faults: vec![(9, "bad".into())],
            were_read: true,
        }
    }

    #[test]
    fn the_committed_record_of_format_1_still_opens() {
        let mut stored = &include_bytes!("../../tests/fixtures/format-1/record.rows")[..];
        assert_eq!(decode(&mut stored, "key", 2), Some(rows()));
    }

    #[test]
    fn no_cut_or_flipped_bit_passes() {
        let record = encode(&rows(), "key");
        assert_eq!(decode(&mut &record[..], "key", 2), Some(rows()));
        assert_eq!(decode(&mut &record[..], "other", 2), None);
        for at in 0..record.len() {
            let mut flipped = record.clone();
            flipped[at] ^= 1;
            assert_eq!(
                (decode(&mut &flipped[..], "key", 2), decode(&mut &record[..at], "key", 2)),
                (None, None)
            );
        }
    }
}
