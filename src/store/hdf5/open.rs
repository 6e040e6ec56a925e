//! Opens a file with the library, and finds the other files that it names.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use common::{ReadError, ReadResult, file_error};
use itertools::Itertools;

use super::error::{blame, lock_failure};
use super::plugins;

pub fn open(path: &Path) -> ReadResult<hdf5::File> {
    plugins::register();
    let opened = hdf5::File::open(path).or_else(|error| match lock_failure(&error) {
        // Many network file systems have no locks, and reading needs none.
        #[cfg(hdf5_optional_locks)]
        Some(kind) if kind != ErrorKind::WouldBlock => {
            hdf5::File::with_options().with_fapl(|access| access.file_locking(false)).open(path)
        }
        _ => Err(error),
    });
    let of_data = |cause: &str| match cause {
        _ if cause.contains("truncated") => ReadError::of_file(ReadError::CUT_SHORT),
        _ if cause.contains("open for write") => ReadError::of_machine(
            "it is marked as open for writing; if its writer was killed, \
             clear the mark with `h5clear -s`, and check that the file is complete",
        ),
        _ if cause.contains("version") => too_new("the file"),
        _ => damaged(cause),
    };
    opened.map_err(|error| blame(error, of_data))
}

/// The file that the library takes a link or a source in `file` to mean, if there is one. `variable`
/// names the environment's list of folders to look in.
pub fn find_named(file: &Path, name: &str, variable: &str) -> Option<PathBuf> {
    if name == "." {
        return Some(file.to_owned());
    }
    let (named, folder) = (Path::new(name), file.parent().unwrap_or(file));
    let prefix = std::env::var(variable).unwrap_or_default();
    let prefix = prefix.replace("${ORIGIN}", &Path::new(".").join(folder).to_string_lossy());
    let mut folders = prefix.split_terminator(':').map(PathBuf::from).collect_vec();
    folders.extend([folder.to_owned(), PathBuf::new()]);
    folders.extend(file.canonicalize().ok().and_then(|real| Some(real.parent()?.to_owned())));
    let name = named.file_name().filter(|_| named.is_absolute()).map_or(named, Path::new);
    let first = named.is_absolute().then(|| named.to_owned());
    // A folder that may not be entered may hold it, and opening it will tell.
    let mut places = first.into_iter().chain(folders.iter().map(|folder| folder.join(name)));
    places.find(|place| place.try_exists().unwrap_or(true))
}

pub fn damaged(cause: &str) -> ReadError {
    file_error!("the file is damaged ({cause})")
}

pub fn too_new(what: &str) -> ReadError {
    let (major, minor, _) = hdf5::library_version();
    file_error!(
        "{what} is damaged, or in a newer format than HDF5 {major}.{minor} reads; \
         save it without `libver=\"latest\"`, or build claimc with its bundled HDF5"
    )
}
