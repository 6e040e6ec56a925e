//! Measurements: all that the later phases know of the arrays.

use std::collections::HashMap;

use common::{ReadError, Sparse};

/// One object's tables.
pub struct Measured {
    pub reference: MeasurementTable,
    /// One for each run.
    pub artifacts: Vec<MeasurementTable>,
}

/// Whether two values differ by no more than another order of summation could explain, among
/// measurements whose magnitude reaches `scale`.
pub fn is_same_measurement(a: f64, b: f64, scale: f64) -> bool {
    (a - b).abs() <= 1e-10 * scale
}

/// Some samples of one file.
#[derive(Debug, PartialEq)]
pub struct Rows {
    pub samples: Vec<usize>,
    /// For each sample: its coordinates, then its accuracy q.
    pub values: Vec<f64>,
    /// The samples that are invalid for every claim.
    pub faults: Vec<(usize, ReadError)>,
    /// False if the file could not give these samples at all.
    pub were_read: bool,
}

impl Rows {
    pub fn unread(samples: &[usize], claims: usize, fault: &ReadError) -> Self {
        Self {
            samples: samples.to_vec(),
            values: vec![f64::NAN; samples.len() * (claims + 1)],
            faults: samples.iter().map(|&sample| (sample, fault.clone())).collect(),
            were_read: false,
        }
    }

    /// Those of the samples that are `wanted`.
    pub fn only(&self, wanted: impl Fn(usize) -> bool) -> Self {
        let rows = self.samples.iter().zip(self.values.chunks(self.width()));
        let values = rows.filter(|(sample, _)| wanted(**sample)).flat_map(|(_, row)| row);
        Self {
            samples: self.samples.iter().copied().filter(|&sample| wanted(sample)).collect(),
            values: values.copied().collect(),
            faults: self.faults.iter().filter(|(sample, _)| wanted(*sample)).cloned().collect(),
            were_read: self.were_read,
        }
    }

    pub fn forget_accuracy(&mut self) {
        let width = self.width();
        self.values.chunks_mut(width).for_each(|row| row[width - 1] = f64::NAN);
    }

    fn width(&self) -> usize {
        (self.values.len() / self.samples.len().max(1)).max(1)
    }
}

#[derive(Clone, Copy)]
struct Place {
    row: u32,
    was_read: bool,
}

/// A row for each measured sample of one file, by the sample's place in the reference.
#[derive(Clone)]
pub struct MeasurementTable {
    width: usize,
    values: Vec<f64>,
    places: Sparse<Option<Place>>,
    faults: HashMap<usize, ReadError>,
    /// For an artifact with an ensemble or an interval: the ends of what it holds likely.
    spread: Option<Box<MeasurementTable>>,
}

impl MeasurementTable {
    pub fn new(claims: usize) -> Self {
        let (values, places, faults, spread) = Default::default();
        Self { width: claims + 1, values, places, faults, spread }
    }

    pub fn columns(&self) -> usize {
        self.width - 1
    }

    /// A copy with `places` unmeasured rows before its own.
    pub fn moved_on(&self, places: usize) -> Self {
        let mut moved = Self { values: self.values.clone(), ..Self::new(self.columns()) };
        moved.places = Sparse::with(None, self.places.written().map(|(at, it)| (places + at, *it)));
        moved.faults.extend(self.faults.iter().map(|(at, fault)| (places + at, fault.clone())));
        moved.spread = self.spread().map(|spread| Box::new(spread.moved_on(places)));
        moved
    }

    pub fn set(&mut self, sample: usize, column: usize, value: f64) {
        let start = self.start(sample);
        self.values[start + column] = value;
    }

    /// Drops all but so many columns, and the accuracy.
    pub fn keep_columns(&mut self, columns: usize) {
        let rows = self.values.chunks(self.width);
        self.values =
            rows.flat_map(|row| row[..columns].iter().chain(row.last())).copied().collect();
        self.width = columns + 1;
    }

    pub fn spread(&self) -> Option<&MeasurementTable> {
        self.spread.as_deref()
    }

    pub fn spread_mut(&mut self) -> Option<&mut MeasurementTable> {
        self.spread.as_deref_mut()
    }

    pub fn set_spread(&mut self, spread: MeasurementTable) {
        self.spread = Some(Box::new(spread));
    }

    pub fn insert(&mut self, rows: Rows) {
        for (&sample, row) in rows.samples.iter().zip(rows.values.chunks(self.width)) {
            let next = self.values.len() / self.width;
            let at = self.places[sample].map_or(next, |place| place.row as usize);
            self.values.resize(self.values.len().max((at + 1) * self.width), 0.0);
            self.values[at * self.width..][..self.width].copy_from_slice(row);
            self.places[sample] = Some(Place { row: at as u32, was_read: rows.were_read });
        }
        self.faults.extend(rows.faults);
    }

    /// The rows of those of `samples` that were read, in batches.
    pub fn records(&self, samples: &[usize]) -> impl Iterator<Item = Rows> {
        let fault = |&sample: &usize| Some((sample, self.fault(sample)?.clone()));
        samples.chunks(4096).map(move |samples| {
            let samples: Vec<_> = samples.iter().copied().filter(|&at| self.was_read(at)).collect();
            let values = samples.iter().flat_map(|&sample| self.row(sample)).copied().collect();
            Rows {
                values,
                faults: samples.iter().filter_map(fault).collect(),
                samples,
                were_read: true,
            }
        })
    }

    /// Why the first sample could not be read, if none could.
    pub fn wholly_unread(&self) -> Option<&ReadError> {
        let (first, _) = self.places.written().find(|(_, place)| place.is_some())?;
        self.fault(first).filter(|_| !self.places.written().any(|(at, _)| self.was_read(at)))
    }

    pub fn was_read(&self, sample: usize) -> bool {
        self.places[sample].is_some_and(|place| place.was_read)
    }

    pub fn has(&self, sample: usize) -> bool {
        self.places[sample].is_some()
    }

    /// Why a sample is invalid for every claim.
    pub fn fault(&self, sample: usize) -> Option<&ReadError> {
        self.faults.get(&sample)
    }

    pub fn column(&self, claim: usize) -> Column<'_> {
        Column { table: self, claim }
    }

    /// The accuracy q, if it is finite.
    pub fn accuracy(&self, sample: usize) -> Option<f64> {
        Some(self.row(sample)[self.width - 1])
            .filter(|q| q.is_finite() && self.fault(sample).is_none())
    }

    fn start(&self, sample: usize) -> usize {
        self.places[sample].expect("a sample is measured before it is judged").row as usize
            * self.width
    }

    fn row(&self, sample: usize) -> &[f64] {
        &self.values[self.start(sample)..][..self.width]
    }
}

/// One claim's coordinate in one file, and no way to anything else.
#[derive(Clone, Copy)]
pub struct Column<'a> {
    table: &'a MeasurementTable,
    claim: usize,
}

impl<'a> Column<'a> {
    /// The coordinate, or why the sample is invalid for this claim.
    pub fn get(&self, sample: usize) -> Result<f64, &'a str> {
        match (self.table.fault(sample), self.table.row(sample)[self.claim]) {
            (Some(fault), _) => Err(fault.message()),
            (None, value) if value.is_finite() => Ok(value),
            _ => Err("the coordinate is not finite"),
        }
    }

    pub fn truth(&self, sample: usize) -> f64 {
        self.get(sample).expect("a bad reference stops the run before this")
    }
}
