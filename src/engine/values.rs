//! A buffer of values that is used again and again.

use bytemuck::{Pod, Zeroable};

/// Single precision stays so until it is needed, which halves the memory that a pass goes through.
#[derive(Default)]
pub struct Values {
    lines: Vec<Line>,
    is_single: bool,
}

/// A cache line. Vectors that straddle two load more slowly.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([u8; 64]);

#[derive(Clone, Copy)]
pub enum ValueSlice<'a> {
    Single(&'a [f32]),
    Double(&'a [f64]),
}

/// The two types that [`Values`] holds.
pub trait Element: Default + Into<f64> + Pod {}
impl Element for f32 {}
impl Element for f64 {}

impl Values {
    /// Room for `len` values, holding whatever was there before.
    pub fn room<T: Element>(&mut self, len: usize) -> &mut [T] {
        let lines = (len * size_of::<T>()).div_ceil(size_of::<Line>());
        if self.lines.len() < lines {
            // The old buffer goes first, so that the two never add up.
            self.lines = vec![];
            self.lines.resize(lines, Line::zeroed());
        }
        self.is_single = size_of::<T>() == size_of::<f32>();
        &mut bytemuck::cast_slice_mut(&mut self.lines)[..len]
    }

    pub fn array(&self) -> ValueSlice<'_> {
        match self.is_single {
            true => ValueSlice::Single(bytemuck::cast_slice(&self.lines)),
            false => ValueSlice::Double(bytemuck::cast_slice(&self.lines)),
        }
    }
}
