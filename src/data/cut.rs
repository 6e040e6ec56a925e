//! Turns a region of the grid into a box of a dataset.

use engine::Strides;
use lang::contract::{GridRegion, Layout, Slot};
use store::Run;

use super::catalogue::Address;
use super::shape::{Fit, Kind};

/// Reading across a gap of this many values costs less than a second call.
pub(super) const CHEAP_GAP: usize = 1024;

/// How many times larger than the region its box may be.
const MOST_WASTE: usize = 32;

impl Fit<'_> {
    /// Where one sample's region lies along a dimension of length `len`.
    fn run(&self, slot: Slot, len: usize, region: &GridRegion, address: Address) -> Run {
        let (axis, range) = match slot {
            Slot::Sample => return Run::over(address.row..address.row + 1),
            Slot::Index(index) => return Run::over(index..index + 1),
            Slot::Axis(axis) => (&self.schema.axes[axis], &region[axis]),
        };
        match self.kind {
            Kind::Artifact => {
                Run { start: range.start - (axis.len() - len), ..Run::over(range.clone()) }
            }
            _ => Run {
                start: range.start * axis.stride + if axis.is_time { address.frame } else { 0 },
                step: axis.stride,
                count: range.len(),
            },
        }
    }

    /// One sample's region, and nothing more.
    pub fn runs(&self, shape: &[usize], region: &GridRegion, address: Address) -> Vec<Run> {
        let dimensions = self.layout.slots.iter().zip(shape);
        dimensions.map(|(&slot, &len)| self.run(slot, len, region, address)).collect()
    }

    /// The box to read for one sample's region, and where the region lies in it.
    pub fn cut(&self, shape: &[usize], region: &GridRegion, address: Address) -> Cut {
        let mut cut =
            Cut { runs: vec![], offset: 0, strides: Strides::default(), steps: vec![], size: 1 };
        let mut wanted_size = 1;
        let mut whole_so_far = true;
        for (slot, &len) in self.layout.slots.iter().zip(shape).rev() {
            let wanted = self.run(*slot, len, region, address);
            wanted_size *= wanted.count;
            // The inner dimensions are read whole where that is cheaper than many small reads.
            let outermost = cut.runs.len() + 1 == shape.len();
            let gaps = if wanted.step == 1 { 1 } else { wanted.count };
            let small_gaps = (len - wanted.count).saturating_mul(cut.size) <= CHEAP_GAP * gaps;
            whole_so_far &= *slot != Slot::Sample
                && len.saturating_mul(cut.size) <= MOST_WASTE * wanted_size
                && (small_gaps && !outermost || wanted.count == len);
            let read = match wanted.step {
                _ if whole_so_far => Run::over(0..len),
                step if cut.size == 1 && step > 1 && step <= MOST_WASTE => {
                    Run::over(wanted.start..wanted.last() + 1)
                }
                _ => wanted,
            };
            cut.offset += (wanted.start - read.start) * cut.size;
            if let Slot::Axis(axis) = *slot {
                cut.strides[1 + axis] = cut.size * wanted.step / read.step;
            }
            cut.runs.insert(0, read);
            cut.steps.insert(0, cut.size);
            cut.size *= read.count;
        }
        cut.strides[0] = cut.size;
        cut
    }
}

pub(super) struct Cut {
    pub runs: Vec<Run>,
    pub offset: usize,
    pub strides: Strides,
    /// The step in the buffer for each dimension of the dataset.
    steps: Vec<usize>,
    pub size: usize,
}

impl Cut {
    /// The offset of another channel of the same dataset, if the box holds it too.
    pub fn offset_of(&self, own: &Layout, other: &Layout) -> Option<usize> {
        if own.dataset != other.dataset || own.slots.len() != other.slots.len() {
            return None;
        }
        let mut offset = self.offset;
        for (dimension, slots) in own.slots.iter().zip(&other.slots).enumerate() {
            let (run, step) = (self.runs[dimension], self.steps[dimension]);
            match slots {
                (Slot::Index(own), Slot::Index(other))
                    if (run.start..=run.last()).contains(other) =>
                {
                    offset = offset + other * step - own * step
                }
                (own, other) if own == other => {}
                _ => return None,
            }
        }
        Some(offset)
    }
}
