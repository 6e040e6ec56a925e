//! A chunk's bytes as they are stored. The `hdf5` crate has no safe call for this, and its
//! `chunk_info` walks the whole index each time, so this module calls the C library itself.
#![allow(unsafe_code)]

use hdf5_sys::h5::{herr_t, hsize_t};
use hdf5_sys::h5d::H5Dread_chunk;
use hdf5_sys::h5i::hid_t;
use hdf5_sys::h5p::H5P_DEFAULT;

const MOST_TRIES: usize = 2000;

unsafe extern "C" {
    fn H5Dget_chunk_storage_size(
        dataset: hid_t,
        offset: *const hsize_t,
        bytes: *mut hsize_t,
    ) -> herr_t;
}

/// Reads the chunk that starts at `corner`, and returns the mask of the filters that it skipped.
/// Gives nothing if it was never written, cannot be read, or has more than `most` bytes.
pub(super) fn read(
    dataset: &hdf5::Dataset,
    corner: &[usize],
    most: usize,
    bytes: &mut Vec<u8>,
) -> Option<u32> {
    // As long as the highest rank that HDF5 allows, so the library cannot read past its end.
    let offset: [hsize_t; 32] =
        std::array::from_fn(|dimension| corner.get(dimension).map_or(0, |&at| at as hsize_t));
    let (mut size, mut skipped) = (0, 0);
    // Another thread holds the lock for a few microseconds a chunk. Going to sleep on it would
    // take longer than that, so it is tried for a while first.
    let _held = (0..MOST_TRIES).find_map(|_| {
        std::hint::spin_loop();
        hdf5_sys::LOCK.try_lock()
    });
    hdf5::sync::sync(|| {
        // SAFETY: the library's lock is held, the dataset is open, and the pointers are to locals.
        let status = unsafe { H5Dget_chunk_storage_size(dataset.id(), offset.as_ptr(), &mut size) };
        bytes.resize(
            usize::try_from(size).ok().filter(|size| status >= 0 && (1..=most).contains(size))?,
            0,
        );
        let buffer = bytes.as_mut_ptr().cast();
        // SAFETY: as above, and the buffer has the size that the library gave under the same lock.
        #[cfg(not(hdf5_2))]
        let status = unsafe {
            H5Dread_chunk(dataset.id(), H5P_DEFAULT, offset.as_ptr(), &mut skipped, buffer)
        };
        // SAFETY: the same.
        #[cfg(hdf5_2)]
        let status = unsafe {
            H5Dread_chunk(
                dataset.id(),
                H5P_DEFAULT,
                offset.as_ptr(),
                &mut skipped,
                buffer,
                &mut bytes.len(),
            )
        };
        (status >= 0).then_some(skipped)
    })
}
