//! Values that depend on the grid alone: coordinates, masks and weights.

use ndarray::{Array, ArrayView, Axis, Ix6, Zip};

use super::{AxisId, List, MOST_AXES, choose};

/// An array with one dimension per axis of the schema, of length 1 where it does not vary.
#[derive(Clone, Debug)]
pub struct GridTable {
    shape: [usize; MOST_AXES],
    values: List<f64>,
}

/// As numbers are equal, whatever the sign of a 0.
impl PartialEq for GridTable {
    fn eq(&self, other: &Self) -> bool {
        self.shape == other.shape && (self.values == other.values || *self.values == *other.values)
    }
}

impl GridTable {
    /// 256 MiB, which is a grid of about 320³.
    pub const MOST_POINTS: usize = 1 << 25;

    pub fn new(values: Array<f64, Ix6>) -> Self {
        let shape = values.dim().into();
        let values = match values.is_standard_layout() {
            true => values.into_raw_vec_and_offset().0.into(),
            false => values.iter().copied().collect(),
        };
        Self { shape, values }
    }

    pub fn scalar(value: f64) -> Self {
        Self::along(0, vec![value].into())
    }

    pub fn along(axis: AxisId, values: List<f64>) -> Self {
        let mut shape = [1; MOST_AXES];
        shape[axis] = values.len();
        Self { shape, values }
    }

    fn view(&self) -> ArrayView<'_, f64, Ix6> {
        ArrayView::from_shape(self.shape, &self.values).expect("the shape is the values' own")
    }

    /// The axes along which it varies.
    pub fn axes(&self) -> impl Iterator<Item = AxisId> + '_ {
        (0..MOST_AXES).filter(|&axis| self.varies(axis))
    }

    pub fn varies(&self, axis: AxisId) -> bool {
        self.len_of(axis) > 1
    }

    pub fn len_of(&self, axis: AxisId) -> usize {
        self.shape[axis]
    }

    /// Its values in row-major order.
    pub fn values(&self) -> impl Iterator<Item = f64> + '_ {
        self.values.iter().copied()
    }

    /// Its one value, if all are the same.
    pub fn uniform(&self) -> Option<f64> {
        self.values().next().filter(|&first| self.values().all(|value| value == first))
    }

    pub fn map(&self, f: impl Fn(f64) -> f64) -> Self {
        Self { shape: self.shape, values: self.values().map(f).collect() }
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
        let views = [self.view(), other.view()];
        let [a, b] = views.each_ref().map(|it| it.broadcast(shape).expect("tables share one grid"));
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

    /// Nothing if it would be too large.
    pub fn choose(holds: &Self, yes: &Self, no: &Self) -> Option<Self> {
        let yes = holds.fits_with(yes).then(|| holds.zip(yes, |c, yes| choose(c, yes, 0.0)))?;
        let no = yes.fits_with(no).then(|| holds.zip(no, |c, no| choose(c, 0.0, no)))?;
        Some(yes.zip(&no, |a, b| a + b))
    }

    pub fn times(&self, other: &Self) -> Self {
        self.zip(other, |a, b| a * b)
    }

    /// The entries at `indices` along an axis.
    pub fn pick(&self, axis: AxisId, indices: &[usize]) -> Self {
        let whole = indices.iter().copied().eq(0..self.len_of(axis));
        if whole || !self.varies(axis) {
            return self.clone();
        }
        let (mut shape, inner) = (self.shape, self.shape[axis + 1..].iter().product::<usize>());
        shape[axis] = indices.len();
        let mut values = Vec::with_capacity(shape.iter().product());
        for outer in self.values.chunks(inner * self.len_of(axis)) {
            values.extend(indices.iter().flat_map(|&at| &outer[at * inner..][..inner]));
        }
        Self { shape, values: values.into() }
    }

    /// Collapses an axis to length 1.
    pub fn fold(&self, axis: AxisId, start: f64, f: impl Fn(f64, f64) -> f64) -> Self {
        let folded = self.view().fold_axis(Axis(axis), start, |&total, &value| f(total, value));
        Self::new(folded.insert_axis(Axis(axis)))
    }
}
