//! A zip archive of arrays, as `np.savez` and `np.savez_compressed` write it.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Read, Write};

use itertools::Itertools;
use zip::{CompressionMethod, ZipArchive};

use super::{Array, Header};
use crate::Fault;
use crate::container::{Container, Dataset, Format, absent};
use crate::format::{CUT_SHORT, OUT_OF_ROOM, PYTORCH, ZARR, io_fault};
use crate::plain::Plain;

/// A stored member's checksum takes a pass over all of it, which is spared a larger one.
const MOST_CHECKED_BYTES: u64 = 1 << 28;

/// Deflate cannot compress further than this.
const BEST_RATIO: u64 = 1032;

pub struct Npz {
    file: Plain,
    archive: ZipArchive<Plain>,
    /// Each array's place in the archive.
    arrays: BTreeMap<String, usize>,
}

impl Npz {
    pub(crate) fn open(file: Plain) -> Result<Self, Fault> {
        // The list of members stands at the end, and so is the first thing to be lost.
        let archive = ZipArchive::new(file.at(0))
            .map_err(|_| format!("it is a zip archive with no list of members: {CUT_SHORT}"))?;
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
        let fault = if holds("data.pkl") {
            PYTORCH
        } else if holds("workbook.xml") || holds("content.xml") {
            "it is a spreadsheet's workbook; save the sheet as \"CSV UTF-8\""
        } else if holds(".zarray") || holds("zarr.json") {
            ZARR
        } else {
            "it is a zip archive with no NumPy array in it; unpack it first"
        };
        Err(fault.to_owned())
    }

    fn index(&self, path: &str) -> Option<usize> {
        self.arrays.get(path.trim_start_matches('/')).copied()
    }

    fn array(&self, path: &str) -> Result<Array, Fault> {
        let index = self.index(path).ok_or_else(|| absent(self, "dataset", path))?;
        let mut archive = self.archive.clone();
        let mut member = archive
            .by_index(index)
            .map_err(|cause| format!("`{path}` cannot be read ({cause})"))?;
        let (len, packed, start) = (member.size(), member.compressed_size(), member.data_start());
        let is_stored = member.compression() == CompressionMethod::Stored;
        let header = Header::read(&mut member, len, &format!("`{path}`"))?;
        let most = if is_stored { packed } else { packed.saturating_mul(BEST_RATIO) };
        let start = start.filter(|start| start.saturating_add(packed) <= self.file.len);
        let Some(start) = start.filter(|_| len <= most) else {
            return Err(format!("`{path}` claims {len} bytes, more than the file can hold"));
        };
        let (archive, skipped) = (self.archive.clone(), header.len as u64);
        let in_place = self.file.at(start + skipped);
        Ok(Array::new(header, move || match is_stored {
            true if len > MOST_CHECKED_BYTES => Ok(in_place),
            true => unpack(archive, index, &mut io::sink()).map(|()| in_place),
            false => Ok(inflate(archive, index)?.at(skipped)),
        }))
    }
}

/// Deflated bytes can only be read from their start, so they go to a nameless temporary file.
fn inflate(archive: ZipArchive<Plain>, index: usize) -> Result<Plain, Fault> {
    let mut copy = BufWriter::new(tempfile::tempfile().map_err(no_room)?);
    unpack(archive, index, &mut copy)?;
    let copy = copy.into_inner().map_err(|error| no_room(error.into_error()))?;
    Plain::new(copy).map_err(io_fault)
}

fn no_room(cause: io::Error) -> Fault {
    format!("{OUT_OF_ROOM}: {}", io_fault(cause))
}

/// Writes a member out, and so verifies its checksum.
fn unpack(mut archive: ZipArchive<Plain>, index: usize, to: &mut impl Write) -> Result<(), Fault> {
    let damaged = |cause: &dyn std::error::Error| format!("the file is damaged: {cause}");
    let member = archive.by_index(index).map_err(|cause| damaged(&cause))?;
    // One byte more, so that the reader meets the member's end and compares the checksum.
    let most = member.size() + 1;
    let (mut member, mut bytes) = (member.take(most), vec![0; most.min(1 << 18) as usize]);
    loop {
        match member.read(&mut bytes).map_err(|cause| damaged(&cause))? {
            0 if member.limit() == 1 => return Ok(()),
            0 => return Err("the file is damaged: the array's size is not as listed".to_owned()),
            len => to.write_all(&bytes[..len]).map_err(no_room)?,
        }
    }
}

impl Container for Npz {
    fn format(&self) -> Format {
        Format::Npz
    }

    /// A `/` in a name makes a group, as in HDF5.
    fn members(&self, group: &str) -> Result<Vec<String>, Fault> {
        let prefix = format!("{}/", group.trim_matches('/'));
        let prefix = prefix.trim_start_matches('/');
        let after = self.arrays.range(prefix.to_owned()..);
        let below = after.map_while(|(name, _)| name.strip_prefix(prefix));
        let names = below.flat_map(|rest| rest.split('/').next()).sorted().dedup();
        match names.map(str::to_owned).collect_vec() {
            names if names.is_empty() => Err(format!("there is no group `{group}`")),
            names => Ok(names),
        }
    }

    /// An array that cannot be read is there all the same, and reading it tells why.
    fn shape(&self, path: &str) -> Option<Vec<usize>> {
        self.index(path)?;
        Some(self.array(path).map(|array| array.shape().to_vec()).unwrap_or_default())
    }

    fn dataset(&self, path: &str) -> Result<Dataset, Fault> {
        let mut dataset = self.array(path)?.into_dataset(path)?;
        let member = self.index(path).and_then(|index| self.archive.by_index_data(index).ok());
        dataset.is_deflated_whole =
            member.is_some_and(|own| own.compression() != CompressionMethod::Stored);
        Ok(dataset)
    }

    fn list(&self, path: &str) -> Result<Vec<String>, Fault> {
        self.array(path)?.texts()
    }
}
