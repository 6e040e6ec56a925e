//! An open file: its groups, attributes and lists of ids.

use std::io::Read;
use std::path::Path;

use common::{Optional, ReadError, ReadResult, Remedy, file_error};
use hdf5::types::TypeDescriptor;
use itertools::Itertools;

use super::array::Hdf5Array;
use super::attributes::{Attributes, texts};
use super::error::blame;
use super::holes::Holes;
use super::open::{damaged, find_named, open, too_new};
use super::{netcdf, raw};
use crate::shared_file::SharedFile;
use crate::store::absent;
use crate::{Dataset, Indices, Store, StoreFormat};

const SIGNATURE: [u8; 8] = *b"\x89HDF\r\n\x1a\n";

/// The most letters in an id that netCDF stores letter by letter.
const LONGEST_ID: usize = 256;

pub struct Hdf5File {
    library: hdf5::File,
    /// The same file, for reading without the library.
    file: SharedFile,
}

/// The signature stands at the start, or after a user block, as in MATLAB's files.
pub fn has_signature(file: &SharedFile) -> ReadResult<bool> {
    let places = [0].into_iter().chain((9..63).map(|power| 1 << power));
    for place in places.take_while(|&place| place + SIGNATURE.len() as u64 <= file.len) {
        let mut found = [0; SIGNATURE.len()];
        file.at(place).read_exact(&mut found)?;
        if found == SIGNATURE {
            return Ok(true);
        }
    }
    Ok(false)
}

impl Hdf5File {
    pub fn open(path: &Path, file: SharedFile) -> ReadResult<Self> {
        Ok(Self { library: open(path)?, file })
    }

    pub(super) fn array(&self, path: &str) -> ReadResult<Hdf5Array> {
        let dataset = self.find(path, || absent(self, "dataset", path))?;
        Hdf5Array::open(&self.library, &self.file, dataset, path)
    }

    /// `absent` makes the error for a path that leads to no dataset.
    fn find(&self, path: &str, absent: impl Fn() -> ReadError) -> ReadResult<hdf5::Dataset> {
        let of_data = |cause: &str| match cause {
            _ if cause.contains("bad version") => too_new(&format!("`{path}`")),
            _ if cause.contains("external file") => self.broken_link(path, cause),
            _ => absent(),
        };
        let dataset = self.library.dataset(path).map_err(|error| blame(error, of_data))?;
        if dataset.ndim() > 1 || !Attributes::of(&dataset).mark_a_bare_dimension() {
            return Ok(dataset);
        }
        self.library.dataset(&netcdf::hidden_name(path)).map_err(|_| {
            file_error!("there is no dataset `{path}`, only a dimension with no coordinates")
                .with(Remedy::Layout)
        })
    }

    /// The library does not say why a linked file failed, so it is opened again to tell.
    fn broken_link(&self, path: &str, cause: &str) -> ReadError {
        let name = cause.split('\'').nth(1).unwrap_or_default();
        let linked = find_named(self.library.filename().as_ref(), name, "HDF5_EXT_PREFIX");
        let of_linked = linked.and_then(|linked| {
            let error = open(&linked).optional().err()?;
            Some(error.reworded(|why| format!("`{path}` is a link to {name}: {why}")))
        });
        of_linked.unwrap_or_else(|| {
            file_error!("`{path}` is a link to a file that cannot be opened ({cause})")
        })
    }
}

/// netCDF stores byte strings as rows of single letters.
fn letters_in_a_row(dataset: &hdf5::Dataset) -> Option<usize> {
    let stored = dataset.dtype().ok()?.to_descriptor().ok()?;
    match (stored, dataset.shape().as_slice()) {
        (TypeDescriptor::FixedAscii(1), &[_, letters @ 1..=LONGEST_ID]) => Some(letters),
        _ => None,
    }
}

impl Store for Hdf5File {
    fn format(&self) -> StoreFormat {
        StoreFormat::Hdf5
    }

    fn list(&self, group: &str) -> ReadResult<Vec<String>> {
        let found = match group {
            "" => self.library.group("/").map_err(|error| blame(error, damaged)),
            _ => self.library.group(group).map_err(|e| blame(e, |_| absent(self, "group", group))),
        };
        let names = found?.member_names().map_err(|error| blame(error, damaged))?;
        // The library's order depends on its version.
        Ok(names.iter().map(|name| netcdf::plain_name(name).to_owned()).sorted().dedup().collect())
    }

    fn shape(&self, path: &str) -> ReadResult<Option<Vec<usize>>> {
        if raw::is_absent(&self.library, path) {
            return Ok(None);
        }
        // Listing the neighbours for a message that nobody reads would be slow.
        let dataset = self.find(path, || file_error!("it is absent")).optional()?;
        Ok(dataset.map(|dataset| match letters_in_a_row(&dataset) {
            Some(_) => dataset.shape()[..1].to_vec(),
            None => dataset.shape(),
        }))
    }

    fn dataset(&self, path: &str) -> ReadResult<Dataset> {
        self.array(path)?.into_dataset(path)
    }

    fn texts(&self, path: &str) -> ReadResult<Vec<String>> {
        let dataset = self.find(path, || absent(self, "dataset", path))?;
        let unreadable =
            |e| blame(e, |cause| file_error!("`{path}` cannot be read as ids ({cause})"));
        let holes = Holes::of(&dataset, &dataset.dcpl().map_err(unreadable)?);
        if !dataset.shape().contains(&0) {
            let written = holes.check(&dataset, &Indices::whole(&dataset.shape()));
            written.map_err(|error| error.reworded(|why| format!("`{path}` lacks ids: {why}")))?;
        }
        let texts = texts(&dataset).map_err(unreadable)?;
        Ok(match letters_in_a_row(&dataset) {
            Some(letters) => texts.chunks(letters).map(<[String]>::concat).collect(),
            None => texts,
        })
    }

    fn attribute_of(&self, owner: &str, name: &str) -> ReadResult<Option<Vec<String>>> {
        Ok(match self.library.group(&format!("{owner}/")) {
            Ok(group) => Attributes::of(&group).texts(name),
            Err(_) => self.library.dataset(owner).ok().and_then(|d| Attributes::of(&d).texts(name)),
        })
    }
}
