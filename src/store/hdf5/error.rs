//! Tells whose fault an error of libhdf5 is.

use std::io;

use common::ReadError;
use hdf5::{MajorErrorCode, MinorErrorCode};

/// The machine's error if it is one, and otherwise what `of_data` makes of the library's words.
pub fn blame(error: hdf5::Error, of_data: impl FnOnce(&str) -> ReadError) -> ReadError {
    // The library reports a stack of functions, of which the innermost has the cause.
    let stack = error.stack().unwrap_or_default();
    let Some(cause) = stack.last() else { return of_data(&error.to_string()) };
    let is_out_of_memory = cause.major_code() == MajorErrorCode::Resource
        && matches!(cause.minor_code(), MinorErrorCode::NoSpace | MinorErrorCode::CantAlloc);
    match (lock_failure(&error), system_error(cause.desc()).map(ReadError::from)) {
        (Some(io::ErrorKind::WouldBlock), _) => ReadError::of_machine(
            "another program, such as a notebook, has the file open for writing; close it there",
        ),
        (Some(_), _) => ReadError::of_machine(
            "its file system has no locks; set the variable HDF5_USE_FILE_LOCKING to FALSE",
        ),
        (_, Some(error)) if error.is_of_machine() => error,
        _ if is_out_of_memory => ReadError::of_machine(cause.desc()),
        _ => of_data(cause.desc()),
    }
}

/// Why the library could not lock a file, if that is what went wrong.
pub fn lock_failure(error: &hdf5::Error) -> Option<io::ErrorKind> {
    let stack = error.stack()?;
    let cause = stack.last().filter(|cause| cause.func().ends_with("_lock"))?;
    Some(system_error(cause.desc())?.kind())
}

/// The library passes on an error of the system only as text.
fn system_error(words: &str) -> Option<io::Error> {
    let errno = words.rsplit_once("errno = ")?.1.split(',').next()?.parse().ok()?;
    Some(io::Error::from_raw_os_error(errno))
}
