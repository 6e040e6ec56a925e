//! Boxes of a dataset: a run of indices along each dimension.

use itertools::Itertools;

/// Evenly spaced indices along one dimension.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Run {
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

    /// Cuts it where chunks of this length end.
    pub fn by_chunk(&self, chunk: usize) -> Vec<Piece> {
        let mut pieces = vec![];
        let mut position = 0;
        while position < self.count {
            let index = self.start + position * self.step;
            let count = (chunk - index % chunk).div_ceil(self.step).min(self.count - position);
            pieces.push(Piece {
                corner: index - index % chunk,
                inside: Run { start: index % chunk, step: self.step, count },
                position,
            });
            position += count;
        }
        pieces
    }
}

/// The part of a run that lies in one chunk.
pub struct Piece {
    pub corner: usize,
    /// Counted from the corner.
    pub inside: Run,
    /// Where it starts among the run's indices.
    pub position: usize,
}

impl Piece {
    pub fn positions(&self) -> std::ops::Range<usize> {
        self.position..self.position + self.inside.count
    }
}

/// Row-major strides.
pub fn strides(lens: impl DoubleEndedIterator<Item = usize>) -> Vec<usize> {
    let mut strides =
        lens.rev().scan(1, |size, len| Some(std::mem::replace(size, *size * len))).collect_vec();
    strides.reverse();
    strides
}

/// Calls `visit` with each index of a box, in row-major order.
pub fn each_index(counts: &[usize], mut visit: impl FnMut(&[usize]) -> Option<()>) -> Option<()> {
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
