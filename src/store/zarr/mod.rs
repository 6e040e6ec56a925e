//! Zarr 2 and 3. Each array's own metadata are read, and never the consolidated copy, which may be
//! stale.

mod array;
mod codec;
mod folder;
mod metadata;

pub use folder::{Zarr, has_many_dimensions, is_zarr};
pub use metadata::DOCUMENTS;
