//! The level of a conformal region, and the rank that it calls for.

use std::fmt;

use common::diagnostic::decimal;
use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive};

use super::Number;

/// An exact fraction strictly between 0 and 1. In floating point, 100 × 0.07 rounds up to rank 8.
#[derive(Clone, Debug, PartialEq)]
pub struct Level(BigRational);

impl Level {
    pub fn new(fraction: BigRational) -> Option<Self> {
        (fraction.is_positive() && fraction < BigRational::one()).then_some(Self(fraction))
    }

    /// k = ceil((n + 1) × level), which may exceed the n groups.
    pub fn rank(&self, groups: usize) -> usize {
        ceiling(&self.0 * BigRational::from_integer((groups + 1).into()))
    }

    /// The fewest groups whose rank is within reach.
    pub fn groups_needed(&self) -> usize {
        ceiling(&self.0 / (BigRational::one() - &self.0))
    }

    /// One minus the level.
    pub fn complement(&self) -> Self {
        Self(BigRational::one() - &self.0)
    }

    pub fn is_below(&self, numerator: u128, denominator: u128) -> bool {
        self.0.numer() * denominator < self.0.denom() * numerator
    }

    pub fn exact(&self) -> &BigRational {
        &self.0
    }

    /// Its logarithm, precise near 1 too.
    pub(super) fn ln(&self) -> f64 {
        if self.value() < 0.5 { self.value().ln() } else { (-self.complement().value()).ln_1p() }
    }

    pub fn value(&self) -> f64 {
        self.0.to_f64().unwrap_or(f64::NAN)
    }
}

fn ceiling(fraction: BigRational) -> usize {
    fraction.ceil().to_usize().unwrap_or(usize::MAX)
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let percent = decimal(self.value() * 100.0);
        let exact = &self.0 * BigRational::from_integer(100.into());
        // Results and locks know a standard by its name, so two levels must never print alike.
        if Number::parse(&percent) == Some(exact.into()) {
            write!(f, "{percent}%")
        } else {
            write!(f, "{}", self.0)
        }
    }
}
