//! An axis of the grid, and the geometry that follows from its points.

use std::ops::Range;

use super::Unit;

/// An axis's place in its schema.
pub type AxisId = usize;

pub const MOST_AXES: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spacing {
    /// Centres of equal cells of this width.
    Cells(f64),
    /// Points this far apart, with both ends included.
    Nodes(f64),
    /// Any points in ascending or descending order.
    Uneven,
}

#[derive(Clone, Debug)]
pub struct Axis {
    pub name: String,
    pub unit: Unit,
    pub spacing: Spacing,
    /// The coordinates, after any stride. Empty while their dataset is unread.
    pub points: Vec<f64>,
    pub periodic: bool,
    pub is_time: bool,
    /// How many frames at the start were the model's input.
    pub given: usize,
    /// Point `i` is entry `i * stride` of the `stored_len` in the reference.
    pub stride: usize,
    pub stored_len: usize,
    /// The reference's own record of the coordinates.
    pub dataset: Option<String>,
}

impl Axis {
    pub fn len(&self) -> usize {
        self.points.len()
    }

    /// An axis has no points only while their dataset is unread.
    pub fn is_empty(&self) -> bool {
        self.points.is_empty()
    }

    /// The indices that a claim can see.
    pub fn predicted(&self) -> Range<usize> {
        self.given.min(self.len())..self.len()
    }

    /// The signed distance from point `i` to the next, across the seam if it is the last.
    pub fn step(&self, i: usize) -> f64 {
        match self.spacing {
            Spacing::Cells(step) | Spacing::Nodes(step) => step,
            Spacing::Uneven if self.len() < 2 => 1.0,
            Spacing::Uneven => {
                let i = i.min(self.len() - 2);
                self.points[i + 1] - self.points[i]
            }
        }
    }

    /// The length of one turn, if the axis is periodic: the seam is one more step.
    pub fn period(&self) -> Option<f64> {
        self.periodic.then(|| self.step(0).abs() * self.len() as f64)
    }

    /// The stretch of the axis that point `i` stands for.
    pub fn cell_size(&self, i: usize) -> f64 {
        (self.step(i.saturating_sub(1)) + self.step(i)).abs() / 2.0
    }

    /// A value matches point `i` within a thousandth of the spacing there.
    pub fn tolerance(&self, i: usize) -> f64 {
        self.step(i.saturating_sub(1)).abs().min(self.step(i).abs()) / 1000.0
    }

    /// The point closest to a value; of two equally close, the first.
    pub fn nearest(&self, value: f64) -> Option<usize> {
        let distance = |i: usize| (self.points[i] - value).abs();
        (0..self.len()).reduce(|best, i| {
            if distance(i) < distance(best) - self.tolerance(i) { i } else { best }
        })
    }

    /// Point `i`, unless the value lies nearer to the point at the other end, across the seam.
    pub fn or_across_seam(&self, i: usize, value: f64) -> usize {
        let steps = (value - self.points[i]) / self.step(i);
        let beyond = self.neighbours(i)[usize::from(steps > 0.0)];
        beyond.filter(|_| self.periodic && steps.abs() > 0.501).unwrap_or(i)
    }

    pub fn matching(&self, value: f64) -> Option<usize> {
        self.nearest(value).filter(|&i| (self.points[i] - value).abs() <= self.tolerance(i))
    }

    /// The points before and after `i`, wrapped if the axis is periodic.
    pub fn neighbours(&self, i: usize) -> [Option<usize>; 2] {
        let n = self.len();
        if self.periodic {
            [Some((i + n - 1) % n), Some((i + 1) % n)]
        } else {
            [i.checked_sub(1), Some(i + 1).filter(|&next| next < n)]
        }
    }

    /// Whether an integral along this axis uses the trapezoid rule, rather than whole cells.
    pub fn integrates_by_trapezoid(&self) -> bool {
        !self.periodic && !matches!(self.spacing, Spacing::Cells(_))
    }

    pub fn show(&self, i: usize) -> String {
        self.show_point(self.points[i])
    }

    /// A point that was stored as float32 is shown as it was written: 0.111, not 0.1110000014.
    pub fn show_point(&self, point: f64) -> String {
        let is_single = |point: &f64| f64::from(*point as f32) == *point;
        let stored_single = self.spacing == Spacing::Uneven && self.points.iter().all(is_single);
        let written = (point as f32).to_string().parse().ok().filter(|_| stored_single);
        self.unit.show(written.unwrap_or(point))
    }
}

/// A range of indices along each axis. A field ignores the axes that it lacks.
pub type GridRegion = [Range<usize>; MOST_AXES];
