//! Turns a region of the grid into reads of a dataset.

use common::ReadResult;
use engine::Strides;
use itertools::Itertools;
use lang::contract::{GridRegion, Layout, Slot};
use store::{Dataset, Indices, Precision};

use super::contents::Address;
use super::fit::{FileKind, Fit};

/// Reading across a gap of this many values costs less than a second call.
const CHEAP_GAP: usize = 1024;

/// How many times larger than the wanted region a read may be.
const MOST_WASTE: usize = 32;

impl Fit<'_> {
    /// Where one sample's region lies along a dimension of length `len`.
    fn indices(&self, slot: Slot, len: usize, region: &GridRegion, address: Address) -> Indices {
        let (axis, range) = match slot {
            Slot::Sample => return Indices::over(address.row..address.row + 1),
            Slot::Index(index) => return Indices::over(index..index + 1),
            Slot::Axis(axis) => (&self.schema.axes[axis], &region[axis]),
        };
        match self.kind {
            FileKind::Artifact => Indices {
                start: range.start - axis.len().saturating_sub(len),
                ..Indices::over(range.clone())
            },
            _ => Indices {
                start: range.start * axis.stride + if axis.is_time { address.frame } else { 0 },
                step: axis.stride,
                count: range.len(),
            },
        }
    }

    /// One sample's region, and nothing more.
    pub fn wanted(&self, shape: &[usize], region: &GridRegion, address: Address) -> Vec<Indices> {
        let dimensions = self.layout.slots.iter().zip(shape);
        dimensions.map(|(&slot, &len)| self.indices(slot, len, region, address)).collect()
    }

    /// What to read for one sample's region, and where the region lies in that.
    pub fn read_plan(&self, shape: &[usize], region: &GridRegion, address: Address) -> ReadPlan {
        let mut plan = ReadPlan { size: 1, ..ReadPlan::default() };
        let mut wanted_size = 1;
        let mut whole_so_far = true;
        for (slot, &len) in self.layout.slots.iter().zip(shape).rev() {
            let wanted = self.indices(*slot, len, region, address);
            wanted_size *= wanted.count;
            // The inner dimensions are read whole where that is cheaper than many small reads.
            let outermost = plan.region.len() + 1 == shape.len();
            let gaps = if wanted.step == 1 { 1 } else { wanted.count };
            let small_gaps = (len - wanted.count).saturating_mul(plan.size) <= CHEAP_GAP * gaps;
            whole_so_far &= *slot != Slot::Sample
                && len.saturating_mul(plan.size) <= MOST_WASTE * wanted_size
                && (small_gaps && !outermost || wanted.count == len);
            let read = match wanted.step {
                _ if whole_so_far => Indices::over(0..len),
                step if plan.size == 1 && step > 1 && step <= MOST_WASTE => {
                    Indices::over(wanted.start..wanted.last() + 1)
                }
                _ => wanted,
            };
            plan.offset += (wanted.start - read.start) * plan.size;
            if let Slot::Axis(axis) = *slot {
                plan.strides[1 + axis] = plan.size * wanted.step / read.step;
            }
            plan.region.insert(0, read);
            plan.steps.insert(0, plan.size);
            plan.size *= read.count;
        }
        plan.strides[0] = plan.size;
        plan
    }
}

#[derive(Default)]
pub(super) struct ReadPlan {
    /// What is read, which may be more than is wanted.
    pub region: Vec<Indices>,
    /// Where the wanted region starts in the buffer.
    pub offset: usize,
    pub strides: Strides,
    /// The step in the buffer for each dimension of the dataset.
    steps: Vec<usize>,
    /// The number of values read for one sample.
    pub size: usize,
}

impl ReadPlan {
    /// The offset of another channel of the same dataset, if the read holds it too.
    pub fn offset_of(&self, this: &Layout, other: &Layout) -> Option<usize> {
        let about = |it: &Layout| (Layout { slots: vec![], ..it.clone() }, it.slots.len());
        if about(this) != about(other) {
            return None;
        }
        let mut offset = self.offset;
        for (dimension, slots) in this.slots.iter().zip(&other.slots).enumerate() {
            let (indices, step) = (self.region[dimension], self.steps[dimension]);
            match slots {
                (Slot::Index(this), Slot::Index(other))
                    if (indices.start..=indices.last()).contains(other) =>
                {
                    offset = offset + other * step - this * step
                }
                (this, other) if this == other => {}
                _ => return None,
            }
        }
        Some(offset)
    }
}

/// Reads rows of a dataset whose first dimension is the sample, in as few calls as pays.
pub(super) fn read_rows<T: Precision>(
    dataset: &Dataset,
    mut plan: ReadPlan,
    rows: &[usize],
    mut out: &mut [T],
) -> ReadResult<()> {
    const MOST_SPAN: usize = 1 << 23;
    let (low, high) = rows.iter().copied().minmax().into_option().unwrap_or_default();
    let span = (high + 1 - low) * plan.size;
    let stretches = rows.chunk_by(|a, b| a + 1 == *b).collect_vec();
    // Rows that share chunks are read together, or each chunk would be inflated again for each.
    let share_chunks =
        dataset.chunk.as_ref().is_some_and(|chunk| chunk[0] * stretches.len() > high - low);
    if stretches.len() > 1
        && span <= MOST_SPAN
        && (share_chunks || span <= out.len() + stretches.len() * CHEAP_GAP)
    {
        let mut all = vec![T::default(); span];
        plan.region[0] = Indices::over(low..high + 1);
        dataset.read(&plan.region, &mut all)?;
        for (row, out) in rows.iter().zip(out.chunks_mut(plan.size)) {
            out.copy_from_slice(&all[(row - low) * plan.size..][..plan.size]);
        }
        return Ok(());
    }
    stretches.into_iter().try_for_each(|stretch| {
        plan.region[0] = Indices::over(stretch[0]..stretch[0] + stretch.len());
        let out = out.split_off_mut(..stretch.len() * plan.size).unwrap_or_default();
        dataset.read(&plan.region, out)
    })
}
