//! Artifacts and references that are made as they are read, so that none is ever held whole.

mod donor;
mod grid;
mod moments;
mod read_cache;
mod source;
#[cfg(test)]
mod tests;
mod warp;

pub(super) use donor::DonorSource;
pub(super) use moments::{Moments, SampleSummary};
pub(super) use read_cache::ReadCache;
pub(super) use source::{Noise, Recipe, SyntheticSource};
pub(super) use warp::Warp;
