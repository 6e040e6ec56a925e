//! Where a method's error lies, relative to what a claim reads.

/// Error that is spread evenly has the two shares equal.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Locality {
    /// The share of a sample's squared error that lies in the claim's footprint, as a mean over
    /// samples. Each field counts in its declared unit.
    pub error_share: f64,
    /// The footprint's share of the predicted cells.
    pub cell_share: f64,
}
