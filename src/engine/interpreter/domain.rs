//! The points that a sweep visits, cut into pieces in which every operand is a plain strided box.

use std::collections::BTreeSet;
use std::ops::Range;

use itertools::Itertools;
use lang::contract::{AxisId, GridRegion, Points};
use lang::plan::{NodeId, Op, Pick, Plan};

use super::program::folds_in_place;
use crate::AxisOrder;

/// The points that a reduction visits. Reductions on one course share a sweep.
#[derive(PartialEq)]
pub(super) struct LoopDomain {
    pub order: AxisOrder,
    /// For each axis of the loop: its grid indices, and the stretches of their positions within
    /// which every operand moves one index at a time.
    axes: Vec<(AxisId, Points, Vec<Range<usize>>)>,
    /// The point along each other axis whose block the sweep belongs to.
    home: Vec<(AxisId, usize)>,
    /// Such reductions take larger tiles, so they keep to themselves.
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
            let lists = picks
                .iter()
                .filter(|(other, _)| *other == axis)
                .map(|(_, pick)| pick.indices())
                .chain([&**points]);
            let jumps = lists
                .flat_map(|list| (1..list.len()).filter(move |&at| list[at] != list[at - 1] + 1));
            jumps
                .chain([0, points.len()])
                .sorted()
                .dedup()
                .tuple_windows()
                .map(|(start, end)| start..end)
                .collect()
        };
        let in_order =
            order.iter().filter_map(|axis| domain.iter().find(|(other, _)| other == axis));
        let fixed = picks.iter().filter(|(axis, _)| domain.iter().all(|(other, _)| other != axis));
        Self {
            order: *order,
            in_place: folds_in_place(plan, reduction),
            axes: in_order
                .map(|(axis, points)| (*axis, points.clone(), stretches(*axis, points)))
                .collect(),
            home: fixed
                .map(|(axis, pick)| (*axis, pick.indices()[0]))
                .unique_by(|&(axis, _)| axis)
                .collect(),
        }
    }

    /// The parts of the course that lie in a block, or with no block all of them.
    pub fn pieces(&self, plan: &Plan, block: Option<&GridRegion>) -> Vec<LoopBox> {
        let LoopDomain { axes, home, .. } = self;
        let at_home = |(axis, range): (AxisId, &Range<usize>)| {
            let point = home
                .iter()
                .find(|(other, _)| *other == axis)
                .map_or(range.start, |&(_, point)| point.max(range.start));
            axes.iter().any(|(other, ..)| *other == axis)
                || block.is_none_or(|block| block[axis].contains(&point))
        };
        if !plan.axes.iter().enumerate().all(at_home) {
            return vec![];
        }
        let mut pieces: Vec<LoopBox> = vec![std::array::from_fn(|_| 0..1)];
        for (axis, points, stretches) in axes {
            let position = |index: usize| points.partition_point(|&point| point < index);
            let inside = block.map_or(0..points.len(), |block| {
                position(block[*axis].start)..position(block[*axis].end)
            });
            let parts = stretches
                .iter()
                .map(|stretch| stretch.start.max(inside.start)..stretch.end.min(inside.end));
            let split = pieces.iter().cartesian_product(parts.filter(|part| !part.is_empty())).map(
                |(piece, part)| {
                    let mut piece = piece.clone();
                    piece[*axis] = part;
                    piece
                },
            );
            pieces = split.collect();
        }
        pieces
    }
}

fn picks(op: &Op) -> &[(AxisId, Pick)] {
    match op {
        Op::Read { at, .. } | Op::Take { at, .. } => at,
        _ => &[],
    }
}

/// A box of positions on a course, by axis.
pub(super) type LoopBox = GridRegion;

/// The indices that a piece's positions stand for.
pub(super) fn region(at: &[(AxisId, Pick)], piece: &LoopBox) -> GridRegion {
    let mut region: GridRegion = std::array::from_fn(|_| 0..1);
    for (axis, pick) in at {
        region[*axis] = match pick {
            Pick::Point(index) => *index..index + 1,
            Pick::Points(points) => {
                points[piece[*axis].start]..points[piece[*axis].start] + piece[*axis].len()
            }
        };
    }
    region
}
