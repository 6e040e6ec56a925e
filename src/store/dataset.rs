//! A dataset of numbers in any format, with its values decoded.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use common::{Encoding, Linear, Optional, ReadError, ReadResult, StoredType, file_error};
use itertools::Itertools;

use crate::array::{ArrayReader, Attribute, Precision, Scalar};
use crate::cf::Decoding;
use crate::picks::{gather, span};
use crate::{Indices, region};

pub struct Dataset {
    pub path: String,
    pub shape: Vec<usize>,
    pub scalar: Scalar,
    /// The shape of what is best read together.
    pub chunk: Option<Vec<usize>>,
    /// The files outside the store that hold its values, through a link or as its sources.
    pub other_files: Vec<PathBuf>,
    /// To read any of it, all of it must be inflated.
    pub is_deflated_whole: bool,
    /// What fills the chunks that were given their room in advance, until they are written.
    pub prefill: Option<f64>,
    /// What the store calls each dimension, or "".
    pub dimensions: Vec<String>,
    /// The unit as the store spells it.
    pub unit: Option<String>,
    /// How the values were stored that it passes on from other datasets, which decode them.
    pub(crate) passed_on: Option<Encoding>,
    met_prefill: AtomicBool,
    stored_shape: Vec<usize>,
    /// For each stored dimension, the index that each entry is taken from, unless that is its own.
    picks: Vec<Option<Vec<usize>>>,
    /// The stored dimensions, each of length 1, that `shape` leaves out. They ascend.
    hidden: Vec<usize>,
    decoding: Decoding,
    reader: Box<dyn ArrayReader>,
}

impl Dataset {
    pub(crate) fn new(
        path: &str,
        shape: Vec<usize>,
        scalar: Scalar,
        reader: impl ArrayReader + 'static,
    ) -> ReadResult<Self> {
        let decoding = Decoding::of(&|name| reader.attribute(name), scalar)
            .map_err(|why| file_error!("`{path}` cannot be unpacked: {why}"))?;
        let dataset = Self {
            path: path.to_owned(),
            dimensions: vec![String::new(); shape.len()],
            picks: vec![None; shape.len()],
            stored_shape: shape.clone(),
            shape,
            scalar,
            chunk: None,
            other_files: vec![],
            is_deflated_whole: false,
            prefill: None,
            passed_on: None,
            met_prefill: false.into(),
            unit: None,
            hidden: vec![],
            decoding,
            reader: Box::new(reader),
        };
        Ok(Self { unit: dataset.text("units").or_else(|| dataset.text("unit")), ..dataset })
    }

