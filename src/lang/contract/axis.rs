//! An axis of the grid, and the geometry that follows from its points.

use std::ops::Range;

use super::{List, MeshAxis, Unit};

/// An axis's place in its schema.
pub type AxisId = usize;

pub const MOST_AXES: usize = 6;

/// A longitude comes back to itself after so many degrees.
pub const CIRCLE: f64 = 360.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spacing {
    /// Centres of equal cells of this width.
    Cells(f64),
    /// Points this far apart, with both ends included.
    Nodes(f64),
    /// Any points in ascending or descending order.
    Uneven,
    /// A list in no order, whose length is each sample's own. One point stands for all of them.
    Items,
}

#[derive(Clone, Debug)]
pub struct Axis {
    pub name: String,
    pub unit: Unit,
    pub spacing: Spacing,
    /// The coordinates, after any stride. Empty while their dataset is unread.
    pub points: List<f64>,
    pub periodic: bool,
    /// False for a longitude that is periodic only because it spans the circle.
    pub is_declared_periodic: bool,
    /// Its points are degrees east, as the reference stores them, and so may fall back by 360.
    pub is_longitude: bool,
    /// How far storing may have moved a point.
    pub rounding: f64,
    pub is_time: bool,
    /// How many frames at the start were the model's input.
    pub given: usize,
    /// Point `i` is entry `i * stride` of the `stored_len` in the reference.
    pub stride: usize,
    pub stored_len: usize,
    /// The reference's own record of the coordinates.
    pub dataset: Option<String>,
    /// Which of the object's `files` has that dataset, if not the reference.
    pub file: Option<String>,
    /// What the study says that the reference's coordinates are in, whatever the file says.
    pub stated_unit: Option<String>,
    pub mesh: Option<MeshAxis>,
}

impl Axis {
    pub fn len(&self) -> usize {
        self.points.len()
    }

    /// An axis has no points only while their dataset is unread.
    pub fn is_empty(&self) -> bool {
        self.points.is_empty()
    }

    pub fn is_items(&self) -> bool {
        self.spacing == Spacing::Items
    }

    /// What its items are, in words. Locks hold these, so they never change.
    pub fn items(&self) -> &'static str {
        match &self.mesh {
            Some(mesh) if mesh.is_of_nodes => "the nodes of a mesh",
            Some(_) => "the cells of a mesh",
            None => "items",
        }
    }

    /// Whether both are of one mesh, in one unit.
    pub fn has_mesh_of(&self, other: &Axis) -> bool {
        let meshes = self.mesh.as_ref().zip(other.mesh.as_ref());
        meshes.is_some_and(|(ours, theirs)| ours.datasets == theirs.datasets)
            && (&self.file, &self.stated_unit) == (&other.file, &other.stated_unit)
            && self.unit.equals(&other.unit)
    }

    /// Such an axis is a longitude whatever its file says, so that no data are needed to check it.
    pub fn is_called_longitude(&self) -> bool {
        let dataset = self.dataset.iter().filter_map(|path| path.rsplit('/').next());
        let mut names = dataset.chain([self.name.as_str()]);
        self.is_in_degrees()
            && names.any(|name| ["lon", "longitude"].contains(&&*name.to_lowercase()))
    }

    pub fn is_in_degrees(&self) -> bool {
        Unit::named("deg").is_some_and(|degree| self.unit.equals(&degree))
    }

    /// The indices that a claim can see.
    pub fn predicted(&self) -> Range<usize> {
        self.given.min(self.len())..self.len()
    }

    /// The signed distance between two values. On a longitude it goes the shorter way round.
    pub fn distance(&self, from: f64, to: f64) -> f64 {
        let goes_round = self.is_longitude && (to - from).abs() > CIRCLE / 2.0;
        if goes_round { to - from - ((to - from) / CIRCLE).round() * CIRCLE } else { to - from }
    }

    /// How many entries a prediction may have along it: one for each point, only the predicted
    /// frames, or also a longitude's repeated column.
    pub fn lengths(&self) -> [usize; 3] {
        [self.len(), self.predicted().len(), self.stored_len.div_ceil(self.stride)]
    }

    /// The signed distance from point `i` to the next, across the seam if it is the last.
    pub fn step(&self, i: usize) -> f64 {
        match self.spacing {
            Spacing::Cells(step) | Spacing::Nodes(step) => step,
            _ if self.len() < 2 => 1.0,
            _ => {
                let i = if self.periodic { i } else { i.min(self.len() - 2) };
                self.distance(self.points[i], self.points[(i + 1) % self.len()])
            }
        }
    }

    /// The one step between all its points, if they are evenly spaced.
    pub fn even_step(&self) -> Option<f64> {
        let is_like_first =
            |i: usize| (self.step(i) - self.step(0)).abs() <= self.tolerance(0) + self.rounding;
        (0..self.len()).all(is_like_first).then(|| self.step(0))
    }

    pub fn is_in_months(&self) -> bool {
        Unit::named("month").is_some_and(|month| self.unit.equals(&month))
    }

    /// How many seconds its unit is, if it is one of time.
    pub fn seconds(&self) -> Option<f64> {
        Some(self.unit.factor_to(&Unit::named("s")?)?.value())
    }

    /// The steps before and after point `i`. An end has its one step on both sides.
    pub fn steps_around(&self, i: usize) -> [f64; 2] {
        [self.step(self.neighbours(i)[0].unwrap_or(i)), self.step(i)]
    }

    /// The length of one turn, if the axis is periodic: the seam is one more step.
    pub fn period(&self) -> Option<f64> {
        let turn = if self.is_longitude { CIRCLE } else { self.step(0).abs() * self.len() as f64 };
        self.periodic.then_some(turn)
    }

    /// The stretch of the axis that point `i` stands for.
    pub fn cell_size(&self, i: usize) -> f64 {
        let [before, after] = self.steps_around(i);
        (before + after).abs() / 2.0
    }

    /// A value matches point `i` within a thousandth of the spacing there.
    pub fn tolerance(&self, i: usize) -> f64 {
        let [before, after] = self.steps_around(i);
        before.abs().min(after.abs()) / 1000.0
    }

    /// The point closest to a value; of two equally close, the first.
    pub fn nearest(&self, value: f64) -> Option<usize> {
        let distance = |i: usize| self.distance(self.points[i], value).abs();
        (0..self.len()).reduce(|best, i| {
            if distance(i) < distance(best) - self.tolerance(i) { i } else { best }
        })
    }

    /// Point `i`, unless the value lies nearer to the point at the other end, across the seam.
    pub fn or_across_seam(&self, i: usize, value: f64) -> usize {
        let steps = self.distance(self.points[i], value) / self.step(i);
        let beyond = self.neighbours(i)[usize::from(steps > 0.0)];
        beyond.filter(|_| self.periodic && steps.abs() > 0.501).unwrap_or(i)
    }

    pub fn matching(&self, value: f64) -> Option<usize> {
        self.nearest(value)
            .filter(|&i| self.distance(self.points[i], value).abs() <= self.tolerance(i))
    }

    /// Whether a value lies more than a cell beyond an end.
    pub fn is_far_beyond(&self, value: f64) -> bool {
        let Some(i) = self.nearest(value).filter(|_| value.is_finite()) else { return false };
        let steps = self.distance(self.points[i], value) / self.step(i);
        let reach = if matches!(self.spacing, Spacing::Cells(_)) { 1.501 } else { 1.001 };
        i == 0 && steps < -reach || i + 1 == self.len() && steps > reach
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
