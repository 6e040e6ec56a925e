//! A zip archive of arrays, as `np.savez` and `np.savez_compressed` write it.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Read, Write};

use common::{Optional, ReadError, ReadResult, Remedy, bail, file_error};
use itertools::Itertools;
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

use super::array::NpyArray;
use super::header::ArrayHeader;
use crate::foreign::PYTORCH;
use crate::shared_file::SharedFile;
use crate::store::absent;
use crate::{Dataset, Store, StoreFormat};

/// An uncompressed member's checksum takes a pass over all of it, so a larger one goes unchecked.
const MOST_CHECKED_BYTES: u64 = 1 << 28;

/// Deflate cannot compress further than this.
const BEST_RATIO: u64 = 1032;

pub struct Npz {
    file: SharedFile,
    archive: ZipArchive<SharedFile>,
    /// Each array's place in the archive.
    arrays: BTreeMap<String, usize>,
}

impl Npz {
    pub fn open(file: SharedFile) -> ReadResult<Self> {
        // The list of members stands at the end, and so is the first thing to be lost.
        let archive = ZipArchive::new(file.at(0)).map_err(|error| {
            blame(error, |_| {
                format!("it is a zip archive with no list of members: {}", ReadError::CUT_SHORT)
            })
        })?;
        let names = archive.file_names_raw().map(String::from_utf8_lossy).collect_vec();
        let arrays: BTreeMap<_, _> = names
            .iter()
            .zip(0..)
            .filter_map(|(name, index)| Some((name.strip_suffix(".npy")?.to_owned(), index)))
            .collect();
        if !arrays.is_empty() {
            return Ok(Self { file, archive, arrays });
        }
        let holds = |ending: &str| names.iter().any(|name| name.ends_with(ending));
        Err(ReadError::of_file(if holds("data.pkl") {
            PYTORCH
        } else if holds("workbook.xml") || holds("content.xml") {
            "it is a spreadsheet's workbook; save the sheet as \"CSV UTF-8\""
        } else if holds(".zarray") || holds("zarr.json") {
            "it is a Zarr store in a zip archive; unpack it into a folder"
        } else {
            "it is a zip archive with no NumPy array in it; unpack it first"
        }))
    }

    fn index(&self, path: &str) -> Option<usize> {
        self.arrays.get(path.trim_start_matches('/')).copied()
    }

    fn array(&self, path: &str) -> ReadResult<NpyArray> {
        let index = self.index(path).ok_or_else(|| absent(self, "dataset", path))?;
        let mut archive = self.archive.clone();
        let mut member = archive
            .by_index(index)
            .map_err(|error| blame(error, |cause| format!("`{path}` cannot be read ({cause})")))?;
        let (len, packed, start) = (member.size(), member.compressed_size(), member.data_start());
        let is_stored = member.compression() == CompressionMethod::Stored;
        let header = ArrayHeader::read(&mut member, len, &format!("`{path}`"))?;
        let most = if is_stored { packed } else { packed.saturating_mul(BEST_RATIO) };
        let start = start.filter(|start| start.saturating_add(packed) <= self.file.len);
        let Some(start) = start.filter(|_| len <= most) else {
            bail!("`{path}` claims {len} bytes, more than the file can hold");
        };
        let (archive, skipped) = (self.archive.clone(), header.len as u64);
        let in_place = self.file.at(start + skipped);
        Ok(NpyArray::new(header, move || match is_stored {
            true if len > MOST_CHECKED_BYTES => Ok(in_place),
            true => unpack(archive, index, &mut io::sink()).map(|()| in_place),
            false => Ok(inflate(archive, index)?.at(skipped)),
        }))
    }
}

/// Deflated bytes can only be read from their start, so they go to a nameless temporary file.
fn inflate(archive: ZipArchive<SharedFile>, index: usize) -> ReadResult<SharedFile> {
    let mut copy = BufWriter::new(tempfile::tempfile().map_err(no_room)?);
    unpack(archive, index, &mut copy)?;
    let copy = copy.into_inner().map_err(|error| no_room(error.into_error()))?;
    Ok(SharedFile::new(copy)?)
}

fn no_room(cause: io::Error) -> ReadError {
    ReadError::of_machine(format!(
        "a compressed array cannot be inflated into the temporary folder; \
         set TMPDIR to one with room: {}",
        ReadError::from(cause)
    ))
}

/// The machine's error if it is one, and otherwise the file's, worded by `describe`.
fn blame(error: ZipError, describe: impl FnOnce(String) -> String) -> ReadError {
    let (words, cause) = match error {
        ZipError::Io(cause) => (cause.to_string(), Some(ReadError::from(cause))),
        other => (other.to_string(), None),
    };
    cause.filter(ReadError::is_of_machine).unwrap_or_else(|| ReadError::of_file(describe(words)))
}

/// Writes a member out, and so verifies its checksum.
fn unpack(
    mut archive: ZipArchive<SharedFile>,
    index: usize,
    to: &mut impl Write,
) -> ReadResult<()> {
    let damaged = |error| blame(error, |cause| format!("the file is damaged: {cause}"));
    let member = archive.by_index(index).map_err(damaged)?;
    // One byte more, so that the reader meets the member's end and compares the checksum.
    let most = member.size() + 1;
    let (mut member, mut bytes) = (member.take(most), vec![0; most.min(1 << 18) as usize]);
    loop {
        match member.read(&mut bytes).map_err(|cause| damaged(cause.into()))? {
            0 if member.limit() == 1 => return Ok(()),
            0 => bail!("the file is damaged: the array's size is not as listed"),
            len => to.write_all(&bytes[..len]).map_err(no_room)?,
        }
    }
}

impl Store for Npz {
    fn format(&self) -> StoreFormat {
        StoreFormat::Npz
    }

    /// A `/` in a name makes a group, as in HDF5.
    fn list(&self, group: &str) -> ReadResult<Vec<String>> {
        let prefix = format!("{}/", group.trim_matches('/'));
        let prefix = prefix.trim_start_matches('/');
        let after = self.arrays.range(prefix.to_owned()..);
        let below = after.map_while(|(name, _)| name.strip_prefix(prefix));
        let names = below.flat_map(|rest| rest.split('/').next()).sorted().dedup();
        match names.map(str::to_owned).collect_vec() {
            names if names.is_empty() => {
                Err(file_error!("there is no group `{group}`").with(Remedy::Layout))
            }
            names => Ok(names),
        }
    }

    /// An array that cannot be read is there all the same, and reading it tells why.
    fn shape(&self, path: &str) -> ReadResult<Option<Vec<usize>>> {
        let array = self.index(path).map(|_| self.array(path).optional()).transpose()?;
        Ok(array.map(|array| array.map(|array| array.header.shape).unwrap_or_default()))
    }

    fn dataset(&self, path: &str) -> ReadResult<Dataset> {
        let mut dataset = self.array(path)?.into_dataset(path)?;
        let member = self.index(path).and_then(|index| self.archive.by_index_data(index).ok());
        dataset.is_deflated_whole =
            member.is_some_and(|member| member.compression() != CompressionMethod::Stored);
        Ok(dataset)
    }

    fn texts(&self, path: &str) -> ReadResult<Vec<String>> {
        self.array(path)?.texts()
    }
}
