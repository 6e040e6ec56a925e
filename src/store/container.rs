//! What every kind of data file offers: datasets by name, each read in boxes. Nothing at this
//! level knows of schemas.

use std::fmt;

use common::diagnostic::{listing, nearest};
use itertools::Itertools;

use super::{Fault, Run};

/// No real dataset is as large. Below this, no count of values or bytes can overflow.
const MOST_BYTES: f64 = 1e15;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Hdf5,
    Npy,
    Npz,
    Csv,
}

pub trait Container: Send + Sync {
    fn format(&self) -> Format;

    /// The names in a group, sorted. The root is "".
    fn members(&self, group: &str) -> Result<Vec<String>, Fault>;

    /// Of a dataset of any type, if there is one.
    fn shape(&self, path: &str) -> Option<Vec<usize>>;

    fn has(&self, path: &str) -> bool {
        self.shape(path).is_some()
    }

    fn dataset(&self, path: &str) -> Result<Dataset, Fault>;

    /// All of a dataset of numbers or texts, as texts. The caller has looked at its shape.
    fn list(&self, path: &str) -> Result<Vec<String>, Fault>;

    /// The values of a root attribute, or of `owner/name`.
    fn attribute(&self, path: &str) -> Result<Vec<String>, Fault> {
        Err(format!("there is no attribute `{path}`; only HDF5 and netCDF files have attributes"))
    }
}

/// That there is no dataset or group at `path`, with what there is instead.
pub fn absent(file: &dyn Container, kind: &str, path: &str) -> Fault {
    let path = path.trim_start_matches('/');
    let (parent, name) = path.rsplit_once('/').unwrap_or(("", path));
    let siblings = file.members(parent).unwrap_or_default();
    match nearest(name, &siblings) {
        _ if siblings.iter().any(|sibling| sibling == name) => {
            format!("`{path}` is not a readable {kind}")
        }
        Some(meant) => format!("there is no {kind} `{path}`; did you mean `{meant}`?"),
        None if siblings.is_empty() => format!("there is no {kind} `{path}`"),
        None => format!(
            "there is no {kind} `{path}`; beside it are {}",
            listing(siblings.iter().take(8).map(|name| format!("`{name}`")))
        ),
    }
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

/// Refuses a header that claims an absurd size.
pub fn check_size(path: &str, shape: &[usize], width: usize) -> Result<(), Fault> {
    let bytes: f64 = shape.iter().chain([&width]).map(|&len| len.max(1) as f64).product();
    if bytes < MOST_BYTES {
        return Ok(());
    }
    let shape = shape.iter().join(", ");
    Err(format!("`{path}` claims the shape ({shape}), a petabyte or more; its header is damaged"))
}

/// Where a box is read to.
pub enum Buffer<'a> {
    Single(&'a mut [f32]),
    Double(&'a mut [f64]),
}

impl Buffer<'_> {
    /// Replaces each value with a function of its position and itself.
    pub fn update(&mut self, new: impl Fn(usize, f64) -> f64) {
        match self {
            Buffer::Single(values) => {
                for (at, value) in values.iter_mut().enumerate() {
                    *value = new(at, (*value).into()) as f32;
                }
            }
            Buffer::Double(values) => {
                for (at, value) in values.iter_mut().enumerate() {
                    *value = new(at, *value);
                }
            }
        }
    }
}

/// One format's way to read a dataset.
pub trait Reader: Send + Sync {
    /// Reads a box in row-major order. What was never written becomes NaN.
    fn read(&self, runs: &[Run], out: Buffer) -> Result<(), Fault>;

    /// Whether any read so far has met a part that was never written.
    fn has_holes(&self) -> bool {
        false
    }

    /// Why a part of this box has no values, if that is so.
    fn hole(&self, _: &[Run]) -> Option<Fault> {
        None
    }
}

/// A dataset of numbers.
pub struct Dataset {
    pub path: String,
    pub shape: Vec<usize>,
    pub scalar: Scalar,
    /// The shape of what is best read together.
    pub chunk: Option<Vec<usize>>,
    /// Its values widen exactly to f32.
    pub is_single: bool,
    /// Its values are in other files, through a link, a virtual dataset or external storage.
    pub lies_elsewhere: bool,
    /// To read any of it, all of it must be inflated.
    pub is_deflated_whole: bool,
    /// What the file calls each dimension, or "".
    pub dimensions: Vec<String>,
    /// As the file spells it.
    pub unit: Option<String>,
    /// How far packing into integers may have moved a value.
    pub rounding: f64,
    /// The stored dimensions, each of length 1, that `shape` leaves out. They ascend.
    hidden: Vec<usize>,
    reader: Box<dyn Reader>,
}

impl Dataset {
    pub fn new(
        path: &str,
        shape: Vec<usize>,
        scalar: Scalar,
        reader: impl Reader + 'static,
    ) -> Self {
        Self {
            path: path.to_owned(),
            dimensions: vec![String::new(); shape.len()],
            shape,
            scalar,
            chunk: None,
            is_single: matches!(scalar, Scalar::Float(..=4)),
            lies_elsewhere: false,
            is_deflated_whole: false,
            unit: None,
            rounding: 0.0,
            hidden: vec![],
            reader: Box::new(reader),
        }
    }

    /// The same values, without these dimensions of length 1. This is done at most once.
    pub fn without(mut self, hidden: Vec<usize>) -> Self {
        for &dimension in hidden.iter().rev() {
            self.shape.remove(dimension);
            self.dimensions.remove(dimension);
            if let Some(chunk) = &mut self.chunk {
                chunk.remove(dimension);
            }
        }
        Self { hidden, ..self }
    }

    /// Reads a box into `out`, in row-major order. `T` is f32 only if [`Self::is_single`].
    pub fn read<T: Element>(&self, runs: &[Run], out: &mut [T]) -> Result<(), Fault> {
        let read = match self.hidden.is_empty() {
            true => self.reader.read(runs, T::buffer(out)),
            false => self.reader.read(&self.as_stored(runs), T::buffer(out)),
        };
        read.map_err(|cause| format!("`{}` cannot be read ({cause})", self.path))
    }

    /// Explains the NaNs of a box that has been read, if they stand for values never written.
    pub fn check_written(&self, runs: impl FnOnce() -> Vec<Run>) -> Result<(), Fault> {
        match self.reader.has_holes().then(|| self.reader.hole(&self.as_stored(&runs()))) {
            Some(Some(why)) => Err(format!("`{}` lacks values here: {why}", self.path)),
            _ => Ok(()),
        }
    }

    fn as_stored(&self, runs: &[Run]) -> Vec<Run> {
        let mut runs = runs.to_vec();
        self.hidden.iter().for_each(|&dimension| runs.insert(dimension, Run::over(0..1)));
        runs
    }
}

/// The two types that a dataset is read as.
pub trait Element: Default + Into<f64> + bytemuck::Pod + hdf5::H5Type {
    fn buffer(values: &mut [Self]) -> Buffer<'_>;
}

impl Element for f32 {
    fn buffer(values: &mut [Self]) -> Buffer<'_> {
        Buffer::Single(values)
    }
}

impl Element for f64 {
    fn buffer(values: &mut [Self]) -> Buffer<'_> {
        Buffer::Double(values)
    }
}
