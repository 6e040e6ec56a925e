//! HDF5 files, and so netCDF-4 files too.

mod attributes;
mod chunks;
mod dataset;
mod direct;
mod file;
mod holes;
mod packing;
mod raw;
#[cfg(test)]
mod tests;

pub(super) use file::{File, is_marked};

/// libhdf5 tells a fault as a stack of functions. The innermost message is the cause.
fn cause(error: &hdf5::Error) -> String {
    let stack = error.stack();
    let innermost = stack.and_then(|stack| stack.last().map(|frame| frame.desc().to_owned()));
    innermost.unwrap_or_else(|| error.to_string())
}