    /// An attribute, as text.
    pub fn text(&self, name: &str) -> Option<String> {
        match self.reader.attribute(name)? {
            Attribute::Text(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
            Attribute::Numbers(numbers) => numbers.last().map(f64::to_string),
            Attribute::Other => None,
        }
    }

    /// The list that is attached to a dimension. This comes before [`Self::without`].
    pub fn scale(&self, dimension: usize) -> ReadResult<Option<Self>> {
        let name = Some(&*self.dimensions[dimension]).filter(|name| !name.is_empty());
        self.reader.scale(dimension, name.unwrap_or("dimension scale"))
    }

    pub fn encoding(&self) -> Encoding {
        let own = self.decoding.encoding;
        self.passed_on.map_or(own, |stored| Encoding { conversion: own.conversion, ..stored })
    }

    /// Whether its values widen exactly to f32.
    pub fn is_single(&self) -> bool {
        let Encoding { stored, packing, conversion } = self.encoding();
        matches!(stored, StoredType::Half | StoredType::Single)
            && packing.is_identity()
            && conversion.is_identity()
    }

    /// Gives the values in another unit from now on.
    pub fn convert(&mut self, conversion: Linear) {
        self.decoding.encoding.conversion = conversion;
    }

    /// Keeps these entries of a dimension, in this order. An index past its end stands for an entry
    /// that was never written. This comes before [`Self::without`].
    pub fn pick(&mut self, dimension: usize, indices: Vec<usize>) {
        self.shape[dimension] = indices.len();
        self.picks[dimension] = Some(match &self.picks[dimension] {
            Some(earlier) => indices.iter().map(|&index| earlier[index]).collect(),
            None => indices,
        });
    }

    pub fn is_picked(&self) -> bool {
        self.picks.iter().any(Option::is_some)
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

    /// Coordinates have no missing values, and their range is often left from another convention.
    pub fn without_valid_range(mut self) -> Self {
        self.decoding.valid = None;
        self
    }

    /// Refuses a valid range that excludes most of some values from all over the dataset.
    pub fn check_valid_range(&self) -> ReadResult<()> {
        if self.decoding.valid.is_none() || self.stored_shape.contains(&0) {
            return Ok(());
        }
        let rank = self.stored_shape.len();
        let spread = |(dimension, &len): (usize, &usize)| {
            let most = if dimension + 2 >= rank { 64 } else { 2 };
            let step = len.div_ceil(most).max(1);
            Indices { start: 0, step, count: len.div_ceil(step) }
        };
        let probe = self.stored_shape.iter().enumerate().map(spread).collect_vec();
        let mut values = vec![0.0; probe.iter().map(|indices| indices.count).product()];
        // A damaged chunk is the fault of its own samples.
        let read = self.read_stored(&probe, &mut values).optional()?;
        read.map_or(Ok(()), |()| self.decoding.check_range(&self.path, &values))
    }

    /// Reads a region into `out`, in row-major order. `T` is f32 only if [`Self::is_single`].
    pub fn read<T: Precision>(&self, region: &[Indices], out: &mut [T]) -> ReadResult<()> {
        if self.is_picked() {
            let read = |region: &[Indices], out: &mut [T]| self.read_stored(region, out);
            gather(&self.listed(region), &self.stored_shape, &read, out)?;
        } else {
            self.read_stored(&self.with_hidden(region), out)?;
        }
        if self.prefill.is_some_and(|fill| out.iter().any(|&value| value.into() == fill)) {
            self.met_prefill.store(true, Ordering::Relaxed);
        }
        self.decoding.decode(out);
        Ok(())
    }

    fn read_stored<T: Precision>(&self, region: &[Indices], out: &mut [T]) -> ReadResult<()> {
        let (read, path) = (self.reader.read_into(region, T::buffer(out)), &self.path);
        read.map_err(|error| error.reworded(|why| format!("`{path}` cannot be read ({why})")))
    }

    /// Reads a region into a new vector, in double precision.
    pub fn values(&self, region: &[Indices]) -> ReadResult<Vec<f64>> {
        let mut values = vec![0.0; region.iter().map(|indices| indices.count).product()];
        self.read(region, &mut values).map(|()| values)
    }

    /// Explains the NaNs of a region that has been read, if they stand for values never written.
    pub fn check_written(&self, region: impl Fn() -> Vec<Indices>) -> ReadResult<()> {
        let checked = match self.is_picked() || self.met_prefill.load(Ordering::Relaxed) {
            true => self.check_listed(&self.listed(&region())),
            false => self.reader.check_written(&|| self.with_hidden(&region())),
        };
        let path = &self.path;
        checked.map_err(|error| error.reworded(|why| format!("`{path}` lacks values here: {why}")))
    }

    fn check_listed(&self, wanted: &[Vec<usize>]) -> ReadResult<()> {
        let region = wanted.iter().map(|indices| span(indices.iter().copied())).collect_vec();
        if region.iter().zip(&self.stored_shape).any(|(span, &len)| span.last() >= len) {
            return Err(ReadError::of_sample(ReadError::NEVER_WRITTEN));
        }
        // Entries between the wanted ones may be holes, so then the NaNs go unexplained.
        if region.iter().zip(wanted).any(|(span, indices)| span.count > indices.len()) {
            return Ok(());
        }
        if let Some(fill) = self.prefill.filter(|_| self.met_prefill.load(Ordering::Relaxed)) {
            self.check_chunks(&region, fill)?;
        }
        self.reader.check_written(&|| region.clone())
    }

    /// Fails if one of the chunks of a stored region holds nothing but `fill`.
    fn check_chunks(&self, region: &[Indices], fill: f64) -> ReadResult<()> {
        let Some(mut chunk) = self.chunk.clone() else { return Ok(()) };
        self.hidden.iter().for_each(|&dimension| chunk.insert(dimension, 1));
        let parts = region::chunk_parts(region, &chunk);
        for parts in parts.iter().multi_cartesian_product() {
            let whole = itertools::izip!(parts, &chunk, &self.stored_shape)
                .map(|(part, len, &end)| Indices::over(part.corner..end.min(part.corner + len)))
                .collect_vec();
            let mut values = vec![0.0; whole.iter().map(|indices| indices.count).product()];
            self.read_stored(&whole, &mut values)?;
            if values.iter().all(|&value| value == fill) {
                return Err(ReadError::of_sample(format!(
                    "a chunk that was given its room in advance still holds the fill value, {fill}"
                )));
            }
        }
        Ok(())
    }

    fn with_hidden(&self, region: &[Indices]) -> Vec<Indices> {
        let mut region = region.to_vec();
        self.hidden.iter().for_each(|&dimension| region.insert(dimension, Indices::over(0..1)));
        region
    }

    /// The stored indices of a region, along each stored dimension.
    fn listed(&self, region: &[Indices]) -> Vec<Vec<usize>> {
        let list = |(indices, picks): (Indices, &Option<Vec<usize>>)| {
            indices.iter().map(|at| picks.as_ref().map_or(at, |picks| picks[at])).collect()
        };
        self.with_hidden(region).into_iter().zip(&self.picks).map(list).collect()
    }
}
