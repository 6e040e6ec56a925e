//! The header of an array, which says what its bytes mean.

use std::io::Read;

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use crate::Fault;
use crate::container::{Scalar, check_size};
use crate::format::{CUT_SHORT, io_fault};

pub const MARK: &[u8] = b"\x93NUMPY";

/// NumPy itself refuses a longer one.
const LONGEST: usize = 10_000;

#[derive(Clone)]
pub(super) struct Header {
    pub shape: Vec<usize>,
    pub item: Item,
    /// Of an item, in bytes.
    pub width: usize,
    pub is_big_endian: bool,
    /// The first dimension changes fastest.
    pub is_fortran: bool,
    /// Of the header itself, in bytes.
    pub len: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Item {
    Number(Scalar),
    Bytes,
    /// UTF-32.
    Unicode,
}

impl Header {
    /// Reads up to the first value. With its values, the array must have `len` bytes. `what`
    /// names it in a fault.
    pub fn read(reader: &mut impl Read, len: u64, what: &str) -> Result<Self, Fault> {
        let bytes = raw(reader, what)?;
        let header = NpyHeader::from_reader(bytes.as_slice()).map_err(|_| damaged(what))?;
        let DType::Plain(stored) = header.dtype() else { return Err(damaged(what)) };
        let width = stored.num_bytes().unwrap_or(0);
        let item = match (stored.type_char(), width) {
            (TypeChar::Float, 2 | 4 | 8) => Item::Number(Scalar::Float(width)),
            (TypeChar::Int, 1 | 2 | 4 | 8) => Item::Number(Scalar::Signed(width)),
            (TypeChar::Uint, 1 | 2 | 4 | 8) => Item::Number(Scalar::Unsigned(width)),
            (TypeChar::Bool, 1) => Item::Number(Scalar::Boolean),
            (TypeChar::ByteStr, 1..) => Item::Bytes,
            (TypeChar::UnicodeStr, 1..) => Item::Unicode,
            (TypeChar::Object, _) => {
                return Err(format!(
                    "{what} holds pickled Python objects, and claimc never unpickles; save \
                     numbers with `np.stack`, a dict with `np.savez(path, **dict)`, \
                     and ids with `.astype(str)`"
                ));
            }
            (TypeChar::Complex, _) => {
                return Err(format!("{what} is complex; save its `.real` and `.imag` apart"));
            }
            _ => {
                return Err(format!(
                    "{what} has the type {stored}; save it with `.astype(np.float64)`"
                ));
            }
        };
        let shape: Vec<_> = header.shape().iter().map(|&len| len as usize).collect();
        check_size("", &shape, width).map_err(|_| too_large(what))?;
        let needed = (bytes.len() + width * shape.iter().product::<usize>()) as u64;
        if len < needed {
            return Err(format!("{what} needs {needed} bytes and has {len}: {CUT_SHORT}"));
        }
        // `np.load` would give the first of several arrays, and say nothing of the others.
        if len > needed {
            return Err(format!(
                "{what} is followed by {} more bytes; stack the arrays, and call `np.save` once",
                len - needed
            ));
        }
        Ok(Self {
            is_fortran: header.order() == Order::Fortran && shape.len() > 1,
            shape,
            item,
            width,
            is_big_endian: stored.endianness() == Endianness::Big,
            len: bytes.len(),
        })
    }
}

fn damaged(what: &str) -> Fault {
    format!("the header of {what} is damaged")
}

fn too_large(what: &str) -> Fault {
    format!("{what} claims a petabyte or more; its header is damaged")
}

/// The header's bytes. The parser trusts its input, so what would make it allocate, recurse or
/// overflow is refused first.
fn raw(reader: &mut impl Read, what: &str) -> Result<Vec<u8>, Fault> {
    let mut bytes = vec![0; 12];
    reader.read_exact(&mut bytes).map_err(io_fault)?;
    let (start, len) = match bytes[MARK.len()..] {
        [1, _, a, b, ..] => (10, u32::from_le_bytes([a, b, 0, 0])),
        [_, _, a, b, c, d] => (12, u32::from_le_bytes([a, b, c, d])),
        _ => (0, 0),
    };
    if !bytes.starts_with(MARK) || !(2..=LONGEST).contains(&(len as usize)) {
        return Err(damaged(what));
    }
    bytes.resize(start + len as usize, 0);
    reader.read_exact(&mut bytes[12..]).map_err(io_fault)?;
    let text = String::from_utf8_lossy(&bytes[start..]);
    if text.contains("[(") {
        return Err(format!("{what} has named columns; save each by name with `np.savez`"));
    }
    if text.matches(['(', '[', '{']).count() > 3 {
        return Err(damaged(what));
    }
    let numbers = text.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse::<f64>);
    if numbers.map(|number| number.max(1.0)).product::<f64>() > i64::MAX as f64 {
        return Err(too_large(what));
    }
    Ok(bytes)
}
