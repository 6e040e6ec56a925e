//! HDF5 files, and so netCDF-4 files too.

mod array;
mod attributes;
mod direct;
mod error;
mod file;
mod holes;
mod netcdf;
mod open;
mod plugins;
mod raw;
#[cfg(test)]
mod tests;

pub use file::{Hdf5File, has_signature};
