//! Steps through a box of a strided array, row by row.

use lang::contract::MOST_AXES;

/// The dimensions of a loop: the samples, then the axes from the slowest to the fastest.
pub(super) const RANK: usize = 1 + MOST_AXES;
pub(super) type Dims = [usize; RANK];

/// A box with its dimensions merged wherever the array allows, so that rows are long.
#[derive(Clone, Copy)]
pub(super) struct Walk {
    lens: Dims,
    strides: Dims,
    rank: usize,
}

impl Walk {
    /// The walk keeps its dimensions from the fastest to the slowest.
    #[inline(always)]
    pub fn new(lens: &Dims, strides: &Dims) -> Self {
        let mut walk = Self { lens: [1; RANK], strides: [0; RANK], rank: 0 };
        for (&len, &stride) in lens.iter().zip(strides).rev().filter(|(len, _)| **len > 1) {
            match walk.rank.checked_sub(1) {
                Some(last) if stride == walk.strides[last] * walk.lens[last] => {
                    walk.lens[last] *= len
                }
                _ => {
                    (walk.lens[walk.rank], walk.strides[walk.rank]) = (len, stride);
                    walk.rank += 1;
                }
            }
        }
        walk
    }

    /// The length of a row, and the stride within it.
    #[inline(always)]
    pub fn row(&self) -> (usize, usize) {
        (self.lens[0], self.strides[0])
    }

    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.lens[1..].iter().product()
    }

    /// If this is just rows of `len` adjacent values, the step from one to the next.
    #[inline(always)]
    pub fn step_of_rows(&self, len: usize) -> Option<usize> {
        match self.rank {
            0 | 1 if self.strides[0] == 1 => Some(len),
            2 if self.row() == (len, 1) => Some(self.strides[1]),
            _ => None,
        }
    }

    /// Whether every row is the first one again.
    #[inline(always)]
    pub fn repeats(&self) -> bool {
        self.rank < 2 || self.rank == 2 && self.strides[1] == 0
    }

    /// Where each row starts.
    #[inline(always)]
    pub fn starts(&self, offset: usize) -> Starts<'_> {
        Starts { walk: self, at: [0; RANK], next: Some(offset) }
    }
}

pub(super) struct Starts<'a> {
    walk: &'a Walk,
    at: Dims,
    next: Option<usize>,
}

impl Iterator for Starts<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let start = self.next.take()?;
        let mut next = start;
        for dim in 1..self.walk.rank {
            if self.at[dim] + 1 < self.walk.lens[dim] {
                self.at[dim] += 1;
                self.next = Some(next + self.walk.strides[dim]);
                break;
            }
            next -= self.at[dim] * self.walk.strides[dim];
            self.at[dim] = 0;
        }
        Some(start)
    }
}

/// A tile as rows of adjacent values.
#[derive(Clone, Copy)]
pub(super) struct Lines<'a, T> {
    pub values: &'a [T],
    pub step: usize,
}

impl<'a, T> Lines<'a, T> {
    #[inline(always)]
    pub fn row(self, index: usize, len: usize) -> &'a [T] {
        &self.values[index * self.step..][..len]
    }
}

#[inline(always)]
pub(super) fn dot(a: &Dims, b: &Dims) -> usize {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
