//! SHA-256, in the hexadecimal that `sha256sum` prints.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use common::interrupt::checkpoint;
use glob::Pattern;
use lang::contract::Layout;
use sha2::{Digest, Sha256};

pub(crate) fn of_bytes(bytes: impl AsRef<[u8]>) -> String {
    hexadecimal(&Sha256::digest(bytes))
}

pub(crate) fn of_file(path: &Path) -> io::Result<String> {
    of_watched_file(path, || ())
}

/// A file's digest. For a folder, or a path with `{sample}`, that of its files' names and digests.
pub(crate) fn of_data(path: &Path) -> io::Result<String> {
    let of_file = |path: &Path| of_watched_file(path, checkpoint);
    let has_id = |path: &Path| path.to_string_lossy().contains(Layout::SAMPLE);
    let root = path.ancestors().find(|ancestor| !has_id(ancestor)).unwrap_or(path);
    if root == path && !path.is_dir() {
        return of_file(path);
    }
    let rest = path.strip_prefix(root).unwrap_or(path).to_string_lossy();
    let pattern = Pattern::new(&Pattern::escape(&rest).replace(Layout::SAMPLE, "*"));
    let pattern = pattern.map_err(io::Error::other)?;
    let (root, mut list) = (Path::new(".").join(root), String::new());
    for entry in walkdir::WalkDir::new(&root).follow_links(true).sort_by_file_name() {
        let file = entry?.into_path();
        let name = file.strip_prefix(&root).unwrap_or(&file);
        // What matches may be the folder of a Zarr store.
        let is_meant = rest.is_empty() || name.ancestors().any(|path| pattern.matches_path(path));
        if file.is_file() && is_meant {
            list += &format!("{}  {}\n", of_file(&file)?, name.display());
        }
    }
    Ok(of_bytes(list))
}

/// Calls `between` before each mebibyte.
fn of_watched_file(path: &Path, between: impl Fn()) -> io::Result<String> {
    let mut file = BufReader::with_capacity(1 << 20, File::open(path)?);
    of_written(io::sink(), |out| {
        between();
        while io::copy(&mut file.by_ref().take(1 << 20), out)? > 0 {
            between();
        }
        Ok(())
    })
}

/// The digest of what `content` writes, which also goes on to `out`.
pub(crate) fn of_written(
    out: impl Write,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<String> {
    let mut buffered = io::BufWriter::with_capacity(1 << 16, Hashing { out, hash: Sha256::new() });
    content(&mut buffered)?;
    Ok(hexadecimal(&buffered.into_inner()?.hash.finalize()))
}

fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

struct Hashing<W> {
    out: W,
    hash: Sha256,
}

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.out.write(bytes)?;
        self.hash.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
