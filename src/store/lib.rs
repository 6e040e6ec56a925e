//! Data files as datasets by name. Nothing here knows of schemas or claims.

pub mod container;
pub mod format;
mod hdf5;
mod numpy;
mod plain;
pub mod run;
mod sample_id;
mod text;

pub use container::{Container, Dataset, Element, Format};
pub use format::open;
pub use run::Run;
pub use sample_id::sample_id;
pub use text::{TableHeader, cell_content, cell_id, has_open_quote};

pub type Fault = String;
