//! Values that depend on the grid alone: coordinates, masks and weights.

use ndarray::{ArcArray, Array, Axis, Ix6, Zip};

use super::{AxisId, MOST_AXES};

/// An array with one dimension per axis of the schema, of length 1 where it does not vary.
#[derive(Clone, Debug, PartialEq)]
pub struct GridTable(ArcArray<f64, Ix6>);

impl GridTable {
    /// 256 MiB, which is a grid of about 320³.
    pub const MOST_POINTS: usize = 1 << 25;

    pub fn new(values: Array<f64, Ix6>) -> Self {
        Self(values.into_shared())
    }

    pub fn scalar(value: f64) -> Self {
        Self::along(0, vec![value])
    }

    pub fn along(axis: AxisId, values: Vec<f64>) -> Self {
        let mut shape = [1; MOST_AXES];
        shape[axis] = values.len();
        Self::new(Array::from_shape_vec(shape, values).expect("the shape is the vector's own"))
    }

    /// The axes along which it varies.
    pub fn axes(&self) -> impl Iterator<Item = AxisId> + '_ {
        (0..MOST_AXES).filter(|&axis| self.varies(axis))
    }

    pub fn varies(&self, axis: AxisId) -> bool {
        self.len_of(axis) > 1
    }

    pub fn len_of(&self, axis: AxisId) -> usize {
        self.0.len_of(Axis(axis))
    }

    /// Its values in row-major order.
    pub fn values(&self) -> impl Iterator<Item = f64> + '_ {
        self.0.iter().copied()
    }

    /// Its one value, if all are the same.
    pub fn uniform(&self) -> Option<f64> {
        self.values().next().filter(|&first| self.values().all(|value| value == first))
    }

    pub fn map(&self, f: impl Fn(f64) -> f64) -> Self {
        Self::new(self.0.mapv(f))
    }

    fn joint_shape(&self, other: &Self) -> [usize; MOST_AXES] {
        std::array::from_fn(|axis| self.len_of(axis).max(other.len_of(axis)))
    }

    /// Whether the two together stay within [`Self::MOST_POINTS`].
    pub fn fits_with(&self, other: &Self) -> bool {
        self.joint_shape(other).into_iter().fold(1, usize::saturating_mul) <= Self::MOST_POINTS
    }

    pub fn zip(&self, other: &Self, f: impl Fn(f64, f64) -> f64) -> Self {
        let shape = self.joint_shape(other);
        let [a, b] =
            [self, other].map(|table| table.0.broadcast(shape).expect("tables share one grid"));
        // With the longest axis innermost, the loop is not one element long.
        let mut order: [usize; MOST_AXES] = std::array::from_fn(|axis| axis);
        order.sort_by_key(|&axis| shape[axis] > 1);
        let mut values = Array::zeros(shape);
        Zip::from(values.view_mut().permuted_axes(order))
            .and(a.permuted_axes(order))
            .and(b.permuted_axes(order))
            .for_each(|value, &a, &b| *value = f(a, b));
        Self::new(values)
    }

    pub fn times(&self, other: &Self) -> Self {
        self.zip(other, |a, b| a * b)
    }

    /// The entries at `indices` along an axis.
    pub fn pick(&self, axis: AxisId, indices: &[usize]) -> Self {
        let whole = indices.iter().copied().eq(0..self.len_of(axis));
        if whole || !self.varies(axis) {
            self.clone()
        } else {
            Self::new(self.0.select(Axis(axis), indices))
        }
    }

    /// Collapses an axis to length 1.
    pub fn fold(&self, axis: AxisId, start: f64, f: impl Fn(f64, f64) -> f64) -> Self {
        let folded = self.0.fold_axis(Axis(axis), start, |&total, &value| f(total, value));
        Self::new(folded.insert_axis(Axis(axis)))
    }
}
