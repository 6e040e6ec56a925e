//! One verdict to words and a drawing: why it came out so, and what would change it.
//!
//! No verdict is worked out here. Even those that might have been come from `evidence`.

mod case;
mod change;
mod drawing;
mod numbers;
mod radius;
mod region;
mod selection;
mod words;

pub(crate) use case::Evidence;
pub(crate) use drawing::{DrawingRequest, draw};
pub(crate) use words::{caption, in_brief, in_calibration, in_full, introduction, no_verdict};
