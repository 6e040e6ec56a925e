//! An array's values, read by position.

use std::sync::LazyLock;

use common::{ReadResult, bail};
use half::f16;
use itertools::Itertools;
use ndarray::{ArrayView, ArrayViewMut, ShapeBuilder};

use super::header::{ArrayHeader, ItemType};
use crate::array::{ArrayReader, Attribute, Buffer, Scalar};
use crate::shared_file::{SharedFile, swap_bytes};
use crate::{Dataset, Indices};

/// In Fortran order a region lies in many short pieces. One read takes this many bytes of them.
const READ_AHEAD: usize = 1 << 16;

/// Reading across a gap of this many bytes costs less than a second call.
const CHEAP_GAP: usize = 1 << 12;

type Locate = Box<dyn FnOnce() -> ReadResult<SharedFile> + Send>;

pub(super) struct NpyArray {
    pub header: ArrayHeader,
    /// A file positioned at the first value. It is made at the first read, which may inflate it.
    values: LazyLock<ReadResult<SharedFile>, Locate>,
}

impl NpyArray {
    pub fn new(
        header: ArrayHeader,
        locate: impl FnOnce() -> ReadResult<SharedFile> + Send + 'static,
    ) -> Self {
        Self { header, values: LazyLock::new(Box::new(locate)) }
    }

    pub fn into_dataset(self, path: &str) -> ReadResult<Dataset> {
        let ArrayHeader { shape, item: ItemType::Number(scalar), is_fortran, .. } =
            self.header.clone()
        else {
            bail!("`{path}` holds text, not numbers");
        };
        let mut dataset = Dataset::new(path, shape, scalar, self)?;
        if is_fortran {
            // Neighbours along the first dimension lie together, and are best read together.
            let mut chunk = vec![1; dataset.shape.len()];
            chunk[0] = dataset.shape[0].max(1);
            dataset.chunk = Some(chunk);
        }
        Ok(dataset)
    }

    /// Every value, as text.
    pub fn texts(&self) -> ReadResult<Vec<String>> {
        let ArrayHeader { shape, item, width, .. } = &self.header;
        let mut bytes = vec![0; width * shape.iter().product::<usize>()];
        if !bytes.is_empty() {
            self.read_stored(shape, &Indices::whole(shape), 0, &mut bytes)?;
        }
        let text = |bytes: &[u8]| match *item {
            ItemType::Number(scalar @ Scalar::Float(_)) => number(bytes, scalar).to_string(),
            ItemType::Number(scalar) => integer(bytes, scalar).to_string(),
            ItemType::Bytes => String::from_utf8_lossy(bytes).into_owned(),
            ItemType::Unicode => {
                let letters = bytes.as_chunks().0.iter().map(|&code| u32::from_le_bytes(code));
                letters.map(|code| char::from_u32(code).unwrap_or('\u{fffd}')).collect()
            }
        };
        Ok(bytes.chunks(*width).map(|item| text(item).trim_end_matches('\0').to_owned()).collect())
    }

    /// A region of the array as if it were row-major with this shape, in little-endian order.
    fn read_stored(
        &self,
        shape: &[usize],
        region: &[Indices],
        ahead: usize,
        out: &mut [u8],
    ) -> ReadResult<()> {
        let ArrayHeader { item, width, is_big_endian, .. } = self.header;
        let values = self.values.as_ref().map_err(Clone::clone)?;
        values.read_region(shape, width, region, ahead, out)?;
        match item {
            ItemType::Number(_) if is_big_endian => swap_bytes(out, width),
            ItemType::Unicode if is_big_endian => swap_bytes(out, size_of::<char>()),
            _ => {}
        }
        Ok(())
    }

    /// A region of numbers, in row-major and little-endian order.
    fn read_bytes(&self, region: &[Indices], out: &mut [u8]) -> ReadResult<()> {
        let ArrayHeader { shape, width, is_fortran, .. } = &self.header;
        if !is_fortran {
            return self.read_stored(shape, region, 0, out);
        }
        let ahead = if (shape[0] - region[0].count) * width <= CHEAP_GAP { READ_AHEAD } else { 0 };
        let mut stored = vec![0; out.len()];
        self.read_stored(&reversed(shape), &reversed(region), ahead, &mut stored)?;
        let counts = region.iter().map(|indices| indices.count).collect_vec();
        match width {
            1 => transpose::<1>(&counts, &stored, out),
            2 => transpose::<2>(&counts, &stored, out),
            4 => transpose::<4>(&counts, &stored, out),
            _ => transpose::<8>(&counts, &stored, out),
        }
        Ok(())
    }
}

impl ArrayReader for NpyArray {
    fn attribute(&self, name: &str) -> Option<Attribute> {
        let unit = self.header.unit.clone()?;
        match name {
            "units" => Some(Attribute::Text(unit)),
            // NumPy's "not a time".
            "_FillValue" => Some(Attribute::Numbers(vec![i64::MIN as f64])),
            _ => None,
        }
    }

    fn read(&self, region: &[Indices], out: Buffer) -> ReadResult<()> {
        let ItemType::Number(scalar) = self.header.item else { bail!("it is text") };
        match (out, scalar) {
            (Buffer::Single(out), Scalar::Float(4)) if cfg!(target_endian = "little") => {
                self.read_bytes(region, bytemuck::cast_slice_mut(out))
            }
            (Buffer::Double(out), Scalar::Float(8)) if cfg!(target_endian = "little") => {
                self.read_bytes(region, bytemuck::cast_slice_mut(out))
            }
            (mut out, _) => {
                let width = scalar.width();
                let mut bytes =
                    vec![0; region.iter().fold(width, |len, indices| len * indices.count)];
                self.read_bytes(region, &mut bytes)?;
                out.update(|at, _| number(&bytes[at * width..][..width], scalar));
                Ok(())
            }
        }
    }
}

fn reversed<T: Copy>(items: &[T]) -> Vec<T> {
    items.iter().rev().copied().collect()
}

/// Copies from column-major to row-major order.
fn transpose<const WIDTH: usize>(shape: &[usize], from: &[u8], to: &mut [u8]) {
    let from = ArrayView::from_shape(shape.f(), from.as_chunks::<WIDTH>().0);
    let to = ArrayViewMut::from_shape(shape, to.as_chunks_mut::<WIDTH>().0);
    to.expect("it has the region's size").assign(&from.expect("it has the region's size"));
}

fn bits(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

fn integer(bytes: &[u8], scalar: Scalar) -> i128 {
    let spare = 64 - 8 * bytes.len();
    match scalar {
        Scalar::Signed(_) => ((bits(bytes) << spare).cast_signed() >> spare).into(),
        Scalar::Boolean => (bits(bytes) != 0).into(),
        _ => bits(bytes).into(),
    }
}

fn number(bytes: &[u8], scalar: Scalar) -> f64 {
    match scalar {
        Scalar::Float(2) => f16::from_bits(bits(bytes) as u16).into(),
        Scalar::Float(4) => f32::from_bits(bits(bytes) as u32).into(),
        Scalar::Float(_) => f64::from_bits(bits(bytes)),
        _ => integer(bytes, scalar) as f64,
    }
}
