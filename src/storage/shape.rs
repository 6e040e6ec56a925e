//! Holds a dataset's shape against its layout, and turns a region of the grid into a box of it.

use itertools::Itertools;

use super::hdf5::{Dataset, Run};
use super::{Fault, Region, Strides};
use crate::contract::{Axis, Layout, Schema, Slot};

/// What a file is to its object, which decides the shapes that it may have.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// On the grid as stored, before any stride.
    Reference,
    /// Like the reference, but a predicted field may have its given frames only.
    Inputs,
    /// On the study's grid, with or without the given frames.
    Artifact,
}

/// Reading across a gap of this many values costs less than a second call.
pub(super) const CHEAP_GAP: usize = 1024;

/// How many times larger than the region its box may be.
const MOST_WASTE: usize = 32;

pub(super) struct Fit<'a> {
    pub schema: &'a Schema,
    pub kind: Kind,
    pub layout: &'a Layout,
    pub dataset: &'a Dataset,
}

impl Fit<'_> {
    /// `rows` is how many samples the dataset must have. `predicted` tells what the field is.
    pub fn check(&self, rows: Option<usize>, predicted: bool) -> Result<(), Fault> {
        let windowed = self.schema.windows.is_some() && self.kind != Kind::Artifact;
        // Each dimension as the lengths that would do, in words, and whether `len` is one.
        let expect = |slot: &Slot, len: usize| match *slot {
            Slot::Sample => {
                rows.map_or(("any".to_owned(), true), |rows| (rows.to_string(), len == rows))
            }
            Slot::Index(index) => (format!("at least {}", index + 1), index < len),
            Slot::Axis(axis) => match &self.schema.axes[axis] {
                time if time.is_time && windowed => {
                    (format!("at least {}", time.stored_len), len >= time.stored_len)
                }
                time if time.given > 0 && self.kind == Kind::Artifact => {
                    let lengths = [time.len(), time.predicted().len()];
                    (lengths.iter().join(" or "), lengths.contains(&len))
                }
                time if time.given > 0 && self.kind == Kind::Inputs && predicted => {
                    let given = (time.given - 1) * time.stride + 1..=time.given * time.stride;
                    (
                        format!("{} or {}", time.stored_len, given.start()),
                        len == time.stored_len || given.contains(&len),
                    )
                }
                axis => {
                    let wanted =
                        if self.kind == Kind::Artifact { axis.len() } else { axis.stored_len };
                    (wanted.to_string(), len == wanted)
                }
            },
        };
        let (slots, shape) = (&self.layout.slots, &self.dataset.shape);
        if slots.len() == shape.len()
            && slots.iter().zip(shape).all(|(slot, &len)| expect(slot, len).1)
        {
            return Ok(());
        }
        let is_strided =
            |slot: &Slot| matches!(*slot, Slot::Axis(axis) if self.schema.axes[axis].stride > 1);
        let strided = self.kind == Kind::Artifact && slots.iter().any(is_strided);
        let grid = if strided { " after the study's strides" } else { "" };
        Err(format!(
            "`{}` has the shape ({}), but {} needs ({}){grid}",
            self.dataset.path,
            shape.iter().join(", "),
            self.layout.show(&self.schema.axes),
            slots.iter().map(|slot| expect(slot, 0).0).join(", ")
        ))
    }

    /// Windows are counted on one field, and another may have fewer frames.
    pub fn check_window(&self, frame: usize) -> Result<(), Fault> {
        let Some(time) = self.schema.time().filter(|_| frame > 0) else { return Ok(()) };
        let needed = frame + self.schema.axes[time].stored_len;
        let mut dimensions = self.layout.slots.iter().zip(&self.dataset.shape);
        match dimensions.find(|(slot, _)| **slot == Slot::Axis(time)) {
            Some((_, &len)) if len < needed => Err(format!(
                "`{}` has {len} frames, and this window needs {needed}",
                self.dataset.path
            )),
            _ => Ok(()),
        }
    }

    /// Where an axis's indices lie in a dimension of length `len`. A window starts at `frame`.
    fn run(&self, axis: &Axis, range: &std::ops::Range<usize>, len: usize, frame: usize) -> Run {
        match self.kind {
            Kind::Artifact => {
                Run { start: range.start - (axis.len() - len), ..Run::over(range.clone()) }
            }
            _ => Run {
                start: range.start * axis.stride + if axis.is_time { frame } else { 0 },
                step: axis.stride,
                count: range.len(),
            },
        }
    }

    /// The box to read for one sample's region, and where the region lies in it.
    pub fn cut(&self, region: &Region, row: usize, frame: usize) -> Cut {
        let shape = &self.dataset.shape;
        let mut cut =
            Cut { runs: vec![], offset: 0, strides: Strides::default(), steps: vec![], size: 1 };
        let mut wanted_size = 1;
        let mut whole_so_far = true;
        for (slot, &len) in self.layout.slots.iter().zip(shape).rev() {
            let wanted = match *slot {
                Slot::Sample => Run::over(row..row + 1),
                Slot::Index(index) => Run::over(index..index + 1),
                Slot::Axis(axis) => self.run(&self.schema.axes[axis], &region[axis], len, frame),
            };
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
