//! From plain columns of measurements to verdicts, in three steps: [`calibrate`], [`judge`] and
//! [`audit`]. Nothing here knows of studies, methods or files.

mod audit;
mod calibration;
mod prediction;
mod rule;
mod ruling;
mod sample;
mod scores;
mod selection;
mod verdicts;
mod weights;

pub(crate) use audit::{Audit, audit};
pub(crate) use calibration::{Calibration, calibrate};
pub(crate) use prediction::{Prediction, Predictions};
pub(crate) use rule::{Rule, as_region};
pub(crate) use ruling::Ruling;
pub use ruling::Verdict;
pub(crate) use sample::{GroupNumbers, Sample, Strata, count_groups, worst_by_group};
pub(crate) use scores::Scores;
pub(crate) use verdicts::{Verdicts, judge};
pub(crate) use weights::{check_weights, effective_groups};
