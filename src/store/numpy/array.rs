//! An array's values, read by position.

use std::sync::LazyLock;

use half::f16;
use itertools::Itertools;
use ndarray::{ArrayView, ArrayViewMut, ShapeBuilder};

use super::header::{Header, Item};
use crate::container::{Buffer, Dataset, Reader, Scalar};
use crate::format::io_fault;
use crate::plain::{Plain, swap_bytes};
use crate::{Fault, Run};

/// In Fortran order a box lies in many short pieces. One read takes this many bytes of them.
const READ_AHEAD: usize = 1 << 16;

/// Reading across a gap of this many bytes costs less than a second call.
const CHEAP_GAP: usize = 1 << 12;

type Locate = Box<dyn FnOnce() -> Result<Plain, Fault> + Send>;

pub(super) struct Array {
    header: Header,
    /// At the first value. It is found at the first read, since that may mean inflating.
    values: LazyLock<Result<Plain, Fault>, Locate>,
}

impl Array {
    pub fn new(
        header: Header,
        locate: impl FnOnce() -> Result<Plain, Fault> + Send + 'static,
    ) -> Self {
        Self { header, values: LazyLock::new(Box::new(locate)) }
    }

    pub fn shape(&self) -> &[usize] {
        &self.header.shape
    }

    pub fn into_dataset(self, path: &str) -> Result<Dataset, Fault> {
        let Header { shape, item: Item::Number(scalar), is_fortran, .. } = self.header.clone()
        else {
            return Err(format!("`{path}` holds text, not numbers"));
        };
        let mut dataset = Dataset::new(path, shape, scalar, self);
        if is_fortran {
            // Neighbours along the first dimension lie together, and are best read together.
            let mut chunk = vec![1; dataset.shape.len()];
            chunk[0] = dataset.shape[0].max(1);
            dataset.chunk = Some(chunk);
        }
        Ok(dataset)
    }

    /// Every value, as text.
    pub fn texts(&self) -> Result<Vec<String>, Fault> {
        let Header { shape, item, width, .. } = &self.header;
        let mut bytes = vec![0; width * shape.iter().product::<usize>()];
        if !bytes.is_empty() {
            let runs = shape.iter().map(|&len| Run::over(0..len)).collect_vec();
            self.read_stored(shape, &runs, 0, &mut bytes)?;
        }
        let text = |bytes: &[u8]| match *item {
            Item::Number(scalar @ Scalar::Float(_)) => number(bytes, scalar).to_string(),
            Item::Number(scalar) => integer(bytes, scalar).to_string(),
            Item::Bytes => String::from_utf8_lossy(bytes).into_owned(),
            Item::Unicode => {
                let letters = bytes.as_chunks().0.iter().map(|&code| u32::from_le_bytes(code));
                letters.map(|code| char::from_u32(code).unwrap_or('\u{fffd}')).collect()
            }
        };
        Ok(bytes.chunks(*width).map(|item| text(item).trim_end_matches('\0').to_owned()).collect())
    }

    /// A box of the array as if it were row-major with this shape, in little-endian order.
    fn read_stored(
        &self,
        shape: &[usize],
        runs: &[Run],
        ahead: usize,
        out: &mut [u8],
    ) -> Result<(), Fault> {
        let Header { item, width, is_big_endian, .. } = self.header;
        let values = self.values.as_ref().map_err(Clone::clone)?;
        values.read_box(shape, width, runs, ahead, out).map_err(io_fault)?;
        match item {
            Item::Number(_) if is_big_endian => swap_bytes(out, width),
            Item::Unicode if is_big_endian => swap_bytes(out, size_of::<char>()),
            _ => {}
        }
        Ok(())
    }

    /// A box of numbers, in row-major and little-endian order.
    fn read_bytes(&self, runs: &[Run], out: &mut [u8]) -> Result<(), Fault> {
        let Header { shape, width, is_fortran, .. } = &self.header;
        if !is_fortran {
            return self.read_stored(shape, runs, 0, out);
        }
        let ahead = if (shape[0] - runs[0].count) * width <= CHEAP_GAP { READ_AHEAD } else { 0 };
        let mut stored = vec![0; out.len()];
        self.read_stored(&reversed(shape), &reversed(runs), ahead, &mut stored)?;
        let counts = runs.iter().map(|run| run.count).collect_vec();
        match width {
            1 => transpose::<1>(&counts, &stored, out),
            2 => transpose::<2>(&counts, &stored, out),
            4 => transpose::<4>(&counts, &stored, out),
            _ => transpose::<8>(&counts, &stored, out),
        }
        Ok(())
    }
}

impl Reader for Array {
    fn read(&self, runs: &[Run], out: Buffer) -> Result<(), Fault> {
        let Item::Number(scalar) = self.header.item else { return Err("it is text".to_owned()) };
        match (out, scalar) {
            (Buffer::Single(out), Scalar::Float(4)) if cfg!(target_endian = "little") => {
                self.read_bytes(runs, bytemuck::cast_slice_mut(out))
            }
            (Buffer::Double(out), Scalar::Float(8)) if cfg!(target_endian = "little") => {
                self.read_bytes(runs, bytemuck::cast_slice_mut(out))
            }
            (mut out, _) => {
                let width = scalar.width();
                let mut bytes = vec![0; runs.iter().fold(width, |len, run| len * run.count)];
                self.read_bytes(runs, &mut bytes)?;
                out.update(|at, _| number(&bytes[at * width..][..width], scalar));
                Ok(())
            }
        }
    }
}

fn reversed<T: Copy>(items: &[T]) -> Vec<T> {
    items.iter().rev().copied().collect()
}

/// From column-major to row-major order.
fn transpose<const WIDTH: usize>(shape: &[usize], from: &[u8], to: &mut [u8]) {
    let from = ArrayView::from_shape(shape.f(), from.as_chunks::<WIDTH>().0);
    let to = ArrayViewMut::from_shape(shape, to.as_chunks_mut::<WIDTH>().0);
    to.expect("it has the box's size").assign(&from.expect("it has the box's size"));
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
