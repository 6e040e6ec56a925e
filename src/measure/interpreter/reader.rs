//! Holds what has been read from one source, so that nothing is read twice.

use std::cmp::Reverse;

use itertools::Itertools;

use super::tiles::{Array, Strided};
use crate::contract::{AxisId, FieldId, MOST_AXES};
use crate::plan::Plan;
use crate::storage::{Element, Fault, Order, Placement, Region, Source, Strides, Values};

#[derive(Default)]
pub(super) struct Reader {
    slabs: Vec<Slab>,
    spare: Vec<Values>,
    /// Read the whole predicted sample at the first need.
    whole: bool,
}

struct Slab {
    region: Region,
    values: Values,
    placements: Vec<Placement>,
}

fn size(axes: &[AxisId], region: &Region) -> usize {
    axes.iter().map(|&axis| region[axis].len()).product()
}

fn union(a: &Region, b: &Region) -> Region {
    std::array::from_fn(|axis| a[axis].start.min(b[axis].start)..a[axis].end.max(b[axis].end))
}

impl Reader {
    pub fn start(&mut self, whole: bool) {
        self.forget();
        self.whole = whole;
    }

    pub fn forget(&mut self) {
        // In reverse, so that each buffer comes back for the same use and keeps its size.
        self.spare.extend(self.slabs.drain(..).rev().map(|slab| slab.values));
    }

    /// Makes sure that each region of a field is at hand, in a slab that suits `order`.
    pub fn load(
        &mut self,
        plan: &Plan,
        source: &dyn Source,
        samples: &[usize],
        needs: Vec<(FieldId, Region)>,
        order: &Order,
    ) -> Result<(), Fault> {
        for (field, mut region) in merged(plan, needs) {
            if self.covering(plan, field, &region).next().is_none() {
                if self.whole {
                    region =
                        std::array::from_fn(|axis| plan.axes.get(axis).cloned().unwrap_or(0..1));
                }
                let mut values = self.spare.pop().unwrap_or_default();
                let placements = source.read(field, samples, &region, &mut values)?;
                self.slabs.push(Slab { region: region.clone(), values, placements });
            }
            let axes = &plan.fields[field].axes;
            if !self
                .covering(plan, field, &region)
                .any(|(slab, placement)| suits(&slab.region, placement, axes, order))
            {
                let mut values = self.spare.pop().unwrap_or_default();
                let (slab, placement) =
                    self.covering(plan, field, &region).next().expect("it was just read");
                let placements =
                    vec![slab.reordered(placement, axes, samples.len(), order, &mut values)];
                self.slabs.push(Slab { region: slab.region.clone(), values, placements });
            }
        }
        Ok(())
    }

    fn covering(
        &self,
        plan: &Plan,
        field: FieldId,
        region: &Region,
    ) -> impl Iterator<Item = (&Slab, &Placement)> {
        let covers = move |slab: &&Slab| {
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
    pub fn find(&self, plan: &Plan, field: FieldId, region: &Region, order: &Order) -> Strided<'_> {
        let axes = &plan.fields[field].axes;
        let best = self
            .covering(plan, field, region)
            .max_by_key(|(slab, placement)| suits(&slab.region, placement, axes, order));
        let (slab, &Placement { offset, strides, .. }) =
            best.expect("a block's needs are loaded before it is swept");
        let skipped = axes
            .iter()
            .map(|&axis| (region[axis].start - slab.region[axis].start) * strides[1 + axis]);
        let array = match &slab.values {
            Values::Single(values) => Array::Single(values),
            Values::Double(values) => Array::Double(values),
        };
        Strided { array, offset: offset + skipped.sum::<usize>(), strides }
    }
}

/// Joins regions of a field that overlap or nearly touch, such as a derivative's two sides.
fn merged(plan: &Plan, mut needs: Vec<(FieldId, Region)>) -> Vec<(FieldId, Region)> {
    const SLACK: usize = 1 << 14;
    needs.sort_by_key(|(field, region)| Reverse(size(&plan.fields[*field].axes, region)));
    let mut merged: Vec<(FieldId, Region)> = vec![];
    for (field, region) in needs {
        let size = |region: &Region| size(&plan.fields[field].axes, region);
        let near = |(other, known): &&mut (FieldId, Region)| {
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
fn suits(region: &Region, placement: &Placement, axes: &[AxisId], order: &Order) -> bool {
    let long =
        || order.iter().copied().filter(|axis| axes.contains(axis) && region[*axis].len() > 1);
    long().next_back() == long().min_by_key(|axis| placement.strides[1 + axis])
}

impl Slab {
    /// A copy in another order. A reference is turned once for all the artifacts of that order.
    fn reordered(
        &self,
        from: &Placement,
        axes: &[AxisId],
        samples: usize,
        order: &Order,
        into: &mut Values,
    ) -> Placement {
        let mut lens: Strides = [1; 1 + MOST_AXES];
        let mut to = Placement { field: from.field, offset: 0, strides: Strides::default() };
        let mut size = 1;
        for &axis in order.iter().rev().filter(|axis| axes.contains(axis)) {
            (lens[1 + axis], to.strides[1 + axis]) = (self.region[axis].len(), size);
            size *= self.region[axis].len();
        }
        (lens[0], to.strides[0]) = (samples, size);
        match &self.values {
            Values::Single(values) => transpose(
                &values[from.offset..],
                &from.strides,
                f32::room(into, samples * size),
                &to.strides,
                lens,
            ),
            Values::Double(values) => transpose(
                &values[from.offset..],
                &from.strides,
                f64::room(into, samples * size),
                &to.strides,
                lens,
            ),
        }
        to
    }
}

/// Copies plane by plane, each spanned by the fastest axis of either side, in small squares.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn transpose<T: Element>(
    from: &[T],
    from_strides: &Strides,
    to: &mut [T],
    to_strides: &Strides,
    mut lens: Strides,
) {
    const SIDE: usize = 8;
    let fastest = |strides: &Strides| {
        (0..lens.len()).filter(|&dim| lens[dim] > 1).min_by_key(|&dim| strides[dim]).unwrap_or(0)
    };
    let (along, across) = (fastest(from_strides), fastest(to_strides));
    let [length, width] = [along, across].map(|dim| std::mem::replace(&mut lens[dim], 1));
    let (step, skip, out_step) = (from_strides[along], from_strides[across], to_strides[along]);
    for plane in ndarray::indices(&lens[..]) {
        let start =
            |strides: &Strides| (0..lens.len()).map(|dim| plane[dim] * strides[dim]).sum::<usize>();
        let (from, to) = (&from[start(from_strides)..], &mut to[start(to_strides)..]);
        if step != 1 || length.min(width) < SIDE {
            (0..length)
                .cartesian_product(0..width)
                .for_each(|(i, j)| to[i * out_step + j] = from[j * skip + i * step]);
            continue;
        }
        // The last square of a row overlaps the one before it.
        let corners = |len: usize| (0..len).step_by(SIDE).map(move |corner| corner.min(len - SIDE));
        for j in corners(width) {
            for i in corners(length) {
                let mut square = [[T::default(); SIDE]; SIDE];
                for (row, values) in square.iter_mut().enumerate() {
                    values.copy_from_slice(&from[(j + row) * skip + i..][..SIDE]);
                }
                for column in 0..SIDE {
                    to[(i + column) * out_step + j..][..SIDE]
                        .copy_from_slice(&square.each_ref().map(|row| row[column]));
                }
            }
        }
    }
}
