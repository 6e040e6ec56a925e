//! The mean and the spread of each field, which give the controls their scale.

use std::hash::{DefaultHasher, Hasher};

use common::ReadResult;
use lang::contract::{AxisId, GridRegion};

use super::grid::{points, predicted};
use super::read_cache::ReadCache;

#[derive(Clone, Copy)]
pub(crate) struct Moments {
    pub mean: f64,
    /// The standard deviation over cells and samples. A constant field has its size, or else 1.
    pub spread: f64,
}

/// What one pass over a sample finds.
pub(crate) struct SampleSummary {
    /// The moments of each field.
    sums: Vec<RunningMoments>,
    /// Equal for samples whose predicted values are equal.
    pub fingerprint: u64,
}

#[derive(Clone, Copy, Default)]
struct RunningMoments {
    count: f64,
    mean: f64,
    /// The sum of squared distances from the mean, which keeps a small spread about a large mean.
    squares: f64,
}

impl SampleSummary {
    pub fn of(cache: &ReadCache, sample: usize) -> ReadResult<Self> {
        let schema = cache.schema;
        let mut sums = vec![RunningMoments::default(); schema.fields.len()];
        let mut hasher = DefaultHasher::new();
        for (id, field) in schema.answers() {
            let counts = cache.unmasked(id);
            for region in pieces(&field.axes, predicted(schema)) {
                let values = cache.read(id, sample, &region)?;
                let cells = values.iter().zip(points(&field.axes, &region));
                for (&value, _) in cells.filter(|(_, point)| counts(point)) {
                    sums[id].add(RunningMoments { count: 1.0, mean: value, squares: 0.0 });
                    hasher.write_u64(value.to_bits());
                }
            }
        }
        Ok(Self { sums, fingerprint: hasher.finish() })
    }

    /// The moments of each field over all these samples.
    pub fn moments(summaries: &[SampleSummary], fields: usize) -> Vec<Moments> {
        let of_field = |field: usize| {
            let mut all = RunningMoments::default();
            summaries.iter().for_each(|summary| all.add(summary.sums[field]));
            let sizes = [(all.squares / all.count).sqrt(), all.mean.abs()];
            let spread = sizes.into_iter().find(|&size| size > 0.0).unwrap_or(1.0);
            Moments { mean: all.mean, spread }
        };
        (0..fields).map(of_field).collect()
    }
}

impl RunningMoments {
    fn add(&mut self, other: RunningMoments) {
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
