//! When and why accuracy and support disagree: analyses of a study that has been judged.
//!
//! Each returns what its JSON file holds, from which its text and its part of the page are made.
//! The key `missing` of each lists what the study lacks for all or part of the analysis.

pub(crate) mod interventions;
mod judged;
mod measurements;
pub(crate) mod mechanism;
pub(crate) mod prediction;
mod recompute;
pub(crate) mod robustness;
mod view;

pub(crate) use judged::JudgedStudy;
pub(crate) use measurements::{ExtraMeasurements, Locality};
