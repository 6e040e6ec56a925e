//! What every format offers. A store need not be one file, or be on this machine.

use common::diagnostic::{listing, nearest};
use common::{Optional, ReadError, ReadResult, Remedy, file_error};

use crate::Dataset;

#[derive(Clone, Copy, PartialEq)]
pub enum StoreFormat {
    Hdf5,
    Netcdf3,
    Npy,
    Npz,
    /// CSV or Parquet.
    Table,
    /// A `.vtu` or `.vtp` file.
    Vtk,
    Zarr,
    ZarrArray,
}

impl StoreFormat {
    /// Whether it is one array, with no name of its own.
    pub fn is_one_array(self) -> bool {
        matches!(self, Self::Npy | Self::ZarrArray)
    }
}

/// Datasets in a tree of groups. A path joins their names with `/`, and the root is "".
pub trait Store: Send + Sync {
    fn format(&self) -> StoreFormat;

    /// The names in a group, sorted.
    fn list(&self, group: &str) -> ReadResult<Vec<String>>;

    /// The shape of a dataset of any type. Nothing if there is no such dataset.
    fn shape(&self, path: &str) -> ReadResult<Option<Vec<usize>>>;

    /// Opens a dataset of numbers, which has its chunk layout and can be read by region.
    fn dataset(&self, path: &str) -> ReadResult<Dataset>;

    /// All of a dataset of numbers or texts, as texts. The caller has checked its size.
    fn texts(&self, path: &str) -> ReadResult<Vec<String>>;

    /// The values of an attribute of a group or a dataset, if it has one of numbers or text.
    fn attribute_of(&self, _owner: &str, _name: &str) -> ReadResult<Option<Vec<String>>> {
        Err(file_error!("only HDF5, netCDF and Zarr have attributes"))
    }

    /// The values of a root attribute, or of `owner/name`.
    fn attribute(&self, path: &str) -> ReadResult<Vec<String>> {
        let (owner, name) = path.rsplit_once('/').unwrap_or(("", path));
        let found = self.attribute_of(owner, name);
        let absent = format!("there is no attribute `{path}`");
        found
            .map_err(|error| error.reworded(|why| format!("{absent}; {why}")))?
            .ok_or_else(|| file_error!("{absent} of numbers or text"))
    }

    fn has(&self, path: &str) -> ReadResult<bool> {
        Ok(self.shape(path)?.is_some())
    }
}

/// The names in a group of `what` is one array, which answers to `name`.
pub fn list_of_one(name: &str, group: &str, what: &str) -> ReadResult<Vec<String>> {
    if group.is_empty() && !name.contains('{') {
        return Ok(vec![name.to_owned()]);
    }
    Err(file_error!("{what} has no groups; its layout needs a dimension `sample`")
        .with(Remedy::Layout))
}

/// Says that there is no dataset, group or column at `path`, and what there is instead.
pub fn absent(store: &dyn Store, kind: &str, path: &str) -> ReadError {
    let path = path.trim_start_matches('/');
    let (parent, name) = path.rsplit_once('/').unwrap_or(("", path));
    let siblings = match store.list(parent).optional() {
        Ok(siblings) => siblings.unwrap_or_default(),
        Err(error) => return error,
    };
    if siblings.iter().any(|sibling| sibling == name) {
        return file_error!("`{path}` is not a readable {kind}");
    }
    let shown = listing(siblings.iter().take(8).map(|name| format!("`{name}`")));
    let (hint, remedy) = match nearest(name, &siblings) {
        Some(meant) => (format!("; did you mean `{meant}`?"), Remedy::Spelling),
        None if siblings.is_empty() => (String::new(), Remedy::Layout),
        None => (format!("; beside it are {shown}"), Remedy::Layout),
    };
    let error = file_error!("there is no {kind} `{path}`{hint}");
    // A table's columns are found by their fields' names, not by a `stored` line.
    if store.format() == StoreFormat::Table { error } else { error.with(remedy) }
}
