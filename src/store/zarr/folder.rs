//! A Zarr store in a folder: a tree of groups and arrays, or one nameless array.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use common::{ReadError, ReadResult, ensure};
use itertools::Itertools;
use zarrs::filesystem::FilesystemStore;
use zarrs::storage::{ReadableStorage, StoreKey};

use super::array::{ZarrArray, storage_error};
use super::metadata::{DOCUMENTS, Metadata};
use crate::store::{absent, list_of_one};
use crate::{Dataset, Store, StoreFormat};

pub struct Zarr {
    folder: PathBuf,
    storage: ReadableStorage,
    /// The one name that it answers to, if it is an array and not a group.
    array_name: Option<String>,
}

pub fn is_zarr(folder: &Path) -> bool {
    DOCUMENTS[..3].iter().any(|name| folder.join(name).exists())
}

/// Whether a folder is an array of more dimensions than labels have.
pub fn has_many_dimensions(folder: &Path) -> bool {
    let metadata = Metadata::read(|name| Ok(std::fs::read(folder.join(name)).ok()));
    metadata.ok().flatten().and_then(|it| it.shape().ok()?).is_some_and(|shape| shape.len() > 2)
}

impl Zarr {
    pub fn open(folder: &Path, array_name: &str) -> ReadResult<Self> {
        let storage = Arc::new(FilesystemStore::new(folder).map_err(ReadError::of_file)?);
        let store = Self { folder: folder.to_owned(), storage, array_name: None };
        let shape = store.metadata("")?.map(|root| root.shape()).transpose()?.flatten();
        Ok(Self { array_name: shape.map(|_| array_name.to_owned()), ..store })
    }

    /// The folder within the store that a path stands for: empty, or with a `/` at the end.
    fn prefix(&self, path: &str) -> Option<String> {
        if let Some(name) = &self.array_name {
            return (name == path).then(String::new);
        }
        let names = path.split('/').filter(|name| !name.is_empty());
        let prefix = names.clone().map(|name| format!("{name}/")).join("");
        let is_inside = names.clone().all(|name| !name.starts_with('.'));
        // A folder that may not be entered is one all the same, and reading it tells why.
        let is_folder = self
            .folder
            .join(&prefix)
            .metadata()
            .map_or_else(|cause| ReadError::from(cause).is_of_machine(), |found| found.is_dir());
        (is_inside && is_folder).then_some(prefix)
    }

    fn metadata(&self, path: &str) -> ReadResult<Option<Metadata>> {
        let Some(prefix) = self.prefix(path) else { return Ok(None) };
        Metadata::read(|name| {
            let key = StoreKey::new(format!("{prefix}{name}")).map_err(ReadError::of_file)?;
            Ok(self.storage.get(&key).map_err(storage_error)?.map(Vec::from))
        })
    }

    /// The metadata and the shape of the array at `path`, if there is one.
    fn find(&self, path: &str) -> ReadResult<Option<(Metadata, Vec<usize>)>> {
        let find = || {
            let Some(metadata) = self.metadata(path)? else { return Ok(None) };
            Ok(metadata.shape()?.map(|shape| (metadata, shape)))
        };
        find().map_err(unreadable(path))
    }

    fn array(&self, path: &str) -> ReadResult<ZarrArray> {
        ensure!(
            self.array_name.as_ref().is_none_or(|name| name == path),
            "the store is one array, and `{path}` would be a second; save them all in a group"
        );
        let (metadata, shape) = self.find(path)?.ok_or_else(|| absent(self, "dataset", path))?;
        let node = format!("/{}", self.prefix(path).unwrap_or_default().trim_end_matches('/'));
        ZarrArray::open(self.storage.clone(), &node, metadata, shape).map_err(unreadable(path))
    }
}

fn unreadable(path: &str) -> impl Fn(ReadError) -> ReadError {
    move |error| error.reworded(|why| format!("`{path}` cannot be read: {why}"))
}

impl Store for Zarr {
    fn format(&self) -> StoreFormat {
        if self.array_name.is_some() { StoreFormat::ZarrArray } else { StoreFormat::Zarr }
    }

    fn list(&self, group: &str) -> ReadResult<Vec<String>> {
        if let Some(name) = &self.array_name {
            return list_of_one(name, group, "a Zarr array");
        }
        let prefix = self.prefix(group).filter(|_| !self.has(group).unwrap_or(true));
        let (prefix, mut names) = (prefix.ok_or_else(|| absent(self, "group", group))?, vec![]);
        for entry in self.folder.join(&prefix).read_dir()? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            names.extend(self.prefix(&format!("{prefix}{name}")).map(|_| name));
        }
        Ok(names.into_iter().sorted().collect())
    }

    fn shape(&self, path: &str) -> ReadResult<Option<Vec<usize>>> {
        Ok(self.find(path)?.map(|(_, shape)| shape))
    }

    fn dataset(&self, path: &str) -> ReadResult<Dataset> {
        self.array(path)?.into_dataset(path)
    }

    fn texts(&self, path: &str) -> ReadResult<Vec<String>> {
        self.array(path)?.texts().map_err(unreadable(path))
    }

    fn attribute_of(&self, owner: &str, name: &str) -> ReadResult<Option<Vec<String>>> {
        let owner = self.array_name.as_deref().filter(|_| owner.is_empty()).unwrap_or(owner);
        Ok(self.metadata(owner)?.and_then(|metadata| metadata.texts(name)))
    }
}
