//! Where a store is. Its content tells its format, whatever its name.

use std::io::Read;
use std::path::{Path, PathBuf};

use common::{ReadResult, bail, ensure};

use crate::shared_file::SharedFile;
use crate::zarr::{Zarr, is_zarr};
use crate::{Store, foreign, hdf5, netcdf3, numpy, table, vtk};

#[derive(Clone)]
pub struct Location {
    pub path: PathBuf,
    /// The name that a nameless array answers to, such as that of an .npy file.
    array_name: String,
}

impl Location {
    pub fn new(path: &Path, array_name: &str) -> Self {
        Self { path: path.to_owned(), array_name: array_name.to_owned() }
    }

    pub fn open(&self) -> ReadResult<Box<dyn Store>> {
        let metadata = self.path.metadata()?;
        if metadata.is_dir() {
            ensure!(is_zarr(&self.path), "it is a folder, and no Zarr store");
            return Ok(Box::new(Zarr::open(&self.path, &self.array_name)?));
        }
        ensure!(metadata.is_file(), "it is a pipe or a device, not a file");
        let file = SharedFile::open(&self.path)?;
        let mut head = Vec::with_capacity(512);
        file.at(0).take(512).read_to_end(&mut head)?;
        ensure!(!head.is_empty(), "the file is empty");
        Ok(if head.starts_with(numpy::SIGNATURE) {
            Box::new(numpy::Npy::open(file, &self.array_name)?)
        } else if head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06") {
            Box::new(numpy::Npz::open(file)?)
        } else if let Some(form) = netcdf3::form(&head) {
            Box::new(netcdf3::Netcdf3::open(file, form)?)
        } else if hdf5::has_signature(&file)? {
            Box::new(hdf5::Hdf5File::open(&self.path, file)?)
        } else if vtk::is_vtk(&head) {
            Box::new(vtk::outline(file)?)
        } else if let Some(advice) = foreign::advice(&head) {
            bail!("{advice}")
        } else if head.starts_with(table::PARQUET_SIGNATURE) || table::could_start(&head) {
            Box::new(table::Table::open(file)?)
        } else {
            bail!("it is not an HDF5, netCDF, .npy, .npz, .vtu, .vtp, CSV or Parquet file")
        })
    }
}

/// Whether a path is a folder that holds stores, and is not one store of many files.
pub fn is_folder_of_stores(path: &Path) -> bool {
    path.is_dir() && !is_zarr(path)
}
