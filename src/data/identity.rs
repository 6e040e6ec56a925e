//! Tells whether a file is still the one that was measured, without reading it.

use std::fs::Metadata;
use std::path::Path;

/// The name, size and times of a file. Its folder is left out, since the nodes of a cluster may
/// mount it in different places.
pub(super) fn of(path: &Path) -> String {
    match path.metadata() {
        Ok(metadata) => format!(
            "{:?} {} {:?} {}",
            path.file_name(),
            metadata.len(),
            metadata.modified().ok(),
            unforgeable(&metadata)
        ),
        Err(cause) => cause.to_string(),
    }
}

/// `cp -p` and `rsync` keep the time of modification, but cannot keep these.
#[cfg(unix)]
fn unforgeable(metadata: &Metadata) -> String {
    use std::os::unix::fs::MetadataExt;
    format!("{} {}.{}", metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
}

#[cfg(not(unix))]
fn unforgeable(metadata: &Metadata) -> String {
    format!("{:?}", metadata.created().ok())
}
