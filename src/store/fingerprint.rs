//! A digest that changes whenever a file's content might, and that takes little reading.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};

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
    let facts = format!("{:?}", (path.file_name(), metadata.as_ref().map(facts)));
    let pages = (MOST_PAGES / among.max(1) as u64).max(2);
    Fingerprint {
        facts: Sha256::digest(facts).into(),
        pages: metadata.filter(Metadata::is_file).and_then(|it| probe(path, &it, pages).ok()),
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
        let since_1970 = modified.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        if since_1970.subsec_nanos() == 0 {
            std::thread::sleep(COARSEST_STEP.saturating_sub(age));
        }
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
