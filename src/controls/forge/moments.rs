//! The mean and the spread of each field, which give the controls their scale.

use std::hash::{DefaultHasher, Hasher};

use common::ReadError;
use lang::contract::{AxisId, GridRegion};

use super::{Shelf, points, predicted};

#[derive(Clone, Copy)]
pub(crate) struct Moments {
    pub mean: f64,
    /// The standard deviation over cells and samples. A constant field has its size, or else 1.
    pub spread: f64,
}

/// What one look at a sample tells.
pub(crate) struct Survey {
    /// By field.
    sums: Vec<Sums>,
    /// Equal for samples whose predicted values are equal.
    pub fingerprint: u64,
}

#[derive(Clone, Copy, Default)]
struct Sums {
    count: f64,
    mean: f64,
    /// Of the distances from the mean, which keeps a small spread about a large mean.
    squares: f64,
}

impl Survey {
    pub fn of(shelf: &Shelf, sample: usize) -> Result<Self, ReadError> {
        let schema = shelf.schema;
        let mut sums = vec![Sums::default(); schema.fields.len()];
        let mut hasher = DefaultHasher::new();
        for (id, field) in schema.answers() {
            let counts = shelf.unmasked(id);
            for region in pieces(&field.axes, predicted(schema)) {
                let values = shelf.take(id, sample, &region)?;
                let cells = values.iter().zip(points(&field.axes, &region));
                for (&value, _) in cells.filter(|(_, point)| counts(point)) {
                    sums[id].add(Sums { count: 1.0, mean: value, squares: 0.0 });
                    hasher.write_u64(value.to_bits());
                }
            }
        }
        Ok(Self { sums, fingerprint: hasher.finish() })
    }

    /// By field.
    pub fn moments(surveys: &[Survey], fields: usize) -> Vec<Moments> {
        let of_field = |field: usize| {
            let mut all = Sums::default();
            surveys.iter().for_each(|survey| all.add(survey.sums[field]));
            let sizes = [(all.squares / all.count).sqrt(), all.mean.abs()];
            let spread = sizes.into_iter().find(|&size| size > 0.0).unwrap_or(1.0);
            Moments { mean: all.mean, spread }
        };
        (0..fields).map(of_field).collect()
    }
}

impl Sums {
    fn add(&mut self, other: Sums) {
        if other.count > 0.0 {
            let (step, part) = (other.mean - self.mean, other.count / (self.count + other.count));
            self.squares += other.squares + step * step * self.count * part;
            self.mean += step * part;
            self.count += other.count;
        }
    }
}

/// Halves a region, slowest axis first, until each piece is small enough to hold.
fn pieces(axes: &[AxisId], region: GridRegion) -> Vec<GridRegion> {
    const LARGEST: usize = 1 << 21;
    let size = axes.iter().map(|&axis| region[axis].len()).fold(1, usize::saturating_mul);
    let Some(&axis) = axes.iter().find(|&&axis| size > LARGEST && region[axis].len() > 1) else {
        return vec![region];
    };
    let middle = region[axis].start.midpoint(region[axis].end);
    let (mut first, mut second) = (region.clone(), region);
    (first[axis].end, second[axis].start) = (middle, middle);
    [pieces(axes, first), pieces(axes, second)].concat()
}
