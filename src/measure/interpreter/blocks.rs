//! How samples are batched when they are small, and cut into blocks when they are large.

use itertools::Itertools;

use crate::contract::MOST_AXES;
use crate::plan::Plan;
use crate::storage::{Grain, Region};

pub(super) type Shape = [usize; MOST_AXES];

/// Sizes, in values. Changing them changes the order of sums, and so the last digits of results.
#[derive(Clone, Copy, Debug)]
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
        Self { block: 1 << 18, sample: 1 << 22, large_block: 1 << 21 }
    }
}

impl Budget {
    pub(super) fn holds(self, plan: &Plan, samples: usize) -> bool {
        plan.sample_size().saturating_mul(samples) <= self.sample
    }

    /// Groups samples that are small, or that are stored in the same chunks. `samples` ascend.
    pub fn batches<'s>(
        self,
        plan: &Plan,
        grains: &[Grain],
        samples: &'s [usize],
    ) -> Vec<&'s [usize]> {
        const MOST: usize = 4096;
        let size = plan.sample_size().max(1);
        let small = (self.block / size).clamp(1, MOST);
        let per_chunk = grains.iter().map(|grain| grain.samples).max().unwrap_or(1);
        let largest_block =
            grains.iter().map(|grain| self.block_shape(plan, grain).1).max().unwrap_or(size);
        // Whole parts of a chunk, as large as memory allows.
        let parts = per_chunk.div_ceil((self.sample / largest_block.max(1)).clamp(1, MOST));
        let part = |sample: usize| (sample / per_chunk, sample % per_chunk * parts / per_chunk);
        match per_chunk / parts > small {
            true => samples.chunk_by(|&a, &b| part(a) == part(b)).collect(),
            false => samples.chunks(small).collect(),
        }
    }

    /// Cuts the slowest axes first, and never through a chunk. Gives the block's size too.
    pub(super) fn block_shape(self, plan: &Plan, grain: &Grain) -> (Shape, usize) {
        let budget = if self.holds(plan, 1) { self.block } else { self.large_block };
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
        (shape, size)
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
