//! A region of a dataset has evenly spaced indices along each dimension.

use itertools::Itertools;

/// Evenly spaced indices along one dimension.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Indices {
    pub start: usize,
    pub step: usize,
    pub count: usize,
}

impl Indices {
    pub fn over(range: std::ops::Range<usize>) -> Self {
        Self { start: range.start, step: 1, count: range.len() }
    }

    /// The region that covers an array of this shape.
    pub fn whole(shape: &[usize]) -> Vec<Self> {
        shape.iter().map(|&len| Self::over(0..len)).collect()
    }

    pub fn iter(self) -> impl Iterator<Item = usize> + Clone {
        (self.start..).step_by(self.step).take(self.count)
    }

    pub fn last(&self) -> usize {
        self.start + (self.count - 1) * self.step
    }
}

/// Splits a region, along each dimension, where chunks of this shape end.
pub fn chunk_parts(region: &[Indices], chunk: &[usize]) -> Vec<Vec<ChunkPart>> {
    let split = |(&Indices { start, step, count: all }, &len): (&Indices, &usize)| {
        let (mut parts, mut position) = (vec![], 0);
        while position < all {
            let index = start + position * step;
            let count = (len - index % len).div_ceil(step).min(all - position);
            let inside = Indices { start: index % len, step, count };
            parts.push(ChunkPart { corner: index - inside.start, inside, position });
            position += count;
        }
        parts
    };
    region.iter().zip(chunk).map(split).collect()
}

/// The indices along one dimension of a region that lie in one chunk.
pub struct ChunkPart {
    /// The index at which the chunk starts.
    pub corner: usize,
    /// Its indices, counted from the corner.
    pub inside: Indices,
    /// Where it starts among all the indices.
    pub position: usize,
}

impl ChunkPart {
    pub fn positions(&self) -> Vec<usize> {
        (self.position..self.position + self.inside.count).collect()
    }
}

/// Row-major strides.
pub fn strides(lens: impl DoubleEndedIterator<Item = usize>) -> Vec<usize> {
    let mut strides =
        lens.rev().scan(1, |size, len| Some(std::mem::replace(size, *size * len))).collect_vec();
    strides.reverse();
    strides
}

/// Calls `visit` with each index of a region, in row-major order.
pub fn each_index<E>(
    counts: &[usize],
    mut visit: impl FnMut(&[usize]) -> Result<(), E>,
) -> Result<(), E> {
    let mut at = vec![0; counts.len()];
    loop {
        visit(&at)?;
        let Some(axis) = (0..at.len()).rfind(|&axis| at[axis] + 1 < counts[axis]) else {
            return Ok(());
        };
        at[axis] += 1;
        at[axis + 1..].fill(0);
    }
}
