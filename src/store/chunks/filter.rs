//! Undoes the compressions and checksums that HDF5 and Zarr have in common.

use std::cell::RefCell;

use common::{ReadError, ReadResult, ensure};
use itertools::Itertools;

use super::blosc;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Filter {
    Blosc,
    Fletcher32,
    Gzip,
    Lz4,
    Lzf,
    /// Of values with this many bytes.
    Shuffle(usize),
    Zlib,
    Zstandard,
}

// Making a decoder takes as long as decoding a small chunk.
thread_local! {
    static DEFLATE: RefCell<libdeflater::Decompressor> = RefCell::default();
    static ZSTANDARD: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
}

impl Filter {
    /// The bytes as they were before this filter. Whatever they claim, there are at most `most`.
    pub fn undo(self, stored: &[u8], most: usize) -> ReadResult<Vec<u8>> {
        let is_snappy = self == Self::Blosc
            && matches!(stored, [2, _, flags, ..] if flags >> 5 == 2 && flags & 2 == 0);
        ensure!(!is_snappy, "Blosc with Snappy is not built in; save it with LZ4 or Zstandard");
        let inflate = |call: fn(&mut _, &[u8], &mut [u8]) -> Result<usize, _>| {
            // Deflate cannot compress further than this.
            let mut bytes = vec![0; most.min(stored.len().saturating_mul(1032))];
            let len = DEFLATE.with_borrow_mut(|decoder| call(decoder, stored, &mut bytes)).ok()?;
            bytes.truncate(len);
            Some(bytes)
        };
        let bytes = match self {
            Self::Blosc => blosc::decompress(stored, most),
            Self::Fletcher32 => without_checksum(stored).map(<[u8]>::to_vec),
            Self::Gzip => inflate(libdeflater::Decompressor::gzip_decompress),
            Self::Lz4 => (lz4_flex::block::uncompressed_size(stored).ok())
                .filter(|&(len, _)| len <= most)
                .and_then(|(len, block)| lz4_flex::decompress(block, len).ok()),
            Self::Lzf => lzf::decompress(stored, most).ok(),
            Self::Shuffle(2) => Some(unshuffle::<2>(stored)),
            Self::Shuffle(4) => Some(unshuffle::<4>(stored)),
            Self::Shuffle(8) => Some(unshuffle::<8>(stored)),
            Self::Shuffle(width) => (width == 1).then(|| stored.to_vec()),
            Self::Zlib => inflate(libdeflater::Decompressor::zlib_decompress),
            Self::Zstandard => ZSTANDARD.with_borrow_mut(|it| it.decompress(stored, most).ok()),
        };
        let why = if self == Self::Fletcher32 { "fails its checksum" } else { "is damaged" };
        bytes.ok_or_else(|| ReadError::of_sample(format!("a chunk {why}")))
    }
}

/// Shuffling stores every value's first byte, then every second byte, and so on. Bytes that make no
/// whole value stay at the end.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn unshuffle<const WIDTH: usize>(stored: &[u8]) -> Vec<u8> {
    let len = stored.len() / WIDTH;
    let planes: [&[u8]; WIDTH] = std::array::from_fn(|byte| &stored[byte * len..][..len]);
    let mut bytes = vec![0; stored.len()];
    let (values, rest) = bytes.as_chunks_mut::<WIDTH>();
    for (index, value) in values[..len].iter_mut().enumerate() {
        for byte in 0..WIDTH {
            value[byte] = planes[byte][index];
        }
    }
    rest.copy_from_slice(&stored[len * WIDTH..]);
    bytes
}

/// HDF5 sums big-endian words modulo 2¹⁶ − 1. Before 1.6.3 it stored each sum's bytes swapped.
fn without_checksum(stored: &[u8]) -> Option<&[u8]> {
    const MODULUS: u64 = 0xffff;
    let (bytes, &[a, b, c, d]) = stored.split_last_chunk()?;
    let (words, odd) = bytes.as_chunks::<2>();
    let last = odd.iter().map(|&byte| [byte, 0]).collect_vec();
    let (mut low, mut high) = (0, 0);
    for words in words.chunks(1 << 16).chain([&last[..]]) {
        for &word in words {
            low += u64::from(u16::from_be_bytes(word));
            high += low;
        }
        (low, high) = (low % MODULUS, high % MODULUS);
    }
    let is_stored = |read: fn([u8; 2]) -> u16| {
        [[a, b], [c, d]].map(|sum| u64::from(read(sum)) % MODULUS) == [low, high]
    };
    (is_stored(u16::from_le_bytes) || is_stored(u16::from_be_bytes)).then_some(bytes)
}
