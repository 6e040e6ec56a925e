//! HDF5 files, behind an interface that knows nothing of schemas.

mod chunks;
mod dataset;
mod direct;
mod file;
mod raw_chunk;
mod run;
#[cfg(test)]
mod tests;

pub(super) use dataset::Dataset;
pub(super) use file::File;
pub(crate) use file::OUT_OF_FILES;
pub(super) use run::Run;

/// libhdf5 tells a fault as a stack of functions. The innermost message is the cause.
fn cause(error: &hdf5::Error) -> String {
    let stack = error.stack();
    let innermost = stack.and_then(|stack| stack.last().map(|frame| frame.desc().to_owned()));
    innermost.unwrap_or_else(|| error.to_string())
}
