//! A picture's cells, laid over one panel of the drawing.

use itertools::Itertools;

use super::picture::{Cell, Picture};
use crate::document::figure::{PixelScale, SvgPath};

pub(super) struct Tiles<'a> {
    picture: &'a Picture,
    pub across: PixelScale,
    pub up: PixelScale,
    /// The pixels of the cells' edges.
    xs: Vec<f64>,
    ys: Vec<f64>,
}

impl<'a> Tiles<'a> {
    /// A curve's cells are as high as the panel.
    pub fn new(picture: &'a Picture, across: PixelScale, up: PixelScale) -> Self {
        let pixels =
            |edges: &[f64], scale: PixelScale| edges.iter().map(|&edge| scale.at(edge)).collect();
        let ys = picture.edges.get(1).map_or(up.pixels.to_vec(), |edges| pixels(edges, up));
        Self { picture, across, up, xs: pixels(&picture.edges[0], across), ys }
    }

    /// A path that covers the chosen cells, with one rectangle for each run of them in a row.
    pub fn covering(&self, is_chosen: impl Fn(&Cell) -> bool) -> SvgPath {
        let mut path = SvgPath::default();
        for (j, row) in self.picture.cells.columns().into_iter().enumerate() {
            let mut start = 0;
            for (length, chosen) in row.iter().map(&is_chosen).dedup_with_count() {
                if chosen {
                    let across = [self.xs[start], self.xs[start + length]];
                    path.rectangle(across, [self.ys[j], self.ys[j + 1]]);
                }
                start += length;
            }
        }
        path
    }

    /// Every edge between a cell that the claim reads and one that it does not.
    pub fn outline(&self) -> SvgPath {
        let (cells, xs, ys) = (&self.picture.cells, &self.xs, &self.ys);
        let is_read = |i: usize, j: usize| cells.get((i, j)).is_some_and(|cell| cell.is_read);
        let mut path = SvgPath::default();
        for (i, j) in (0..xs.len()).cartesian_product(0..ys.len()) {
            if is_read(i, j) != (i > 0 && is_read(i - 1, j)) {
                path.line([xs[i], ys[j]], [xs[i], ys[j + 1]]);
            }
            if is_read(i, j) != (j > 0 && is_read(i, j - 1)) {
                path.line([xs[i], ys[j]], [xs[i + 1], ys[j]]);
            }
        }
        path
    }
}
