//! How many samples are taken together, and how a large one is cut into blocks.

use itertools::Itertools;
use lang::contract::{AxisId, GridRegion, MOST_AXES};
use lang::plan::Plan;

use crate::ChunkLayout;

/// The most small samples in a batch.
const MOST_TOGETHER: usize = 4096;

/// To decode a chunk once, its blocks may be this many times the largest sample that is kept whole.
const LARGEST_CHUNK: usize = 8;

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
        Self { block: 1 << 17, sample: 1 << 22, large_block: 1 << 21 }
    }
}

impl MemoryBudget {
    pub(super) fn holds(self, plan: &Plan, samples: usize) -> bool {
        sample_size(plan).saturating_mul(samples) <= self.sample
    }

    /// How many samples make one block, if they are small.
    pub(crate) fn small_samples(self, plan: &Plan) -> usize {
        (self.block / sample_size(plan).max(1)).clamp(1, MOST_TOGETHER)
    }

    /// How many samples may go through a block together, if each has `held` values of results.
    pub(super) fn together(self, plan: &Plan, chunk_layout: &ChunkLayout, held: usize) -> usize {
        let of = |shape: &BlockShape| size(plan, plan.arrays().iter(), shape).max(1);
        let chunks = of(&chunk_layout.chunk).saturating_mul(chunk_layout.samples);
        let room = chunks.clamp(self.sample, LARGEST_CHUNK * self.sample);
        let blocks = room / of(&self.block_shape(plan, chunk_layout));
        blocks.min(self.sample / held.max(1)).max(self.small_samples(plan))
    }

    /// Cuts the slowest axes first, and never through a chunk. The more samples a chunk spans, the
    /// less of each a block takes.
    pub(super) fn block_shape(self, plan: &Plan, chunk_layout: &ChunkLayout) -> BlockShape {
        let budget = if self.holds(plan, 1) { self.block } else { self.large_block };
        let budget = budget.min(self.sample / chunk_layout.samples.clamp(1, MOST_TOGETHER));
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
        shape
    }
}

/// Whether the inputs that a plan reads are larger than the predicted fields.
pub(crate) fn is_mostly_inputs(plan: &Plan) -> bool {
    let arrays = plan.arrays();
    2 * size(plan, arrays[..plan.validity.len()].iter(), &whole(plan)) < sample_size(plan)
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
        let block = budget.block_shape(&plan, &ChunkLayout::ordered(&[0, 1, 2]));
        (size(&plan, plan.arrays().iter(), &block), budget.small_samples(&plan))
    }

    #[test]
    fn an_input_that_a_claim_reads_counts_towards_the_budget() {
        let fields = "field nu stored \"nu[sample]\"\ninput u(t, x) stored \"u[sample, t, x]\"";
        assert_eq!(sizes(fields, "nu"), (1, MOST_TOGETHER));
        let (block, batch) = sizes(fields, "nu * mean(u, over = (t, x))");
        assert!(block <= MemoryBudget::default().block && batch == 1, "{block}, {batch}");
    }

    #[test]
    fn a_field_that_lacks_the_slowest_axis_is_cut_too() {
        let fields = "field e(t) stored \"e[sample, t]\"\nfield k(x, y) stored \"k[sample, x, y]\"";
        assert!(sizes(fields, "mean(k)").0 <= MemoryBudget::default().large_block);
    }
}
