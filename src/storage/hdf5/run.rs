//! Boxes of a dataset: a run of indices along each dimension.

use itertools::Itertools;

/// Evenly spaced indices along one dimension.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Run {
    pub start: usize,
    pub step: usize,
    pub count: usize,
}

impl Run {
    pub fn over(range: std::ops::Range<usize>) -> Self {
        Self { start: range.start, step: 1, count: range.len() }
    }

    pub fn last(&self) -> usize {
        self.start + (self.count - 1) * self.step
    }
}

/// Row-major strides.
pub(super) fn strides(lens: impl DoubleEndedIterator<Item = usize>) -> Vec<usize> {
    let mut strides =
        lens.rev().scan(1, |size, len| Some(std::mem::replace(size, *size * len))).collect_vec();
    strides.reverse();
    strides
}

/// Calls `visit` with each index of a box, in row-major order.
pub(super) fn each_index(
    counts: &[usize],
    mut visit: impl FnMut(&[usize]) -> Option<()>,
) -> Option<()> {
    let mut at = vec![0; counts.len()];
    loop {
        visit(&at)?;
        let Some(dimension) =
            (0..at.len()).rev().find(|&dimension| at[dimension] + 1 < counts[dimension])
        else {
            return Some(());
        };
        at[dimension] += 1;
        at[dimension + 1..].fill(0);
    }
}
