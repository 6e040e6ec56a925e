//! A dataset of numbers in any format, with its values decoded.

use common::{ReadResult, file_error};

use crate::Indices;
use crate::array::{ArrayReader, Attribute, Precision, Scalar};
use crate::cf::Decoding;

pub struct Dataset {
    pub path: String,
    pub shape: Vec<usize>,
    pub scalar: Scalar,
    /// The shape of what is best read together.
    pub chunk: Option<Vec<usize>>,
    /// Its values widen exactly to f32.
    pub is_single: bool,
    /// Its values lie outside the store, through a link, a virtual dataset or external storage.
    pub is_in_other_files: bool,
    /// To read any of it, all of it must be inflated.
    pub is_deflated_whole: bool,
    /// What the store calls each dimension, or "".
    pub dimensions: Vec<String>,
    /// The unit as the store spells it.
    pub unit: Option<String>,
    /// How far packing into integers may have moved a value.
    pub rounding: f64,
    /// The stored dimensions, each of length 1, that `shape` leaves out. They ascend.
    hidden: Vec<usize>,
    decoding: Option<Decoding>,
    reader: Box<dyn ArrayReader>,
}

impl Dataset {
    pub(crate) fn new(
        path: &str,
        shape: Vec<usize>,
        scalar: Scalar,
        reader: impl ArrayReader + 'static,
    ) -> ReadResult<Self> {
        let decoding = Decoding::of(&reader, scalar)
            .map_err(|why| file_error!("`{path}` cannot be unpacked: {why}"))?;
        let step = decoding.as_ref().and_then(Decoding::step);
        let is_integer = matches!(scalar, Scalar::Signed(_) | Scalar::Unsigned(_));
        let unit = ["units", "unit"].iter().find_map(|name| match reader.attribute(name)? {
            Attribute::Text(text) => Some(text),
            Attribute::Numbers(numbers) => numbers.last().map(f64::to_string),
            Attribute::Other => None,
        });
        Ok(Self {
            path: path.to_owned(),
            dimensions: vec![String::new(); shape.len()],
            shape,
            scalar,
            chunk: None,
            is_single: matches!(scalar, Scalar::Float(..=4)) && step.is_none(),
            is_in_other_files: false,
            is_deflated_whole: false,
            unit,
            rounding: step.filter(|_| is_integer).map_or(0.0, |step| step / 2.0),
            hidden: vec![],
            decoding,
            reader: Box::new(reader),
        })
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

    /// Reads a region into `out`, in row-major order. `T` is f32 only if [`Self::is_single`].
    pub fn read<T: Precision>(&self, region: &[Indices], out: &mut [T]) -> ReadResult<()> {
        let read = match self.hidden.is_empty() {
            true => self.reader.read(region, T::buffer(out)),
            false => self.reader.read(&self.as_stored(region), T::buffer(out)),
        };
        let path = &self.path;
        read.map_err(|error| error.reworded(|why| format!("`{path}` cannot be read ({why})")))?;
        if let Some(decoding) = &self.decoding {
            T::buffer(out).update(|_, stored| decoding.decode(stored));
        }
        Ok(())
    }

    /// Reads a region into a new vector, in double precision.
    pub fn values(&self, region: &[Indices]) -> ReadResult<Vec<f64>> {
        let mut values = vec![0.0; region.iter().map(|indices| indices.count).product()];
        self.read(region, &mut values).map(|()| values)
    }

    /// Explains the NaNs of a region that has been read, if they stand for values never written.
    pub fn check_written(&self, region: impl Fn() -> Vec<Indices>) -> ReadResult<()> {
        let (checked, path) =
            (self.reader.check_written(&|| self.as_stored(&region())), &self.path);
        checked.map_err(|error| error.reworded(|why| format!("`{path}` lacks values here: {why}")))
    }

    fn as_stored(&self, region: &[Indices]) -> Vec<Indices> {
        let mut region = region.to_vec();
        self.hidden.iter().for_each(|&dimension| region.insert(dimension, Indices::over(0..1)));
        region
    }
}
