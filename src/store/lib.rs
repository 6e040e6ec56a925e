//! Data in any format as datasets by name. Nothing here knows of schemas or claims.
//!
//! A [`Location`] opens as a [`Store`], whose [`Dataset`]s are read by region. A format gives the
//! values as they are stored, and [`Dataset`] applies the CF conventions for all formats alike.

mod array;
mod calendar;
mod cf;
mod chunks;
mod dataset;
mod derived;
mod fingerprint;
mod foreign;
mod hdf5;
mod item;
mod location;
mod netcdf3;
mod numpy;
mod picks;
mod region;
mod sample_id;
mod shared_file;
mod store;
mod table;
mod vtk;
mod zarr;

pub use array::{Attribute, Precision, Scalar};
pub use calendar::Calendar;
pub use cf::decode;
pub use dataset::Dataset;
pub use derived::{Entry, FrameIndex};
pub use fingerprint::{Fingerprint, fingerprint};
pub use location::{Location, is_folder_of_stores};
pub use region::Indices;
pub use sample_id::sample_id;
pub use store::{Store, StoreFormat};
pub use table::{
    NumberColumn, PARQUET_SIGNATURE, ParquetTable, TableHeader, cell_content, cell_id,
    has_open_quote,
};
