//! The extension module `claimc._core`. It only forwards calls; users import `python/claimc`.
//!
//! `python/claimc/_core.pyi` must state every signature in this folder.

mod arrays;
mod caller;
mod cluster;
mod contracts;
mod labels;
mod mesh;
mod saving;
mod study;

use pyo3::prelude::*;

#[pymodule]
mod _core {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use super::arrays::{Stored, decode};
    #[pymodule_export]
    use super::cluster::measure_share;
    #[pymodule_export]
    use super::contracts::{Calibrated, Contract, Contracts, compile, contracts};
    #[pymodule_export]
    use super::labels::{Labels, Schema, sample_ids};
    #[pymodule_export]
    use super::mesh::Mesh;
    #[pymodule_export]
    use super::saving::Destination;
    #[pymodule_export]
    use super::study::{check, command, freeze, run, samples};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the `claimc` command, and gives its exit status.
    #[pyfunction]
    fn main(python: Python, arguments: Vec<OsString>) -> u8 {
        python.detach(|| claimc::cli::main(arguments))
    }
}
