//! Numbers with few digits, but never so few that they contradict the verdict.

use itertools::Itertools;
use lang::contract::{Contract, Interval, Unit};

use crate::document::numbers::rounded;
use crate::document::unbroken;
use crate::evidence::Ruling;

const USUAL_DIGITS: usize = 6;
/// So many digits tell any two floats apart.
const ALL_DIGITS: usize = 17;

pub(super) struct NumberFormat {
    unit: Unit,
    digits: usize,
}

impl NumberFormat {
    /// With enough digits that the region's ends and the truth look like a threshold, or like each
    /// other, only if they are the same.
    pub fn telling_apart(contract: &Contract, ruling: &Ruling, truth: f64) -> Self {
        let thresholds =
            contract.resolved_sets().all().flat_map(|(_, set)| set.ends()).collect_vec();
        let ends = ruling.reach.iter().flat_map(|region| region.ends);
        let values = ends.chain(ruling.estimate).chain([truth]);
        let mut pairs = values.cartesian_product(thresholds).collect_vec();
        if let Some([lower, upper]) = ruling.reach.map(|region| region.ends) {
            pairs.extend([(lower, upper), (lower, truth), (upper, truth)]);
        }
        let suffice = |&digits: &usize| {
            pairs.iter().all(|&(a, b)| a == b || rounded(a, digits) != rounded(b, digits))
        };
        let digits = (USUAL_DIGITS..ALL_DIGITS).find(suffice).unwrap_or(ALL_DIGITS);
        Self { unit: contract.coordinate.unit.clone(), digits }
    }

    /// A value in the coordinate's unit.
    pub fn value(&self, value: f64) -> String {
        self.with_unit(value, &self.unit)
    }

    pub fn with_unit(&self, value: f64, unit: &Unit) -> String {
        let number = significant(value, self.digits);
        match unit.is_plain() || !value.is_finite() {
            true => number,
            false => unbroken(&format!("{number} {unit}")),
        }
    }

    pub fn set(&self, set: &Interval) -> String {
        unbroken(&set.map(|&end| self.value(end)).to_string())
    }

    pub fn region(&self, [lower, upper]: [f64; 2]) -> String {
        unbroken(&format!("[{}, {}]", self.value(lower), self.value(upper)))
    }
}

pub(super) fn significant(value: f64, digits: usize) -> String {
    // Adding 0 turns -0 into 0.
    match rounded(value, digits) + 0.0 {
        number if number == 0.0 || (1e-4..1e7).contains(&number.abs()) => number.to_string(),
        number => format!("{number:e}"),
    }
}
