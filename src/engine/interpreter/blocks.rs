//! How samples are batched when they are small, and cut into blocks when they are large.

use itertools::Itertools;
use lang::contract::{AxisId, GridRegion, MOST_AXES};
use lang::plan::Plan;

use crate::ChunkLayout;

pub(super) type BlockShape = [usize; MOST_AXES];

/// Sizes, in values. Changing them changes the order of sums, and so the last digits of results.
#[derive(Clone, Copy, Debug)]
pub struct MemoryBudget {
    /// A block that is still in the processor's cache when it has been read.
    pub block: usize,
    /// The largest sample that is kept whole.
    pub sample: usize,
    /// A block of a larger sample.
    pub large_block: usize,
}

impl Default for MemoryBudget {
    fn default() -> Self {
        Self { block: 1 << 18, sample: 1 << 22, large_block: 1 << 21 }
    }
}

impl MemoryBudget {
    pub(super) fn holds(self, plan: &Plan, samples: usize) -> bool {
        sample_size(plan).saturating_mul(samples) <= self.sample
    }

    /// Groups samples that are small, or that are stored in the same chunks. `samples` ascend.
    pub fn batches<'s>(
        self,
        plan: &Plan,
        chunk_layouts: &[ChunkLayout],
        samples: &'s [usize],
    ) -> Vec<&'s [usize]> {
        const MOST: usize = 4096;
        let size = sample_size(plan).max(1);
        let small = (self.block / size).clamp(1, MOST);
        let per_chunk = chunk_layouts.iter().map(|layout| layout.samples).max().unwrap_or(1);
        let blocks = chunk_layouts.iter().map(|layout| self.block_shape(plan, layout).1);
        let largest_block = blocks.max().unwrap_or(size);
        // A chunk is cut into equal parts, each as large as memory allows.
        let parts = per_chunk.div_ceil((self.sample / largest_block.max(1)).clamp(1, MOST));
        let part = |sample: usize| (sample / per_chunk, sample % per_chunk * parts / per_chunk);
        match per_chunk / parts > small {
            true => samples.chunk_by(|&a, &b| part(a) == part(b)).collect(),
            false => samples.chunks(small).collect(),
        }
    }

    /// Cuts the slowest axes first, and never through a chunk. Gives the block's size too.
    pub(super) fn block_shape(
        self,
        plan: &Plan,
        chunk_layout: &ChunkLayout,
    ) -> (BlockShape, usize) {
        let budget = if self.holds(plan, 1) { self.block } else { self.large_block };
        let (arrays, mut shape) = (plan.arrays(), whole(plan));
        for &axis in &chunk_layout.order {
            let all = size(plan, arrays.iter(), &shape);
            let along = size(plan, arrays.iter().filter(|axes| axes.contains(&axis)), &shape);
            if all > budget && along > 0 {
                // Arrays that lack this axis are cut later, and are left up to half the room.
                let room = budget - (all - along).min(budget / 2);
                let (slice, chunk) =
                    (along.div_ceil(plan.axes[axis].len()), chunk_layout.chunk[axis]);
                shape[axis] = (room / slice / chunk).max(1) * chunk;
            }
        }
        (shape, size(plan, arrays.iter(), &shape))
    }
}

fn whole(plan: &Plan) -> BlockShape {
    std::array::from_fn(|axis| plan.axes.get(axis).map_or(1, |range| range.end))
}

/// How many values some arrays have in one block.
fn size<'a>(
    plan: &Plan,
    arrays: impl Iterator<Item = &'a Vec<AxisId>>,
    shape: &BlockShape,
) -> usize {
    let len = |&axis: &AxisId| shape[axis].min(plan.axes[axis].len());
    let sizes = arrays.map(|axes| axes.iter().map(len).fold(1, usize::saturating_mul));
    sizes.fold(0, usize::saturating_add)
}

fn sample_size(plan: &Plan) -> usize {
    size(plan, plan.arrays().iter(), &whole(plan))
}

/// The predicted region, in blocks that start at multiples of the shape, as chunks do.
pub(super) fn all(plan: &Plan, shape: &BlockShape) -> Vec<GridRegion> {
    let cuts = (0..MOST_AXES).map(|axis| {
        let (range, len) = (plan.axes.get(axis).cloned().unwrap_or(0..1), shape[axis]);
        let blocks = range.start / len..range.end.div_ceil(len);
        blocks.map(move |block| range.start.max(block * len)..range.end.min((block + 1) * len))
    });
    cuts.multi_cartesian_product()
        .map(|ranges| std::array::from_fn(|axis| ranges[axis].clone()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::object;

    /// The size of a block, and of the largest batch.
    fn sizes(fields: &str, coordinate: &str) -> (usize, usize) {
        let axes = "time t = nodes(0, 1, 200)
                    axis x = cells(0, 1, 4000)
                    axis y = cells(0, 1, 4000)";
        let object = object(&format!("{axes}\n{fields}\naccuracy nrmse"), &[coordinate]);
        let (plan, budget) = (Plan::of_object(&object), MemoryBudget::default());
        let (layout, samples) = (ChunkLayout::ordered(&[0, 1, 2]), (0..100).collect_vec());
        (budget.block_shape(&plan, &layout).1, budget.batches(&plan, &[layout], &samples)[0].len())
    }

    #[test]
    fn an_input_that_a_claim_reads_counts_towards_the_budget() {
        let fields = "field nu stored \"nu[sample]\"\ninput u(t, x) stored \"u[sample, t, x]\"";
        assert_eq!(sizes(fields, "nu"), (1, 100));
        let (block, batch) = sizes(fields, "nu * mean(u, over = (t, x))");
        assert!(block <= MemoryBudget::default().block && batch == 1, "{block}, {batch}");
    }

    #[test]
    fn a_field_that_lacks_the_slowest_axis_is_cut_too() {
        let fields = "field e(t) stored \"e[sample, t]\"\nfield k(x, y) stored \"k[sample, x, y]\"";
        assert!(sizes(fields, "mean(k)").0 <= MemoryBudget::default().large_block);
    }
}
