//! The header of an array, which says what its bytes mean.

use std::io::Read;

use common::{ReadError, ReadResult, ensure, file_error};
use npyz::{DType, NpyHeader, Order};

use crate::array::is_absurdly_large;
use crate::item::Item;

pub const SIGNATURE: &[u8] = b"\x93NUMPY";

/// NumPy itself refuses a longer header.
const LONGEST: usize = 10_000;

const TOO_LARGE: &str = "claims a petabyte or more; its header is damaged";

#[derive(Clone)]
pub(super) struct ArrayHeader {
    pub shape: Vec<usize>,
    pub item: Item,
    /// The first dimension changes fastest.
    pub is_fortran: bool,
    /// The number of bytes in the header itself.
    pub len: usize,
}

impl ArrayHeader {
    /// Reads up to the first value. With its values, the array must have `len` bytes. `what`
    /// names it in an error.
    pub fn read(reader: &mut impl Read, len: u64, what: &str) -> ReadResult<Self> {
        let bytes = raw(reader, what)?;
        let header = NpyHeader::from_reader(bytes.as_slice()).map_err(|_| damaged(what))?;
        let DType::Plain(stored) = header.dtype() else { return Err(damaged(what)) };
        let item = Item::of_numpy(&stored, what)?;
        let width = item.width;
        let shape: Vec<_> = header.shape().iter().map(|&len| len as usize).collect();
        ensure!(!is_absurdly_large(&shape, width), "{what} {TOO_LARGE}");
        let needed = (bytes.len() + width * shape.iter().product::<usize>()) as u64;
        ensure!(
            len >= needed,
            "{what} needs {needed} bytes and has {len}: {}",
            ReadError::CUT_SHORT
        );
        // `np.load` would give the first of several arrays, and say nothing of the others.
        ensure!(
            len == needed,
            "{what} is followed by {} more bytes; stack the arrays, and call `np.save` once",
            len - needed
        );
        Ok(Self {
            is_fortran: header.order() == Order::Fortran && shape.len() > 1,
            shape,
            item,
            len: bytes.len(),
        })
    }
}

fn damaged(what: &str) -> ReadError {
    file_error!("the header of {what} is damaged")
}

/// The header's bytes. The parser trusts its input, so what would make it allocate, recurse or
/// overflow is refused first.
fn raw(reader: &mut impl Read, what: &str) -> ReadResult<Vec<u8>> {
    let mut bytes = vec![0; 12];
    reader.read_exact(&mut bytes)?;
    let (start, len) = match bytes[SIGNATURE.len()..] {
        [1, _, a, b, ..] => (10, u32::from_le_bytes([a, b, 0, 0])),
        [_, _, a, b, c, d] => (12, u32::from_le_bytes([a, b, c, d])),
        _ => (0, 0),
    };
    if !bytes.starts_with(SIGNATURE) || !(2..=LONGEST).contains(&(len as usize)) {
        return Err(damaged(what));
    }
    bytes.resize(start + len as usize, 0);
    reader.read_exact(&mut bytes[12..])?;
    let text = String::from_utf8_lossy(&bytes[start..]);
    ensure!(!text.contains("[("), "{what} has named columns; save each by name with `np.savez`");
    if text.matches(['(', '[', '{']).count() > 3 {
        return Err(damaged(what));
    }
    let numbers = text.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse::<f64>);
    let product: f64 = numbers.map(|number| number.max(1.0)).product();
    ensure!(product <= i64::MAX as f64, "{what} {TOO_LARGE}");
    Ok(bytes)
}
