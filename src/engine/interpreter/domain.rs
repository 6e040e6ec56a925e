//! The points that a sweep visits, cut into pieces in which every operand is a plain strided box.

use std::collections::BTreeSet;
use std::ops::Range;

use itertools::Itertools;
use lang::contract::{AxisId, FieldId, GridRegion, Points};
use lang::plan::{NodeId, Op, Origin, Pick, Plan};

use super::program::folds_in_place;
use crate::AxisOrder;

/// The points that a reduction visits. Reductions with the same domain share a sweep.
#[derive(PartialEq)]
pub(super) struct LoopDomain {
    pub order: AxisOrder,
    /// For each axis of the loop: its grid indices, and the stretches of their positions within
    /// which every operand moves one index at a time.
    axes: Vec<(AxisId, Points, Vec<Range<usize>>)>,
    /// The point at which each other axis is fixed. The sweep belongs to that point's block.
    fixed: Vec<(AxisId, usize)>,
    /// A reduction that folds fields where they lie takes larger tiles, so it is swept apart.
    in_place: bool,
}

impl LoopDomain {
    /// `inputs` are the nodes between the reduction and the arrays that it reads.
    pub fn of(
        plan: &Plan,
        reduction: NodeId,
        inputs: &BTreeSet<NodeId>,
        order: &AxisOrder,
    ) -> Self {
        let Op::Reduce { domain, .. } = &plan.nodes[reduction].op else {
            unreachable!("only reductions are swept")
        };
        let picks = inputs.iter().flat_map(|&node| picks(&plan.nodes[node].op)).collect_vec();
        let stretches = |axis: AxisId, points: &Points| {
            let along = picks.iter().filter(|(other, _)| *other == axis);
            let lists = along.map(|(_, pick)| pick.indices()).chain([&**points]);
            let jumps = lists
                .flat_map(|list| (1..list.len()).filter(move |&at| list[at] != list[at - 1] + 1));
            let cuts = jumps.chain([0, points.len()]).sorted().dedup();
            cuts.tuple_windows().map(|(start, end)| start..end).collect()
        };
        let axes = in_order(domain, order)
            .map(|(axis, points)| (*axis, points.clone(), stretches(*axis, points)));
        let fixed = picks.iter().filter(|(axis, _)| domain.iter().all(|(other, _)| other != axis));
        let fixed =
            fixed.map(|(axis, pick)| (*axis, pick.indices()[0])).unique_by(|&(axis, _)| axis);
        let in_place = folds_in_place(plan, reduction);
        Self { order: *order, axes: axes.collect(), fixed: fixed.collect(), in_place }
    }

    /// The parts of the domain that lie in a block, or with no block all of them.
    pub fn pieces(&self, plan: &Plan, block: Option<&GridRegion>) -> Vec<LoopBox> {
        let is_in_block = |(axis, range): (AxisId, &Range<usize>)| {
            let fixed = self.fixed.iter().find(|(other, _)| *other == axis);
            let point = fixed.map_or(range.start, |&(_, point)| point.max(range.start));
            self.axes.iter().any(|(other, ..)| *other == axis)
                || block.is_none_or(|block| block[axis].contains(&point))
        };
        if !plan.axes.iter().enumerate().all(is_in_block) {
            return vec![];
        }
        let mut pieces: Vec<LoopBox> = vec![std::array::from_fn(|_| 0..1)];
        for (axis, points, stretches) in &self.axes {
            let (is_items, all) = (plan.is_items(*axis), &plan.axes[*axis]);
            let stretches = if is_items { std::slice::from_ref(all) } else { stretches };
            let position = |index: usize| {
                if is_items { index } else { points.partition_point(|&it| it < index) }
            };
            let inside = block.map_or(0..usize::MAX, |block| {
                position(block[*axis].start)..position(block[*axis].end)
            });
            let clip = |part: &Range<usize>| part.start.max(inside.start)..part.end.min(inside.end);
            let parts = stretches.iter().map(clip).filter(|part| !part.is_empty());
            let narrow = |(mut piece, part): (LoopBox, _)| {
                piece[*axis] = part;
                piece
            };
            pieces = pieces.into_iter().cartesian_product(parts).map(narrow).collect();
        }
        pieces
    }
}

/// Some entries, each for one axis, in an order of axes.
pub(super) fn in_order<'a, T>(
    entries: &'a [(AxisId, T)],
    order: &'a AxisOrder,
) -> impl DoubleEndedIterator<Item = &'a (AxisId, T)> {
    order.iter().filter_map(|axis| entries.iter().find(|(other, _)| other == axis))
}

fn picks(op: &Op) -> &[(AxisId, Pick)] {
    match op {
        Op::Read { at, .. } | Op::Take { at, .. } => at,
        _ => &[],
    }
}

/// A box of positions in a loop domain, by axis.
pub(super) type LoopBox = GridRegion;

/// A region of a field that a sweep reads.
#[derive(Clone)]
pub(super) struct Need<'a> {
    pub origin: Origin,
    pub field: FieldId,
    pub axes: &'a [AxisId],
    pub region: GridRegion,
}

impl<'a> Need<'a> {
    /// What a node reads for a piece, if it reads a field.
    pub fn of(plan: &'a Plan, node: NodeId, piece: &LoopBox) -> Option<Self> {
        let Op::Read { origin, field, ref at } = plan.nodes[node].op else { return None };
        Some(Self {
            origin,
            field,
            axes: &plan.fields[field].axes,
            region: region(plan, at, piece),
        })
    }
}

/// The indices that a piece's positions stand for.
pub(super) fn region(plan: &Plan, at: &[(AxisId, Pick)], piece: &LoopBox) -> GridRegion {
    let mut region: GridRegion = std::array::from_fn(|_| 0..1);
    for (axis, pick) in at {
        region[*axis] = match pick {
            _ if plan.is_items(*axis) => piece[*axis].clone(),
            Pick::Point(index) => *index..index + 1,
            Pick::Points(points) => {
                points[piece[*axis].start]..points[piece[*axis].start] + piece[*axis].len()
            }
        };
    }
    region
}
