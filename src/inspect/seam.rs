//! Tells from a file's values whether a periodic axis has the same place at both its ends.
//!
//! Its coordinates cannot tell: `np.linspace(0, 1, n)` is written for either kind of grid.

use store::{Dataset, Indices};

/// How many entries of each other dimension are compared.
const MOST_ENTRIES: usize = 4;

/// How far some values at the last point of a dimension, and at its second, lie from its first.
pub(super) fn distances(dataset: &Dataset, dimension: usize) -> Option<[f64; 2]> {
    let at = |index: usize| {
        let middle = |&len: &usize| {
            let start = len.saturating_sub(MOST_ENTRIES) / 2;
            Indices::over(start..len.min(start + MOST_ENTRIES))
        };
        let mut region: Vec<_> = dataset.shape.iter().map(middle).collect();
        region[dimension] = Indices::over(index..index + 1);
        dataset.values(&region).ok()
    };
    let first = at(0)?;
    let distance = |index: usize| {
        let gaps = at(index)?.into_iter().zip(&first).map(|(a, b)| (a - b).abs());
        Some(gaps.filter(|gap| gap.is_finite()).sum())
    };
    Some([distance(dataset.shape[dimension] - 1)?, distance(1)?])
}

/// Whether the last point repeats the first, by the [`distances`] of every field. Nothing if no
/// field varies there.
pub(super) fn is_repeated(fields: &[[f64; 2]]) -> Option<bool> {
    let varies = fields.iter().flatten().any(|&distance| distance > 0.0);
    varies.then(|| fields.iter().all(|[last, second]| *last <= second / 1000.0))
}
