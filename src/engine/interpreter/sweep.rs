//! One loop over a set of points, feeding all the reductions that visit them.

use itertools::Itertools;
use lang::contract::{AxisId, GridRegion, MOST_AXES};
use lang::plan::{NodeId, Op, Plan};

use super::domain::{LoopBox, LoopDomain, Need, in_order, region};
use super::program::Program;
use super::tiles::{self, Registers, Strided, StridedTotal};
use super::walk::Dims;
use crate::source::row_major;
use crate::{AxisOrder, Strides, ValueSlice};

/// The values of reductions, by node: for each sample, row-major in the schedule's order of axes.
pub(super) type Totals = Vec<Vec<f64>>;

pub(super) type Find<'a> = dyn Fn(Need) -> Strided<'a> + 'a;

pub(super) struct Sweep {
    pub domain: LoopDomain,
    reductions: Vec<NodeId>,
    program: Program,
}

impl Sweep {
    pub fn new(plan: &Plan, domain: LoopDomain, reductions: &[NodeId]) -> Self {
        Self { domain, reductions: reductions.to_vec(), program: Program::new(plan, reductions) }
    }

    /// The regions of fields that a piece reads.
    pub fn needs<'a>(&self, plan: &'a Plan, piece: &LoopBox) -> impl Iterator<Item = Need<'a>> {
        self.program.leaves.iter().filter_map(move |&leaf| Need::of(plan, leaf, piece))
    }

    pub fn run(
        &self,
        plan: &Plan,
        piece: &LoopBox,
        samples: usize,
        find: &Find,
        held: &mut Totals,
        registers: &mut Registers,
    ) {
        let order = &self.domain.order;
        // A loop's dimensions are the samples and then the axes in order; strides go by axis.
        let in_loop = |by_axis: &Strides| -> Dims {
            std::array::from_fn(|dim| by_axis[dim.checked_sub(1).map_or(0, |at| 1 + order[at])])
        };
        let lens = in_loop(&std::array::from_fn(|slot| {
            slot.checked_sub(1).map_or(samples, |axis| piece[axis].len())
        }));
        let start = |strides: &Strides, region: &GridRegion| {
            (0..MOST_AXES).map(|axis| region[axis].start * strides[1 + axis]).sum::<usize>()
        };

        let total = |&node: &NodeId| {
            let (values, strides) =
                (std::mem::take(&mut held[node]), dense(&plan.nodes[node].shape, order));
            StridedTotal { values, offset: start(&strides, piece), strides: in_loop(&strides) }
        };
        let mut totals = self.reductions.iter().map(total).collect_vec();
        let doubles = |values, strides: Strides, region: &GridRegion| Strided {
            array: ValueSlice::Double(values),
            offset: start(&strides, region),
            strides,
        };
        let kept = |of: NodeId, region: &_| {
            doubles(&held[of], dense(&plan.nodes[of].shape, order), region)
        };
        let leaf = |&id: &NodeId| {
            let node = &plan.nodes[id];
            let mut found = match &node.op {
                _ if let Some(need) = Need::of(plan, id, piece) => find(need),
                Op::Take { of, at } => kept(*of, &region(plan, at, piece)),
                Op::Number { value, .. } => {
                    doubles(std::slice::from_ref(&value.0), Strides::default(), piece)
                }
                Op::Table { values } => {
                    // Every sample has the same table.
                    let mut strides = row_major(node.shape.iter().copied());
                    strides[0] = 0;
                    doubles(bytemuck::cast_slice(values), strides, piece)
                }
                Op::Pilot { .. } => unreachable!("pilots are resolved before anything is measured"),
                Op::Member { .. } => unreachable!("members are columns of their own"),
                _ => kept(id, piece),
            };
            // Along an axis that it lacks or is fixed on, a leaf is the same at every position.
            for axis in (0..MOST_AXES).filter(|axis| node.shape.iter().all(|(has, _)| has != axis))
            {
                found.strides[1 + axis] = 0;
            }
            Strided { strides: in_loop(&found.strides), ..found }
        };
        let leaves = self.program.leaves.iter().map(leaf).collect_vec();

        tiles::run(&self.program, &lens, &leaves, &mut totals, registers);
        for (&node, total) in self.reductions.iter().zip(totals) {
            held[node] = total.values;
        }
    }
}

/// The strides of a row-major array with its axes in `order`, after the samples.
fn dense(shape: &[(AxisId, usize)], order: &AxisOrder) -> Strides {
    row_major(in_order(shape, order).copied())
}
