//! The calls that the `hdf5` crate has no safe form of: a chunk's stored bytes, for which its
//! `chunk_info` walks the whole index; a virtual dataset's sources, which it cannot list for
//! the files that h5py writes; and whether a link exists, which it also denies after a failure.
#![allow(unsafe_code)]

use std::ffi::{CString, c_char};

use hdf5::plist::DatasetCreate;
use hdf5_sys::h5::{herr_t, hsize_t};
use hdf5_sys::h5d::H5Dread_chunk;
use hdf5_sys::h5i::hid_t;
use hdf5_sys::h5l::H5Lexists;
use hdf5_sys::h5p::{
    H5P_DEFAULT, H5Pget_virtual_count, H5Pget_virtual_dsetname, H5Pget_virtual_filename,
    H5Pget_virtual_vspace,
};
use hdf5_sys::h5s::{
    H5S_UNLIMITED, H5S_sel_type, H5Sclose, H5Sget_regular_hyperslab, H5Sget_select_type,
};

const MOST_TRIES: usize = 2000;

unsafe extern "C" {
    fn H5Dget_chunk_storage_size(
        dataset: hid_t,
        offset: *const hsize_t,
        bytes: *mut hsize_t,
    ) -> herr_t;
}

/// Whether there is certainly nothing at `path`. This is far quicker than failing to open it.
pub(super) fn is_absent(file: &hdf5::File, path: &str) -> bool {
    let Ok(path) = CString::new(path) else { return true };
    // SAFETY: the library's lock is held, the file is open, and the text ends in a zero.
    hdf5::sync::sync(|| unsafe { H5Lexists(file.id(), path.as_ptr(), H5P_DEFAULT) }) == 0
}

/// The offset is as long as the highest rank that HDF5 allows, so nothing reads past its end.
fn offset(corner: &[usize]) -> [hsize_t; 32] {
    std::array::from_fn(|dimension| corner.get(dimension).map_or(0, |&at| at as hsize_t))
}

/// Whether the chunk that starts at `corner` was ever written. Of a dataset without filters, some
/// versions of the library say so of every chunk.
pub(super) fn has_size(dataset: &hdf5::Dataset, corner: &[usize]) -> bool {
    let (offset, mut size) = (offset(corner), 0);
    let status = hdf5::sync::sync(|| {
        // SAFETY: the library's lock is held, the dataset is open, and the pointers are to locals.
        unsafe { H5Dget_chunk_storage_size(dataset.id(), offset.as_ptr(), &mut size) }
    });
    status >= 0 && size > 0
}

/// Reads the chunk that starts at `corner`, and returns the mask of the filters that it skipped.
/// Gives nothing if it was never written, cannot be read, or has more than `most` bytes.
pub(super) fn read_chunk(
    dataset: &hdf5::Dataset,
    corner: &[usize],
    most: usize,
    bytes: &mut Vec<u8>,
) -> Option<u32> {
    let offset = offset(corner);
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
        let size = usize::try_from(size).ok().filter(|size| (1..=most).contains(size));
        bytes.resize(size.filter(|_| status >= 0)?, 0);
        let (id, offset, buffer) = (dataset.id(), offset.as_ptr(), bytes.as_mut_ptr().cast());
        // SAFETY: the lock is held, and the buffer has the size that the library gave under it.
        #[cfg(not(hdf5_2))]
        let status = unsafe { H5Dread_chunk(id, H5P_DEFAULT, offset, &mut skipped, buffer) };
        // SAFETY: the lock is held, and the buffer's length goes with it.
        #[cfg(hdf5_2)]
        let status = unsafe {
            H5Dread_chunk(id, H5P_DEFAULT, offset, &mut skipped, buffer, &mut bytes.len())
        };
        (status >= 0).then_some(skipped)
    })
}

/// One source of a virtual dataset.
pub(super) struct Mapping {
    pub file: String,
    pub dataset: String,
    /// Where it stands in the virtual dataset, by dimension. Empty if it fills it.
    pub place: Vec<Blocks>,
    /// False if its place is irregular or has no end, and so is not known.
    pub is_placed: bool,
}

/// `count` blocks of `len` indices, whose starts are `step` apart.
pub(super) struct Blocks {
    pub start: u64,
    pub step: u64,
    pub count: u64,
    pub len: u64,
}

pub(super) fn mappings(properties: &DatasetCreate) -> Option<Vec<Mapping>> {
    type GetName = unsafe extern "C" fn(hid_t, usize, *mut c_char, usize) -> isize;
    let (id, mut count) = (properties.id(), 0);
    let name = |get: GetName, index| {
        let mut bytes = [0_u8; 4096];
        // SAFETY: the lock is held, the list is open, and the buffer's length goes with it.
        let len = unsafe { get(id, index, bytes.as_mut_ptr().cast(), bytes.len()) };
        Some(str::from_utf8(bytes.get(..usize::try_from(len).ok()?)?).ok()?.replace("%%", "%"))
    };
    let mapping = |index| {
        let [mut start, mut step, mut count, mut len] = [[0; 32]; 4];
        // SAFETY: the lock is held, the space is closed here and nowhere else, and each array is
        // as long as the highest rank.
        let (is_all, status) = unsafe {
            let space = H5Pget_virtual_vspace(id, index);
            let is_all = H5Sget_select_type(space) == H5S_sel_type::H5S_SEL_ALL;
            let [a, b, c, d] =
                [&mut start, &mut step, &mut count, &mut len].map(|v| v.as_mut_ptr());
            let status = H5Sget_regular_hyperslab(space, a, b, c, d);
            H5Sclose(space);
            (is_all, status)
        };
        let is_bounded = !count.contains(&H5S_UNLIMITED) && !len.contains(&H5S_UNLIMITED);
        let blocks =
            |d: usize| Blocks { start: start[d], step: step[d], count: count[d], len: len[d] };
        Some(Mapping {
            file: name(H5Pget_virtual_filename, index)?,
            dataset: name(H5Pget_virtual_dsetname, index)?,
            place: (0..32).take_while(|&d| count[d] > 0).map(blocks).collect(),
            is_placed: is_all || status >= 0 && is_bounded,
        })
    };
    hdf5::sync::sync(|| {
        // SAFETY: the lock is held, the list is open, and the pointer is to a local.
        let status = unsafe { H5Pget_virtual_count(id, &mut count) };
        (status >= 0).then(|| (0..count).map(mapping).collect())?
    })
}
