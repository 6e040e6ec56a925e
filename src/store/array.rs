//! What a format implements to read an array of numbers as it is stored.

use std::fmt;

use common::ReadResult;

use crate::Indices;

pub trait ReadRegion {
    /// Reads a region in row-major order. What was never written becomes NaN.
    fn read<T: Precision>(&self, region: &[Indices], out: &mut [T]) -> ReadResult<()>;
}

/// [`ReadRegion`] in a form that a trait object can have.
pub trait ReadBuffer {
    fn read_into(&self, region: &[Indices], out: Buffer) -> ReadResult<()>;
}

impl<R: ReadRegion> ReadBuffer for R {
    fn read_into(&self, region: &[Indices], out: Buffer) -> ReadResult<()> {
        match out {
            Buffer::Single(out) => self.read(region, out),
            Buffer::Double(out) => self.read(region, out),
        }
    }
}

pub trait ArrayReader: ReadBuffer + Send + Sync {
    /// Fails if a region that has been read has values that were never written.
    fn check_written(&self, _region: &dyn Fn() -> Vec<Indices>) -> ReadResult<()> {
        Ok(())
    }

    fn attribute(&self, _name: &str) -> Option<Attribute> {
        None
    }

    /// The list of numbers that is attached to a stored dimension, wherever it lies, under this name.
    fn scale(&self, _dimension: usize, _name: &str) -> ReadResult<Option<crate::Dataset>> {
        Ok(None)
    }
}

pub enum Attribute {
    Numbers(Vec<f64>),
    Text(String),
    /// It is empty, unreadable or of another type.
    Other,
}

/// The type of a stored value, with its width in bytes.
#[derive(Clone, Copy, PartialEq)]
pub enum Scalar {
    Float(usize),
    Signed(usize),
    Unsigned(usize),
    Boolean,
}

impl Scalar {
    pub fn width(self) -> usize {
        match self {
            Scalar::Float(width) | Scalar::Signed(width) | Scalar::Unsigned(width) => width,
            Scalar::Boolean => 1,
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Scalar::Float(width) => write!(f, "float{}", 8 * width),
            Scalar::Signed(width) => write!(f, "int{}", 8 * width),
            Scalar::Unsigned(width) => write!(f, "uint{}", 8 * width),
            Scalar::Boolean => f.write_str("bool"),
        }
    }
}

/// Whether a header claims a petabyte or more. Below that, no count of values or bytes overflows.
pub fn is_absurdly_large(shape: &[usize], width: usize) -> bool {
    shape.iter().chain([&width]).map(|&len| len.max(1) as f64).product::<f64>() >= 1e15
}

/// Where a region is read to.
pub enum Buffer<'a> {
    Single(&'a mut [f32]),
    Double(&'a mut [f64]),
}

/// The two types that a dataset is read as.
pub trait Precision: Default + Into<f64> + bytemuck::Pod + hdf5::H5Type {
    fn buffer(values: &mut [Self]) -> Buffer<'_>;
    fn of(value: f64) -> Self;
}

impl Precision for f32 {
    fn buffer(values: &mut [Self]) -> Buffer<'_> {
        Buffer::Single(values)
    }

    fn of(value: f64) -> Self {
        value as f32
    }
}

impl Precision for f64 {
    fn buffer(values: &mut [Self]) -> Buffer<'_> {
        Buffer::Double(values)
    }

    fn of(value: f64) -> Self {
        value
    }
}
