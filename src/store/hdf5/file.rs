//! An open file: its groups, attributes and lists of ids.

use std::io::Read;
use std::path::Path;

use hdf5::types::TypeDescriptor;

use super::attributes::{Attributes, texts};
use super::holes::Holes;
use super::{cause, dataset};
use crate::container::{Container, Dataset, Format, absent};
use crate::format::{CUT_SHORT, OUT_OF_FILES, is_out_of_files};
use crate::plain::Plain;
use crate::{Fault, Run};

const MARK: [u8; 8] = *b"\x89HDF\r\n\x1a\n";

/// The most letters in an id that netCDF stores letter by letter.
const LONGEST_ID: usize = 256;

pub struct File {
    pub(super) library: hdf5::File,
    /// The same file outside the library.
    pub(super) plain: Plain,
}

/// The mark stands at the start, or after a block of the user's own, as in MATLAB's files.
pub(crate) fn is_marked(file: &Plain) -> bool {
    let places = [0].into_iter().chain((9..63).map(|power| 1 << power));
    places.take_while(|&place| place < file.len).any(|place| {
        let mut found = [0; MARK.len()];
        file.at(place).read_exact(&mut found).is_ok() && found == MARK
    })
}

impl File {
    pub(crate) fn open(path: &Path, plain: Plain) -> Result<Self, Fault> {
        let library = hdf5::File::open(path).map_err(|error| match cause(&error) {
            cause if is_out_of_files(&cause) => OUT_OF_FILES.to_owned(),
            cause if cause.contains("truncated") => CUT_SHORT.to_owned(),
            cause if cause.contains("to lock") || cause.contains("open for write") => {
                "another program has the file open for writing".to_owned()
            }
            cause if cause.contains("version") => too_new("the file"),
            cause => format!("the file is damaged ({cause})"),
        })?;
        Ok(Self { library, plain })
    }

    fn find(&self, path: &str) -> Result<hdf5::Dataset, Fault> {
        match self.library.dataset(path) {
            Ok(dataset) if is_bare_dimension(&dataset) => {
                Err(format!("there is no dataset `{path}`, only a dimension with no coordinates"))
            }
            Ok(dataset) => Ok(dataset),
            Err(error) => Err(match cause(&error) {
                cause if cause.contains("bad version") => too_new(&format!("`{path}`")),
                cause if cause.contains("external file") => {
                    format!("`{path}` is a link to a file that cannot be opened ({cause})")
                }
                _ => absent(self, "dataset", path),
            }),
        }
    }
}

fn is_bare_dimension(dataset: &hdf5::Dataset) -> bool {
    dataset.ndim() == 1 && Attributes::of(dataset).mark_a_bare_dimension()
}

/// netCDF stores byte strings as rows of single letters.
fn letters_in_a_row(dataset: &hdf5::Dataset) -> Option<usize> {
    let stored = dataset.dtype().ok()?.to_descriptor().ok()?;
    match (stored, dataset.shape().as_slice()) {
        (TypeDescriptor::FixedAscii(1), &[_, letters @ 1..=LONGEST_ID]) => Some(letters),
        _ => None,
    }
}

impl Container for File {
    fn format(&self) -> Format {
        Format::Hdf5
    }

    fn members(&self, group: &str) -> Result<Vec<String>, Fault> {
        let found = self.library.group(if group.is_empty() { "/" } else { group });
        let found = found.map_err(|error| match group {
            "" => format!("the file is damaged ({})", cause(&error)),
            _ => absent(self, "group", group),
        })?;
        let names = found.member_names();
        let mut names =
            names.map_err(|error| format!("the file is damaged ({})", cause(&error)))?;
        // The library's own order depends on its version.
        names.sort();
        Ok(names)
    }

    fn shape(&self, path: &str) -> Option<Vec<usize>> {
        let dataset = self.library.dataset(path).ok().filter(|found| !is_bare_dimension(found))?;
        let mut shape = dataset.shape();
        if letters_in_a_row(&dataset).is_some() {
            shape.pop();
        }
        Some(shape)
    }

    fn dataset(&self, path: &str) -> Result<Dataset, Fault> {
        dataset::open(self, &self.find(path)?, path)
    }

    fn list(&self, path: &str) -> Result<Vec<String>, Fault> {
        let dataset = self.find(path)?;
        let unreadable = |error| format!("`{path}` cannot be read as ids ({})", cause(&error));
        let all: Vec<_> = dataset.shape().into_iter().map(|len| Run::over(0..len)).collect();
        let holes = Holes::of(&dataset, &dataset.dcpl().map_err(unreadable)?);
        if all.iter().all(|run| run.count > 0) && holes.written(&dataset, &all).is_some() {
            return Err(format!("`{path}` lacks ids: {}", holes.explain(&dataset, &all)));
        }
        let texts = texts(&dataset).map_err(unreadable)?;
        Ok(match letters_in_a_row(&dataset) {
            Some(letters) => texts.chunks(letters).map(<[String]>::concat).collect(),
            None => texts,
        })
    }

    fn attribute(&self, path: &str) -> Result<Vec<String>, Fault> {
        let (owner, name) = path.rsplit_once('/').unwrap_or(("/", path));
        let values = match self.library.group(owner) {
            Ok(group) => Attributes::of(&group).texts(name),
            Err(_) => self.library.dataset(owner).ok().and_then(|d| Attributes::of(&d).texts(name)),
        };
        values.ok_or_else(|| format!("there is no attribute `{path}` of numbers or text"))
    }
}

fn too_new(what: &str) -> Fault {
    let (major, minor, _) = hdf5::library_version();
    format!(
        "{what} is damaged, or in a newer format than HDF5 {major}.{minor} reads; \
         save it without `libver=\"latest\"`, or build claimc with its bundled HDF5"
    )
}
