//! Holds what has been read from one source, so that nothing is read twice.

use std::cmp::Reverse;

use common::ReadError;
use lang::contract::{AxisId, GridRegion};
use lang::plan::Plan;

use super::domain::Need;
use super::reorder::reorder;
use super::tiles::Strided;
use crate::{AxisOrder, Placement, Source, Values};

#[derive(Default)]
pub(super) struct BlockReader {
    slabs: Vec<Slab>,
    spare: Vec<Values>,
    keep: Keep,
}

/// What stays at hand from one block to the next.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Keep {
    #[default]
    Block,
    /// Whatever has been read.
    Parts,
    /// The whole predicted sample, which is read at the first need.
    Sample,
    /// The whole predicted sample, and its copies in other orders of axes.
    SampleAndCopies,
}

struct Slab {
    region: GridRegion,
    values: Values,
    placements: Vec<Placement>,
    /// Whether it is dropped at the next block.
    is_temporary: bool,
}

fn size(axes: &[AxisId], region: &GridRegion) -> usize {
    axes.iter().map(|&axis| region[axis].len()).product()
}

fn union(a: &GridRegion, b: &GridRegion) -> GridRegion {
    std::array::from_fn(|axis| a[axis].start.min(b[axis].start)..a[axis].end.max(b[axis].end))
}

impl BlockReader {
    pub fn start(&mut self, keep: Keep) {
        self.keep = keep;
        self.recycle(|_| true);
    }

    pub fn move_on(&mut self) {
        self.recycle(|slab| slab.is_temporary);
    }

    fn recycle(&mut self, done: impl FnMut(&mut Slab) -> bool) {
        // In reverse, so that each buffer comes back for the same use and keeps its size.
        let first = self.spare.len();
        self.spare.extend(self.slabs.extract_if(.., done).map(|slab| slab.values));
        self.spare[first..].reverse();
    }

    /// Makes sure that each region of a field is at hand, in a slab that suits `order`.
    pub fn load(
        &mut self,
        plan: &Plan,
        source: &dyn Source,
        samples: &[usize],
        needs: Vec<Need>,
        order: &AxisOrder,
    ) -> Result<(), ReadError> {
        for mut need in merged(needs) {
            if self.covering(&need).next().is_none() {
                let region = match self.keep {
                    Keep::Block | Keep::Parts => need.region.clone(),
                    _ => std::array::from_fn(|axis| plan.axes.get(axis).cloned().unwrap_or(0..1)),
                };
                let mut values = self.spare.pop().unwrap_or_default();
                let placements = source.read(need.field, samples, &region, &mut values)?;
                let is_temporary = self.keep == Keep::Block;
                self.slabs.push(Slab { region, values, placements, is_temporary });
            }
            if !self.covering(&need).any(|found| suits(found, need.axes, order)) {
                let mut values = self.spare.pop().unwrap_or_default();
                let (slab, placement) = self.covering(&need).next().expect("it was just read");
                let is_temporary = self.keep != Keep::SampleAndCopies;
                need.region = if is_temporary { need.region } else { slab.region.clone() };
                let from = strided((slab, placement), &need);
                let placements = vec![reorder(from, &need, samples.len(), order, &mut values)];
                self.slabs.push(Slab { region: need.region, values, placements, is_temporary });
            }
        }
        Ok(())
    }

    fn covering(&self, need: &Need) -> impl Iterator<Item = (&Slab, &Placement)> {
        let covers = move |slab: &&Slab| {
            need.axes.iter().all(|&axis| {
                let (held, needed) = (&slab.region[axis], &need.region[axis]);
                held.start <= needed.start && needed.end <= held.end
            })
        };
        self.slabs.iter().filter(covers).filter_map(move |slab| {
            Some((slab, slab.placements.iter().find(|placement| placement.field == need.field)?))
        })
    }

    /// A region that has been loaded.
    pub fn find(&self, need: &Need, order: &AxisOrder) -> Strided<'_> {
        let best = self.covering(need).max_by_key(|&found| suits(found, need.axes, order));
        strided(best.expect("a block's needs are loaded before it is swept"), need)
    }
}

fn strided<'a>((slab, placement): (&'a Slab, &Placement), need: &Need) -> Strided<'a> {
    let Placement { offset, strides, .. } = *placement;
    let skipped =
        |&axis: &AxisId| (need.region[axis].start - slab.region[axis].start) * strides[1 + axis];
    let offset = offset + need.axes.iter().map(skipped).sum::<usize>();
    Strided { array: slab.values.array(), offset, strides }
}

/// Joins regions of a field that overlap or nearly touch, such as a derivative's two sides.
fn merged(mut needs: Vec<Need>) -> Vec<Need> {
    const SLACK: usize = 1 << 14;
    needs.sort_by_key(|need| Reverse(size(need.axes, &need.region)));
    let mut merged: Vec<Need> = vec![];
    for need in needs {
        let size = |region: &GridRegion| size(need.axes, region);
        let near = |Need { field, region, .. }: &&mut Need| {
            *field == need.field
                && size(&union(region, &need.region)) <= size(region) + size(&need.region) + SLACK
        };
        match merged.iter_mut().find(near) {
            Some(known) => known.region = union(&known.region, &need.region),
            None => merged.push(need),
        }
    }
    merged
}

/// Whether the axis that a sweep runs along fastest is also the slab's fastest.
fn suits((slab, placement): (&Slab, &Placement), axes: &[AxisId], order: &AxisOrder) -> bool {
    let is_long = |axis: &AxisId| axes.contains(axis) && slab.region[*axis].len() > 1;
    let long = || order.iter().copied().filter(is_long);
    long().next_back() == long().min_by_key(|axis| placement.strides[1 + axis])
}
