//! Calibrate, judge and audit.

mod audit;
mod calibrate;
mod prediction;
mod scores;
pub(crate) mod selection;
mod verdict;

pub(crate) use audit::{Audit, audit};
pub(crate) use calibrate::{Calibration, Calibrator, divide};
pub(crate) use prediction::{Prediction, Predictions};
pub(crate) use scores::{Scores, worst_by_group};
pub use verdict::Verdict;
pub(crate) use verdict::{Ruling, rule};
