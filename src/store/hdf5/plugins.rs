//! Lends libhdf5 the Blosc and Zstandard decoders, for what only it can read: texts, virtual
//! datasets and datasets with holes. The `hdf5` crate has no safe way to register a filter.
#![allow(unsafe_code)]

use std::ffi::{c_uint, c_void};
use std::sync::Once;

use hdf5_sys::h5::{H5allocate_memory, H5free_memory};
use hdf5_sys::h5z::{H5Z_class2_t, H5Z_func_t, H5Zregister};

use crate::chunks::{Filter, MOST_CHUNK_BYTES};

pub(super) const BLOSC: i32 = 32001;
pub(super) const ZSTANDARD: i32 = 32015;

pub(super) fn register() {
    static ONCE: Once = Once::new();
    let decoders: [(_, H5Z_func_t); 2] =
        [(BLOSC, Some(undo::<BLOSC>)), (ZSTANDARD, Some(undo::<ZSTANDARD>))];
    ONCE.call_once(|| {
        for (id, filter) in decoders {
            let class = H5Z_class2_t {
                version: 1,
                id,
                decoder_present: 1,
                name: c"claimc".as_ptr(),
                filter,
                ..Default::default()
            };
            // SAFETY: the library's lock is held, and it copies the class, whose name is static.
            hdf5::sync::sync(|| unsafe { H5Zregister((&raw const class).cast()) });
        }
    });
}

/// Replaces a buffer of `len` stored bytes, and returns its new length, or 0 for a failure.
unsafe extern "C" fn undo<const ID: i32>(
    _flags: c_uint,
    _parameter_count: usize,
    _parameters: *const c_uint,
    len: usize,
    capacity: *mut usize,
    buffer: *mut *mut c_void,
) -> usize {
    let filter = if ID == BLOSC { Filter::Blosc } else { Filter::Zstandard };
    // SAFETY: the library passes a buffer of its own with `len` bytes, and takes over the one that
    // it finds in its place, which comes from its own allocator.
    unsafe {
        let stored = std::slice::from_raw_parts((*buffer).cast(), len);
        let Ok(bytes) = filter.undo(stored, MOST_CHUNK_BYTES) else { return 0 };
        let new = H5allocate_memory(bytes.len(), 0);
        if new.is_null() {
            return 0;
        }
        new.copy_from_nonoverlapping(bytes.as_ptr().cast(), bytes.len());
        H5free_memory(buffer.replace(new));
        *capacity = bytes.len();
        bytes.len()
    }
}
