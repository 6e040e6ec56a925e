//! The two calls into Blosc's C library, which has no safe wrapper that bounds what it allocates.
#![allow(unsafe_code)]

use blosc_src::{blosc_cbuffer_validate, blosc_decompress_ctx};

/// Gives nothing if the bytes are damaged, or stand for more than `most`.
pub(super) fn decompress(stored: &[u8], most: usize) -> Option<Vec<u8>> {
    let (source, mut len) = (stored.as_ptr().cast(), 0);
    // SAFETY: the source's length goes with it.
    let status = unsafe { blosc_cbuffer_validate(source, stored.len(), &mut len) };
    let mut bytes = (status == 0 && len <= most).then(|| vec![0; len])?;
    // SAFETY: a source that passed the check is read within its bounds, and the target's length
    // goes with it. This call shares no state between threads.
    let written = unsafe { blosc_decompress_ctx(source, bytes.as_mut_ptr().cast(), len, 1) };
    (usize::try_from(written) == Ok(len)).then_some(bytes)
}
