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
    // It passes on an error of the system only as text.
    let errno = cause.desc().rsplit_once("errno = ");
    let errno = errno.and_then(|(_, rest)| rest.split(',').next()?.parse().ok());
    match errno.map(|errno| ReadError::from(io::Error::from_raw_os_error(errno))) {
        Some(_) if cause.func().ends_with("_lock") => ReadError::of_machine(LOCKED),
        Some(error) if error.is_of_machine() => error,
        _ if is_out_of_memory => ReadError::of_machine(cause.desc()),
        _ => of_data(cause.desc()),
    }
}

pub const LOCKED: &str = "another program has the file open for writing";
