//! What the bytes of one stored value mean, and how they become numbers or text.

use bytemuck::{Pod, pod_read_unaligned};
use common::{ReadResult, bail};
use half::f16;
use half::slice::HalfFloatSliceExt;
use npyz::{Endianness, TypeChar, TypeStr};

use crate::array::{Attribute, Precision, Scalar};

#[derive(Clone)]
pub struct Item {
    pub kind: ItemKind,
    /// The number of bytes.
    pub width: usize,
    /// The stored byte order is not this machine's.
    pub is_swapped: bool,
    /// What its dates or durations count, as CF would say it.
    pub unit: Option<String>,
}

#[derive(Clone, Copy)]
pub enum ItemKind {
    Number(Scalar),
    Bytes,
    /// Text in UTF-32.
    Unicode,
}

/// Fills a row of numbers from as many values in this machine's byte order.
pub type Convert<T> = fn(&[u8], &mut [T]);

impl Item {
    pub fn new(kind: ItemKind, width: usize, is_big_endian: bool) -> Self {
        Self { kind, width, is_swapped: is_big_endian != cfg!(target_endian = "big"), unit: None }
    }

    pub fn number(scalar: Scalar, is_big_endian: bool) -> Self {
        Self::new(ItemKind::Number(scalar), scalar.width(), is_big_endian)
    }

    /// `what` names the array in an error.
    pub fn of_numpy(stored: &TypeStr, what: &str) -> ReadResult<Self> {
        let width = stored.num_bytes().unwrap_or(0);
        let kind = match (stored.type_char(), width) {
            (TypeChar::Float, 2 | 4 | 8) => ItemKind::Number(Scalar::Float(width)),
            (TypeChar::Int | TypeChar::DateTime | TypeChar::TimeDelta, 1 | 2 | 4 | 8) => {
                ItemKind::Number(Scalar::Signed(width))
            }
            (TypeChar::Uint, 1 | 2 | 4 | 8) => ItemKind::Number(Scalar::Unsigned(width)),
            (TypeChar::Bool, 1) => ItemKind::Number(Scalar::Boolean),
            (TypeChar::ByteStr, 1..) => ItemKind::Bytes,
            (TypeChar::UnicodeStr, 1..) => ItemKind::Unicode,
            (TypeChar::Object, _) => bail!(
                "{what} holds pickled Python objects, and claimc never unpickles; save \
                 numbers with `np.stack`, a dict with `np.savez(path, **dict)`, \
                 and ids with `.astype(str)`"
            ),
            (TypeChar::Complex, _) => {
                bail!("{what} is complex; save its `.real` and `.imag` apart")
            }
            _ => bail!("{what} has the type {stored}; save it with `.astype(np.float64)`"),
        };
        let item = Self::new(kind, width, stored.endianness() == Endianness::Big);
        Ok(Self { unit: unit_of_time(stored), ..item })
    }

    /// The type of the numbers in the dataset at `path`.
    pub fn scalar(&self, path: &str) -> ReadResult<Scalar> {
        let ItemKind::Number(scalar) = self.kind else { bail!("`{path}` holds text, not numbers") };
        Ok(scalar)
    }

    /// The CF attributes that NumPy's dates and durations imply.
    pub fn attribute(&self, name: &str) -> Option<Attribute> {
        let unit = self.unit.clone()?;
        match name {
            "units" => Some(Attribute::Text(unit)),
            // NumPy's "not a time".
            "_FillValue" => Some(Attribute::Numbers(vec![i64::MIN as f64])),
            _ => None,
        }
    }

    /// Puts stored values into this machine's byte order.
    pub fn unswap(&self, bytes: &mut [u8]) {
        fn reverse<const WIDTH: usize>(bytes: &mut [u8]) {
            bytes.as_chunks_mut::<WIDTH>().0.iter_mut().for_each(|value| value.reverse());
        }
        match (self.is_swapped, self.kind, self.width) {
            (true, ItemKind::Number(_), 2) => reverse::<2>(bytes),
            (true, ItemKind::Number(_), 4) | (true, ItemKind::Unicode, _) => reverse::<4>(bytes),
            (true, ItemKind::Number(_), 8) => reverse::<8>(bytes),
            _ => {}
        }
    }

