//! A framed rectangle of the page, with its ticks and the cells that lie in it.

use itertools::Itertools;

use super::canvas::{Anchor, Canvas, Ink, line, rectangle, shortened, width_of};
use super::picture::{Cell, Picture};
use super::scale::Scale;

const TICK: f64 = 4.0;

#[derive(Clone, Copy)]
pub(super) struct Panel {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

impl Panel {
    /// What its ticks and name take below it.
    pub const FOOT: f64 = 38.0;

    /// What the ticks and the name of a scale take to the left of a panel.
    pub fn gutter(scale: Scale, height: f64) -> f64 {
        let labels = ticks_up(scale, height).into_iter().map(|(_, label)| width_of(&label));
        labels.fold(0.0, f64::max) + 30.0
    }

    pub fn x(self, share: f64) -> f64 {
        self.left + share * self.width
    }

    pub fn y(self, share: f64) -> f64 {
        self.top + (1.0 - share) * self.height
    }

    pub fn frame(self, canvas: &mut Canvas, title: &str) {
        canvas.shape(rectangle([self.x(0.0), self.x(1.0)], [self.y(1.0), self.y(0.0)]), Ink::Frame);
        if !title.is_empty() {
            canvas.label([self.x(0.5), self.top - 7.0], Anchor::Middle, title);
        }
    }

    /// A long label at an end moves inwards, clear of the next panel's.
    fn label_place(self, share: f64, label: &str) -> f64 {
        let inset = width_of(label) / 2.0 - 14.0;
        self.x(share).max(self.x(0.0) + inset).min(self.x(1.0) - inset)
    }

    pub fn axis_below(self, canvas: &mut Canvas, scale: Scale, name: &str) {
        let are_apart = |[a, b]: &[(f64, String); 2]| {
            let distance = self.label_place(b.0, &b.1) - self.label_place(a.0, &a.1);
            distance >= width_of(&a.1).midpoint(width_of(&b.1)) + 8.0
        };
        let mut choices = (1..=7).rev().map(|most| scale.ticks(most));
        let ticks = choices.find(|ticks| ticks.array_windows().all(are_apart));
        let bottom = self.y(0.0);
        for (share, label) in ticks.unwrap_or_default() {
            canvas.shape(line([self.x(share), bottom], [self.x(share), bottom + TICK]), Ink::Frame);
            canvas.label([self.label_place(share, &label), bottom + 17.0], Anchor::Middle, &label);
        }
        canvas.label([self.x(0.5), bottom + 33.0], Anchor::Middle, &shortened(name, self.width));
    }

    pub fn axis_left(self, canvas: &mut Canvas, scale: Scale, name: &str) {
        for (share, label) in ticks_up(scale, self.height) {
            let y = self.y(share);
            canvas.shape(line([self.left - TICK, y], [self.left, y]), Ink::Frame);
            canvas.label([self.left - TICK - 3.0, y + 4.0], Anchor::End, &label);
        }
        let x = self.left - Self::gutter(scale, self.height) + 12.0;
        canvas.label([x, self.y(0.5)], Anchor::Upright, &shortened(name, self.height + 30.0));
    }

    /// A picture laid over it. A curve's cells are as high as the panel.
    pub fn holding(self, picture: &Picture) -> Tiles<'_> {
        let shares = |edges: &[f64]| {
            let scale = Scale::holding(edges.iter().copied());
            edges.iter().map(|&edge| scale.share(edge)).collect_vec()
        };
        let up = picture.edges.get(1).map_or(vec![0.0, 1.0], |edges| shares(edges));
        Tiles {
            picture,
            xs: shares(&picture.edges[0]).into_iter().map(|share| self.x(share)).collect(),
            ys: up.into_iter().map(|share| self.y(share)).collect(),
        }
    }
}

fn ticks_up(scale: Scale, height: f64) -> Vec<(f64, String)> {
    scale.ticks(((height / 20.0) as usize).min(7))
}

/// A picture's cells, with the places of their edges on the page.
pub(super) struct Tiles<'a> {
    picture: &'a Picture,
    xs: Vec<f64>,
    ys: Vec<f64>,
}

impl Tiles<'_> {
    /// A path that covers the chosen cells, with one rectangle for each run of them in a row.
    pub fn covering(&self, is_chosen: impl Fn(&Cell) -> bool) -> String {
        let mut path = String::new();
        for (j, row) in self.picture.cells.columns().into_iter().enumerate() {
            let mut start = 0;
            for (length, chosen) in row.iter().map(&is_chosen).dedup_with_count() {
                if chosen {
                    let across = [self.xs[start], self.xs[start + length]];
                    path += &rectangle(across, [self.ys[j], self.ys[j + 1]]);
                }
                start += length;
            }
        }
        path
    }

    /// Every edge between a cell that the claim reads and one that it does not.
    pub fn outline(&self) -> String {
        let (cells, xs, ys) = (&self.picture.cells, &self.xs, &self.ys);
        let is_read = |i: usize, j: usize| cells.get((i, j)).is_some_and(|cell| cell.is_read);
        let mut path = String::new();
        for (i, j) in (0..xs.len()).cartesian_product(0..ys.len()) {
            if is_read(i, j) != (i > 0 && is_read(i - 1, j)) {
                path += &line([xs[i], ys[j]], [xs[i], ys[j + 1]]);
            }
            if is_read(i, j) != (j > 0 && is_read(i, j - 1)) {
                path += &line([xs[i], ys[j]], [xs[i + 1], ys[j]]);
            }
        }
        path
    }
}
