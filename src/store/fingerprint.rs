//! A digest that changes whenever a file's content might, and that takes little reading.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::zarr::{DOCUMENTS, has_many_dimensions};

#[derive(Clone, Copy, Debug)]
pub struct Fingerprint {
    facts: [u8; 32],
    /// Nothing if the file could not be read, which is for its reader to report.
    pages: Option<[u8; 32]>,
}

impl Fingerprint {
    pub fn differs_from(&self, other: &Self) -> bool {
        self.facts != other.facts || self.pages.zip(other.pages).is_some_and(|(a, b)| a != b)
    }

    pub fn bytes(&self) -> impl Iterator<Item = u8> + use<> {
        self.facts.into_iter().chain(self.pages.unwrap_or_default())
    }
}

const PAGE: u64 = 4096;

/// How many pages are read of a lone file. Files that come in thousands share that many.
const MOST_PAGES: u64 = 64;

/// Linux writes changed pages back within about 35 seconds.
const WRITE_BACK: Duration = Duration::from_secs(60);

/// The coarsest times, those of FAT, count in steps of this.
const COARSEST_STEP: Duration = Duration::from_secs(2);

/// Covers the name, size and times of a file, which is one of `among`, and some of its bytes. Its
/// folder is left out, since the nodes of a cluster may mount it in different places.
pub fn fingerprint(path: &Path, among: usize) -> Fingerprint {
    let metadata = path.metadata().ok();
    if metadata.as_ref().is_some_and(Metadata::is_dir) {
        return Fingerprint { facts: of_folder(path), pages: None };
    }
    let facts = format!("{:?}", (path.file_name(), metadata.as_ref().map(facts)));
    let pages = (MOST_PAGES / among.max(1) as u64).max(2);
    Fingerprint {
        facts: Sha256::digest(facts).into(),
        pages: metadata.filter(Metadata::is_file).and_then(|it| probe(path, &it, pages).ok()),
    }
}

/// Covers the name, size and times of each file in a Zarr store. A store may hold dozens of fields in
/// millions of chunks, so those of an array of many dimensions count only for its own folder.
fn of_folder(root: &Path) -> [u8; 32] {
    let (mut hash, mut newest) = (Sha256::new(), SystemTime::UNIX_EPOCH);
    let mut add = |path: &Path| {
        let metadata = path.metadata().ok();
        newest = newest.max(metadata.as_ref().and_then(|it| it.modified().ok()).unwrap_or(newest));
        hash.update(format!("{:?}", (path.strip_prefix(root).ok(), metadata.as_ref().map(facts))));
    };
    let mut entries =
        WalkDir::new(root).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
    while let Some(entry) = entries.next() {
        common::interrupt::checkpoint();
        match entry {
            Ok(entry) if !entry.file_type().is_dir() => add(entry.path()),
            Ok(folder) if has_many_dimensions(folder.path()) => {
                DOCUMENTS.iter().for_each(|name| add(&folder.path().join(name)));
                entries.skip_current_dir();
            }
            Ok(_) => {}
            Err(error) => add(error.path().unwrap_or(root)),
        }
    }
    wait_out_coarse_time(newest);
    hash.finalize().into()
}

/// Makes sure that the next write gets a later time.
fn wait_out_coarse_time(modified: SystemTime) {
    let since_1970 = modified.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    if let (0, Ok(age)) = (since_1970.subsec_nanos(), modified.elapsed()) {
        std::thread::sleep(COARSEST_STEP.saturating_sub(age));
    }
}

fn facts(metadata: &Metadata) -> String {
    // `cp -p` and `rsync` keep the time of modification, but cannot keep these.
    #[cfg(unix)]
    let origin = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let origin = metadata.created().ok();
    format!("{:?}", (metadata.len(), metadata.modified().ok(), origin))
}

/// Hashes all of a small file. Of a larger one it hashes a part of some pages, and makes sure that
/// the next write will change its time.
fn probe(path: &Path, metadata: &Metadata, pages: u64) -> io::Result<[u8; 32]> {
    let (mut file, len, modified) = (File::open(path)?, metadata.len(), metadata.modified()?);
    let is_whole = len <= pages * PAGE;
    if let (false, Ok(age)) = (is_whole, modified.elapsed()) {
        wait_out_coarse_time(modified);
        // A write through a memory map sets the time only if its page was clean.
        if age < WRITE_BACK && pages > 2 {
            let _ = file.sync_data();
        }
    }
    let (count, size) = if is_whole { (1, len) } else { (pages, PAGE / 8) };
    let (mut bytes, mut hash) = (vec![0; size as usize], Sha256::new());
    for at in 0..count {
        file.seek(SeekFrom::Start((len - size) / (count - 1).max(1) * at))?;
        file.read_exact(&mut bytes)?;
        hash.update(&bytes);
    }
    Ok(hash.finalize().into())
}
