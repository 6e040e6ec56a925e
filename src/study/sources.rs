//! Finds `.claim` files, and reads the texts that users write.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use common::diagnostic::{Diagnostic, Diagnostics, Reported, SourceText, nearest, sentence};
use common::text::{NotText, decode};
use itertools::Itertools;
use store::{PARQUET_SIGNATURE, ParquetTable};

/// Room for a table of the most samples that a reference may have.
const MOST_BYTES: u64 = 2 << 30;

/// A file, or the `.claim` files anywhere under a folder, by name.
pub(crate) fn claim_files(path: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    if !path.metadata().map_err(|cause| unreadable(path, &cause))?.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    // Hidden entries are editors' copies, such as those in .ipynb_checkpoints.
    let visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let entries = walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let files = entries.filter_entry(visible).map_ok(walkdir::DirEntry::into_path).try_collect();
    let mut files: Vec<_> = files.map_err(|cause| Diagnostic::cannot_read(path, cause))?;
    files.retain(|file| file.extension() == Some("claim".as_ref()) && file.is_file());
    if files.is_empty() {
        let title = format!("there is no .claim file in {}", path.display());
        return Err(Diagnostic::error("no-claim-files", title)
            .help("name a folder that holds contracts, or a file"));
    }
    Ok(files)
}

/// A file that cannot be read, with the nearest name beside it.
pub(super) fn unreadable(path: &Path, cause: &io::Error) -> Diagnostic {
    let fault = Diagnostic::cannot_read(path, cause);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let folder = Path::new(".").join(path.parent().unwrap_or(path));
    let beside = folder.read_dir().into_iter().flatten().flatten();
    let beside = beside.map(|entry| entry.file_name().to_string_lossy().into_owned()).sorted();
    match nearest(&name, beside) {
        _ if name.contains('*') => fault.help("name a folder to take every .claim file in it"),
        Some(meant) if meant != name => fault.help(format!("did you mean {meant}?")),
        _ => fault,
    }
}

/// Reads each file once, however often it is named.
pub(crate) fn read_all(
    paths: &[PathBuf],
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Arc<SourceText>>, Reported> {
    let distinct = paths.iter().unique_by(|path| path.canonicalize().unwrap_or(path.to_path_buf()));
    distinct.map(|path| diagnostics.keep(read_source(path))).collect_vec().into_iter().collect()
}

/// A text file. A data file that is named by mistake is refused unread.
pub(crate) fn read_source(path: &Path) -> Result<Arc<SourceText>, Diagnostic> {
    source(path, &read_bounded(path).map_err(|cause| Diagnostic::cannot_read(path, cause))?)
}

/// A table in text or in Parquet, as text.
pub(super) fn read_table(path: &Path) -> Result<Arc<SourceText>, Diagnostic> {
    let bytes = read_bounded(path).map_err(|cause| unreadable(path, &cause))?;
    if !bytes.starts_with(PARQUET_SIGNATURE) {
        return source(path, &bytes);
    }
    let table = ParquetTable::read(bytes, MOST_BYTES);
    let table = table.map_err(|error| Diagnostic::cannot_read(path, sentence(error)))?;
    Ok(SourceText::new(path.display(), &table.text))
}

fn source(path: &Path, bytes: &[u8]) -> Result<Arc<SourceText>, Diagnostic> {
    let text = decode(bytes).map_err(|NotText { line }| {
        Diagnostic::error("not-text", format!("{} is not UTF-8 text", path.display()))
            .note(format!("Line {line} holds the first byte that cannot be read."))
            .help("if this is the right file, save it with the encoding UTF-8")
    })?;
    Ok(SourceText::new(path.display(), &text))
}

/// A pipe has no length, so it is cut off at the limit.
fn read_bounded(path: &Path) -> io::Result<Vec<u8>> {
    let (file, mut bytes) = (File::open(path)?, vec![]);
    if file.metadata()?.len() > MOST_BYTES
        || file.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 > MOST_BYTES
    {
        let limit = MOST_BYTES >> 30;
        return Err(io::Error::other(format!("a text file may have at most {limit} GiB")));
    }
    Ok(bytes)
}