    /// Fills `out` from the stored bytes that `read` gives.
    pub fn numbers<T: Precision>(
        &self,
        out: &mut [T],
        read: impl FnOnce(&mut [u8]) -> ReadResult<()>,
    ) -> ReadResult<()> {
        let scalar = self.scalar("it")?;
        let read = |bytes: &mut [u8]| read(bytes).map(|()| self.unswap(bytes));
        if scalar == Scalar::Float(size_of::<T>()) {
            return read(bytemuck::cast_slice_mut(out));
        }
        let mut bytes = vec![0; out.len() * self.width];
        read(&mut bytes).map(|()| converter(scalar)(&bytes, out))
    }

    /// Stored values as texts.
    pub fn texts(&self, mut bytes: Vec<u8>) -> Vec<String> {
        self.unswap(&mut bytes);
        let text = |bytes: &[u8]| match self.kind {
            // A double would round these.
            ItemKind::Number(Scalar::Signed(8)) => pod_read_unaligned::<i64>(bytes).to_string(),
            ItemKind::Number(Scalar::Unsigned(8)) => pod_read_unaligned::<u64>(bytes).to_string(),
            ItemKind::Number(scalar) => {
                let mut number = [0.0_f64];
                converter(scalar)(bytes, &mut number);
                number[0].to_string()
            }
            ItemKind::Bytes => String::from_utf8_lossy(bytes).into_owned(),
            ItemKind::Unicode => {
                let letters = bytes.as_chunks().0.iter().map(|&code| u32::from_ne_bytes(code));
                letters.map(|code| char::from_u32(code).unwrap_or('\u{fffd}')).collect()
            }
        };
        bytes.chunks(self.width).map(|item| text(item).trim_end_matches('\0').to_owned()).collect()
    }
}

fn unit_of_time(stored: &TypeStr) -> Option<String> {
    let step = match stored.time_units()?.to_str() {
        "Y" => "years",
        "M" => "months",
        "W" => "weeks",
        "D" => "days",
        "m" => "min",
        symbol => symbol,
    };
    let origin = if stored.type_char() == TypeChar::DateTime { " since 1970-01-01" } else { "" };
    Some(format!("{step}{origin}"))
}

pub fn converter<T: Precision>(scalar: Scalar) -> Convert<T> {
    match scalar {
        Scalar::Float(width) if width == size_of::<T>() => {
            |from, to| bytemuck::cast_slice_mut(to).copy_from_slice(from)
        }
        Scalar::Float(2) => from_halves,
        Scalar::Float(4) => |from, to| each::<f32, _>(from, to, f64::from),
        Scalar::Float(_) => |from, to| each::<f64, _>(from, to, f64::from),
        Scalar::Signed(1) => |from, to| each::<i8, _>(from, to, f64::from),
        Scalar::Signed(2) => |from, to| each::<i16, _>(from, to, f64::from),
        Scalar::Signed(4) => |from, to| each::<i32, _>(from, to, f64::from),
        Scalar::Signed(_) => |from, to| each(from, to, |value: i64| value as f64),
        Scalar::Unsigned(1) => |from, to| each::<u8, _>(from, to, f64::from),
        Scalar::Unsigned(2) => |from, to| each::<u16, _>(from, to, f64::from),
        Scalar::Unsigned(4) => |from, to| each::<u32, _>(from, to, f64::from),
        Scalar::Unsigned(_) => |from, to| each(from, to, |value: u64| value as f64),
        Scalar::Boolean => |from, to| each(from, to, |value: u8| f64::from(value != 0)),
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn each<S: Pod, T: Precision>(from: &[u8], to: &mut [T], widen: impl Fn(S) -> f64) {
    for (from, to) in from.chunks_exact(size_of::<S>()).zip(to) {
        *to = T::of(widen(pod_read_unaligned(from)));
    }
}

/// The processor converts these many at a time, from where they are aligned.
fn from_halves<T: Precision>(from: &[u8], to: &mut [T]) {
    const AT_ONCE: usize = 128;
    let (mut halves, mut singles) = ([f16::ZERO; AT_ONCE], [0.0; AT_ONCE]);
    for (from, to) in from.chunks(2 * AT_ONCE).zip(to.chunks_mut(AT_ONCE)) {
        let (halves, singles) = (&mut halves[..to.len()], &mut singles[..to.len()]);
        bytemuck::cast_slice_mut(halves).copy_from_slice(from);
        halves.convert_to_f32_slice(singles);
        converter(Scalar::Float(4))(bytemuck::cast_slice(singles), to);
    }
}
