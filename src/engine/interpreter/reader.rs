//! Holds what has been read from one source, so that nothing is read twice.

use std::cmp::Reverse;

use common::ReadError;
use lang::contract::{AxisId, FieldId, GridRegion};
use lang::plan::Plan;

use super::reorder::reorder;
use super::tiles::Strided;
use crate::{AxisOrder, Placement, Source, Values};

#[derive(Default)]
pub(super) struct BlockReader {
    slabs: Vec<LoadedRegion>,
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

struct LoadedRegion {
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

    fn recycle(&mut self, done: impl FnMut(&mut LoadedRegion) -> bool) {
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
        needs: Vec<(FieldId, GridRegion)>,
        order: &AxisOrder,
    ) -> Result<(), ReadError> {
        for (field, region) in merged(plan, needs) {
            if self.covering(plan, field, &region).next().is_none() {
                let region = match self.keep {
                    Keep::Block | Keep::Parts => region.clone(),
                    _ => std::array::from_fn(|axis| plan.axes.get(axis).cloned().unwrap_or(0..1)),
                };
                let mut values = self.spare.pop().unwrap_or_default();
                let placements = source.read(field, samples, &region, &mut values)?;
                let is_temporary = self.keep == Keep::Block;
                self.slabs.push(LoadedRegion { region, values, placements, is_temporary });
            }
            let axes = &plan.fields[field].axes;
            if !self
                .covering(plan, field, &region)
                .any(|(slab, placement)| suits(&slab.region, placement, axes, order))
            {
                let mut values = self.spare.pop().unwrap_or_default();
                let (slab, placement) =
                    self.covering(plan, field, &region).next().expect("it was just read");
                let is_temporary = self.keep != Keep::SampleAndCopies;
                let region = if is_temporary { region } else { slab.region.clone() };
                let from = slab.strided(placement, axes, &region);
                let placements =
                    vec![reorder(field, from, axes, &region, samples.len(), order, &mut values)];
                self.slabs.push(LoadedRegion { region, values, placements, is_temporary });
            }
        }
        Ok(())
    }

    fn covering(
        &self,
        plan: &Plan,
        field: FieldId,
        region: &GridRegion,
    ) -> impl Iterator<Item = (&LoadedRegion, &Placement)> {
        let covers = move |slab: &&LoadedRegion| {
            plan.fields[field].axes.iter().all(|&axis| {
                slab.region[axis].start <= region[axis].start
                    && region[axis].end <= slab.region[axis].end
            })
        };
        self.slabs.iter().filter(covers).filter_map(move |slab| {
            Some((slab, slab.placements.iter().find(|placement| placement.field == field)?))
        })
    }

    /// A region that has been loaded.
    pub fn find(
        &self,
        plan: &Plan,
        field: FieldId,
        region: &GridRegion,
        order: &AxisOrder,
    ) -> Strided<'_> {
        let axes = &plan.fields[field].axes;
        let best = self
            .covering(plan, field, region)
            .max_by_key(|(slab, placement)| suits(&slab.region, placement, axes, order));
        let (slab, placement) = best.expect("a block's needs are loaded before it is swept");
        slab.strided(placement, axes, region)
    }
}

impl LoadedRegion {
    fn strided(
        &self,
        &Placement { offset, strides, .. }: &Placement,
        axes: &[AxisId],
        region: &GridRegion,
    ) -> Strided<'_> {
        let skipped = axes
            .iter()
            .map(|&axis| (region[axis].start - self.region[axis].start) * strides[1 + axis]);
        Strided { array: self.values.array(), offset: offset + skipped.sum::<usize>(), strides }
    }
}

/// Joins regions of a field that overlap or nearly touch, such as a derivative's two sides.
fn merged(plan: &Plan, mut needs: Vec<(FieldId, GridRegion)>) -> Vec<(FieldId, GridRegion)> {
    const SLACK: usize = 1 << 14;
    needs.sort_by_key(|(field, region)| Reverse(size(&plan.fields[*field].axes, region)));
    let mut merged: Vec<(FieldId, GridRegion)> = vec![];
    for (field, region) in needs {
        let size = |region: &GridRegion| size(&plan.fields[field].axes, region);
        let near = |(other, known): &&mut (FieldId, GridRegion)| {
            *other == field && size(&union(known, &region)) <= size(known) + size(&region) + SLACK
        };
        match merged.iter_mut().find(near) {
            Some((_, known)) => *known = union(known, &region),
            None => merged.push((field, region)),
        }
    }
    merged
}

/// Whether the axis that a sweep runs along fastest is also the slab's fastest.
fn suits(region: &GridRegion, placement: &Placement, axes: &[AxisId], order: &AxisOrder) -> bool {
    let long =
        || order.iter().copied().filter(|axis| axes.contains(axis) && region[*axis].len() > 1);
    long().next_back() == long().min_by_key(|axis| placement.strides[1 + axis])
}
