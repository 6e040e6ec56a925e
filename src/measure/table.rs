//! Measurements: all that the later phases know of the arrays.

use std::collections::HashMap;
use std::sync::Arc;

use crate::storage::Fault;

/// Some samples of one file.
#[derive(Debug, PartialEq)]
pub(crate) struct Rows {
    pub samples: Vec<usize>,
    /// For each sample: its coordinates, then its accuracy q.
    pub values: Vec<f64>,
    /// The samples that are invalid for every claim.
    pub faults: Vec<(usize, Fault)>,
}

impl Rows {
    pub(super) fn faulty(samples: &[usize], claims: usize, fault: &Fault) -> Self {
        Self {
            samples: samples.to_vec(),
            values: vec![f64::NAN; samples.len() * (claims + 1)],
            faults: samples.iter().map(|&sample| (sample, fault.clone())).collect(),
        }
    }
}

/// A row for each sample of one file, by the sample's place in the reference.
pub(crate) struct Table {
    width: usize,
    values: Vec<f64>,
    measured: Vec<bool>,
    faults: HashMap<usize, Arc<str>>,
}

impl Table {
    pub fn new(samples: usize, claims: usize) -> Self {
        let width = claims + 1;
        Self {
            width,
            values: vec![0.0; samples * width],
            measured: vec![false; samples],
            faults: HashMap::new(),
        }
    }

    pub fn insert(&mut self, rows: Rows) {
        for (&sample, row) in rows.samples.iter().zip(rows.values.chunks(self.width)) {
            self.values[sample * self.width..][..self.width].copy_from_slice(row);
            self.measured[sample] = true;
        }
        for alike in rows.faults.chunk_by(|a, b| a.1 == b.1) {
            let fault: Arc<str> = alike[0].1.as_str().into();
            self.faults.extend(alike.iter().map(|(sample, _)| (*sample, fault.clone())));
        }
    }

    pub fn has(&self, sample: usize) -> bool {
        self.measured[sample]
    }

    /// Why a sample is invalid for every claim.
    pub fn fault(&self, sample: usize) -> Option<&str> {
        self.faults.get(&sample).map(|fault| &**fault)
    }

    pub fn column(&self, claim: usize) -> Column<'_> {
        Column { table: self, claim }
    }

    /// The accuracy q, if it is finite.
    pub fn accuracy(&self, sample: usize) -> Option<f64> {
        Some(self.row(sample)[self.width - 1])
            .filter(|q| q.is_finite() && self.fault(sample).is_none())
    }

    fn row(&self, sample: usize) -> &[f64] {
        assert!(self.measured[sample], "a sample is measured before it is judged");
        &self.values[sample * self.width..][..self.width]
    }
}

/// One claim's coordinate in one file, and no way to anything else.
#[derive(Clone, Copy)]
pub(crate) struct Column<'a> {
    table: &'a Table,
    claim: usize,
}

impl<'a> Column<'a> {
    /// The coordinate, or why the sample is invalid for this claim.
    pub fn get(&self, sample: usize) -> Result<f64, &'a str> {
        match (self.table.fault(sample), self.table.row(sample)[self.claim]) {
            (Some(fault), _) => Err(fault),
            (None, value) if value.is_finite() => Ok(value),
            _ => Err("the coordinate is not finite"),
        }
    }

    pub fn truth(&self, sample: usize) -> f64 {
        self.get(sample).expect("a bad reference stops the run before this")
    }
}
