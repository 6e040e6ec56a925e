//! SHA-256, in the hexadecimal that `sha256sum` prints.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use sha2::{Digest, Sha256};

pub(crate) fn of_bytes(bytes: impl AsRef<[u8]>) -> String {
    hexadecimal(&Sha256::digest(bytes))
}

pub(crate) fn of_file(path: &Path) -> io::Result<String> {
    of_watched_file(path, || ())
}

/// The same, calling `between` before each mebibyte.
pub(crate) fn of_watched_file(path: &Path, between: impl Fn()) -> io::Result<String> {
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
