//! An open file: its groups, attributes and lists of ids.

use std::path::Path;
use std::sync::Arc;

use hdf5::types::{FixedAscii, FixedUnicode, TypeDescriptor, VarLenAscii, VarLenUnicode};
use hdf5::{Container, H5Type};

use super::{Dataset, cause};
use crate::diagnostic::{listing, nearest};
use crate::storage::Fault;

pub(super) const CUT_SHORT: &str = "the file is cut short; it may not have been copied whole";

/// This is the machine's fault, not the file's, so it must not make an artifact invalid.
pub(crate) const OUT_OF_FILES: &str = "too many files are open; raise the limit with `ulimit -n`";

fn is_out_of_files(cause: &str) -> bool {
    cause.contains("Too many open files")
}

/// The same file outside the library, with the length that it had when it was opened.
#[derive(Clone)]
pub(super) struct Plain {
    pub file: Arc<std::fs::File>,
    len: u64,
}

impl Plain {
    /// The library reads past a file's end as zeros, so it would not notice.
    pub fn has_shrunk(&self) -> bool {
        self.file.metadata().is_ok_and(|metadata| metadata.len() < self.len)
    }
}

pub(crate) struct File {
    pub(super) library: hdf5::File,
    pub(super) plain: Plain,
}

impl File {
    pub fn open(path: &Path) -> Result<Self, Fault> {
        let plain = std::fs::File::open(path).map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound => "the file does not exist".to_owned(),
            _ if is_out_of_files(&error.to_string()) => OUT_OF_FILES.to_owned(),
            _ => error.to_string(),
        })?;
        let metadata = plain.metadata().map_err(|error| error.to_string())?;
        if metadata.is_dir() {
            return Err("it is a folder, not a file".to_owned());
        }
        let library = hdf5::File::open(path).map_err(|error| match cause(&error) {
            cause if is_out_of_files(&cause) => OUT_OF_FILES.to_owned(),
            cause if cause.contains("signature") => "it is not an HDF5 file".to_owned(),
            cause if cause.contains("truncated") => CUT_SHORT.to_owned(),
            cause if cause.contains("to lock") || cause.contains("open for write") => {
                "another program has the file open for writing".to_owned()
            }
            cause if cause.contains("version") => too_new("the file"),
            cause => format!("the file is damaged ({cause})"),
        })?;
        Ok(Self { library, plain: Plain { file: Arc::new(plain), len: metadata.len() } })
    }

    pub fn has(&self, path: &str) -> bool {
        self.library.dataset(path).is_ok()
    }

    pub fn members(&self, group: &str) -> Result<Vec<String>, Fault> {
        let group = self
            .library
            .group(if group.is_empty() { "/" } else { group })
            .map_err(|_| self.absent("group", group))?;
        sorted_names(&group).map_err(|error| format!("the file is damaged ({})", cause(&error)))
    }

    pub fn dataset(&self, path: &str) -> Result<Dataset, Fault> {
        let dataset = self.library.dataset(path).map_err(|error| match cause(&error) {
            cause if cause.contains("bad version") => too_new(&format!("`{path}`")),
            _ => self.absent("dataset", path),
        })?;
        Dataset::new(self, dataset, path)
    }

    fn absent(&self, kind: &str, path: &str) -> Fault {
        let (parent, name) = path.trim_start_matches('/').rsplit_once('/').unwrap_or(("/", path));
        let siblings =
            self.library.group(parent).and_then(|group| sorted_names(&group)).unwrap_or_default();
        match nearest(name, &siblings) {
            _ if siblings.iter().any(|sibling| sibling == name) => {
                format!("`{path}` is not a readable {kind}")
            }
            Some(meant) => format!("there is no {kind} `{path}`; did you mean `{meant}`?"),
            None if siblings.is_empty() => format!("there is no {kind} `{path}`"),
            None => format!(
                "there is no {kind} `{path}`; beside it are {}",
                listing(siblings.iter().take(8).map(|name| format!("`{name}`")))
            ),
        }
    }

    /// A root attribute's one value, or that of `group/name`.
    pub fn attribute(&self, path: &str) -> Result<String, Fault> {
        let (group, name) = path.rsplit_once('/').unwrap_or(("/", path));
        let attribute = self.library.group(group).and_then(|group| group.attr(name));
        let attribute = attribute.map_err(|_| format!("there is no attribute `{path}`"))?;
        match texts(&attribute).as_deref() {
            Ok([only]) => Ok(only.clone()),
            _ => Err(format!("the attribute `{path}` is not one number or text")),
        }
    }

    /// A one-dimensional dataset of at most `most` numbers or texts.
    pub fn list(&self, path: &str, most: usize) -> Result<Vec<String>, Fault> {
        let dataset = self.library.dataset(path).map_err(|_| self.absent("dataset", path))?;
        if dataset.ndim() != 1 || dataset.size() > most {
            return Err(format!("`{path}` must be one-dimensional, with one id for each sample"));
        }
        texts(&dataset)
            .map_err(|error| format!("`{path}` cannot be read as ids ({})", cause(&error)))
    }
}

/// The library's own order depends on its version.
fn sorted_names(group: &hdf5::Group) -> hdf5::Result<Vec<String>> {
    let mut names = group.member_names()?;
    names.sort();
    Ok(names)
}

fn too_new(what: &str) -> Fault {
    let (major, minor, _) = hdf5::library_version();
    format!(
        "{what} is damaged, or in a newer format than HDF5 {major}.{minor} reads; \
         save it without `libver=\"latest\"`, or build claimc with its bundled HDF5"
    )
}

fn texts(container: &Container) -> hdf5::Result<Vec<String>> {
    fn all<T: H5Type>(
        container: &Container,
        text: impl Fn(&T) -> String,
    ) -> hdf5::Result<Vec<String>> {
        Ok(container.read_raw::<T>()?.iter().map(text).collect())
    }
    let lossy = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    const LONGEST: usize = 256;
    match container.dtype()?.to_descriptor()? {
        TypeDescriptor::Integer(_) => all::<i64>(container, i64::to_string),
        TypeDescriptor::Unsigned(_) => all::<u64>(container, u64::to_string),
        TypeDescriptor::Float(_) => all::<f64>(container, f64::to_string),
        TypeDescriptor::VarLenAscii => all::<VarLenAscii>(container, |text| lossy(text.as_bytes())),
        TypeDescriptor::VarLenUnicode => {
            all::<VarLenUnicode>(container, |text| lossy(text.as_bytes()))
        }
        TypeDescriptor::FixedAscii(..=LONGEST) => {
            all::<FixedAscii<LONGEST>>(container, |text| lossy(text.as_bytes()))
        }
        TypeDescriptor::FixedUnicode(..=LONGEST) => {
            all::<FixedUnicode<LONGEST>>(container, |text| lossy(text.as_bytes()))
        }
        other => Err(format!("its type is {other}").into()),
    }
}
