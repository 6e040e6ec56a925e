//! How samples are batched when they are small, and cut into blocks when they are large.

use itertools::Itertools;

use crate::contract::MOST_AXES;
use crate::plan::Plan;
use crate::storage::{Grain, Region};

pub(super) type Shape = [usize; MOST_AXES];

/// Sizes, in values. Changing them changes the order of sums, and so the last digits of results.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    /// A block that is still in the processor's cache when it has been read.
    pub block: usize,
    /// The largest sample that is kept whole.
    pub sample: usize,
    /// A block of a larger sample.
    pub large_block: usize,
}

impl Default for Budget {
    fn default() -> Self {
        Self { block: 1 << 16, sample: 1 << 22, large_block: 1 << 21 }
    }
}

impl Budget {
    pub(super) fn holds_sample(self, plan: &Plan) -> bool {
        plan.sample_size() <= self.sample
    }

    /// How many samples are measured together.
    pub fn batch(self, plan: &Plan) -> usize {
        const MOST: usize = 4096;
        (self.block / plan.sample_size().max(1)).clamp(1, MOST)
    }

    /// Cuts the slowest axes first, and never through a chunk.
    pub(super) fn block_shape(self, plan: &Plan, grain: &Grain) -> Shape {
        let budget = if self.holds_sample(plan) { self.block } else { self.large_block };
        let mut shape: Shape =
            std::array::from_fn(|axis| plan.axes.get(axis).map_or(1, |range| range.end));
        let mut size = plan.sample_size();
        for &axis in grain.order.iter().filter(|&&axis| axis < plan.axes.len()) {
            let predicted = |&(field, _): &(usize, _)| plan.fields[field].axes.contains(&axis);
            if size > budget && plan.validity.iter().any(predicted) {
                let (len, chunk) = (plan.axes[axis].len(), grain.chunk[axis]);
                let slice = size.div_ceil(len);
                shape[axis] = (budget / slice / chunk).max(1) * chunk;
                size = slice * shape[axis].min(len);
            }
        }
        shape
    }
}

/// The predicted region, in blocks that start at multiples of the shape, as chunks do.
pub(super) fn all(plan: &Plan, shape: &Shape) -> Vec<Region> {
    let cuts = (0..MOST_AXES).map(|axis| {
        let (range, len) = (plan.axes.get(axis).cloned().unwrap_or(0..1), shape[axis]);
        let blocks = range.start / len..range.end.div_ceil(len);
        blocks.map(move |block| range.start.max(block * len)..range.end.min((block + 1) * len))
    });
    cuts.multi_cartesian_product()
        .map(|ranges| std::array::from_fn(|axis| ranges[axis].clone()))
        .collect()
}
