//! What some analyses need to know of a subject, beyond the rows of its judged samples.

use engine::{Column, Measured};
use itertools::Itertools;
use statrs::statistics::Statistics;

use crate::evidence::Sample;

pub(crate) struct ExtraMeasurements {
    pub validation: Measured,
    /// Where the error lies, by run and then by applicable contract.
    pub localities: Vec<Vec<Option<Locality>>>,
}

/// Where a run's error lies, relative to what a claim reads. Even error has the two shares equal.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Locality {
    /// The share of a sample's squared error that lies in the claim's footprint, as a mean over
    /// samples. Each field counts in its declared unit.
    pub error_share: f64,
    /// The footprint's share of the predicted cells.
    pub cell_share: f64,
}

/// The standard deviation of the samples' truths, if they vary. It makes coordinates in different
/// units comparable.
pub(super) fn truth_deviation(truths: Column, samples: &[Sample]) -> Option<f64> {
    let truths = samples.iter().map(|sample| truths.truth(sample.position)).collect_vec();
    (!truths.iter().all_equal()).then(|| truths.std_dev())
}
