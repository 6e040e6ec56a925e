//! Sorts the reductions behind some outputs into passes and sweeps.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use lang::plan::{NodeId, Op, Origin, Plan};

use super::blocks::{BlockShape, MemoryBudget};
use super::domain::LoopDomain;
use super::finisher::Finisher;
use super::sweep::{Sweep, Totals};
use crate::{AxisOrder, ChunkLayout};

/// How to compute some outputs of a plan from files of one chunk layout.
pub struct Schedule {
    pub(super) order: AxisOrder,
    pub(super) block: BlockShape,
    /// The most samples that go through a block together.
    pub(crate) together: usize,
    /// How many samples one chunk holds.
    pub(crate) in_chunk: usize,
    /// The first pass reads nothing. A second look at the data, as for `std`, takes a third pass.
    pub(super) passes: Vec<Pass>,
    pub(super) reads_reference: bool,
    /// The nodes whose values are kept.
    held: Vec<NodeId>,
    /// The constants that it uses.
    pub(super) numbers: Vec<NodeId>,
}

#[derive(Default)]
pub(super) struct Pass {
    /// These run on each block.
    pub sweeps: Vec<Sweep>,
    /// These run in order once all blocks are done. They read no field.
    pub finishers: Vec<Finisher>,
}

impl Schedule {
    pub fn new(
        plan: &Plan,
        outputs: impl IntoIterator<Item = NodeId>,
        chunk_layout: &ChunkLayout,
        budget: MemoryBudget,
    ) -> Self {
        let nodes = reachable(plan, outputs, |_| true);
        let is_reference = |op: &Op| matches!(op, Op::Read { origin: Origin::Reference, .. });
        let reads_reference = nodes.iter().any(|&node| is_reference(&plan.nodes[node].op));
        let numbers = nodes
            .iter()
            .copied()
            .filter(|&node| matches!(plan.nodes[node].op, Op::Number { .. }))
            .collect();
        let held = nodes.into_iter().filter(|&node| plan.nodes[node].op.is_kept()).collect_vec();
        let mut pass_of: HashMap<NodeId, usize> = HashMap::new();
        let mut passes: Vec<Pass> = vec![];
        let mut together: Vec<(usize, LoopDomain, Vec<NodeId>)> = vec![];
        for &node in &held {
            let inputs = reachable(plan, plan.nodes[node].op.operands(), |inner| {
                !plan.nodes[inner].op.is_kept()
            });
            let reads = inputs.iter().any(|&inner| matches!(plan.nodes[inner].op, Op::Read { .. }));
            let pass = inputs.iter().filter_map(|inner| pass_of.get(inner)).max().unwrap_or(&0)
                + usize::from(reads);
            pass_of.insert(node, pass);
            passes.resize_with(passes.len().max(pass + 1), Pass::default);
            if matches!(plan.nodes[node].op, Op::Quantile { .. }) {
                passes[pass].finishers.push(Finisher::Quantile(node, chunk_layout.order));
                continue;
            }
            let domain = LoopDomain::of(plan, node, &inputs, &chunk_layout.order);
            let is_alike =
                |other: &&mut (usize, LoopDomain, _)| (other.0, &other.1) == (pass, &domain);
            match together.iter_mut().find(is_alike) {
                _ if !reads => {
                    passes[pass].finishers.push(Finisher::Sweep(Sweep::new(plan, domain, &[node])))
                }
                Some((_, _, nodes)) => nodes.push(node),
                None => together.push((pass, domain, vec![node])),
            }
        }
        for (pass, domain, nodes) in together {
            passes[pass].sweeps.push(Sweep::new(plan, domain, &nodes));
        }
        let size = |&node: &NodeId| plan.nodes[node].shape.iter().map(|it| it.1).product::<usize>();
        Self {
            order: chunk_layout.order,
            block: budget.block_shape(plan, chunk_layout),
            together: budget.together(plan, chunk_layout, held.iter().map(size).sum()),
            in_chunk: chunk_layout.samples,
            passes,
            reads_reference,
            held,
            numbers,
        }
    }

    pub(super) fn empty(&self, plan: &Plan, samples: usize) -> Totals {
        let mut held = vec![vec![]; plan.nodes.len()];
        for &id in &self.held {
            let node = &plan.nodes[id];
            let neutral = if let Op::Reduce { fold, .. } = node.op { fold.neutral() } else { 0.0 };
            held[id] = vec![neutral; node.shape.iter().fold(samples, |size, (_, len)| size * len)];
        }
        held
    }
}

/// The roots and what they depend on, looking inside only the nodes that `enter` allows.
fn reachable(
    plan: &Plan,
    roots: impl IntoIterator<Item = NodeId>,
    enter: impl Fn(NodeId) -> bool,
) -> BTreeSet<NodeId> {
    let mut waiting = roots.into_iter().collect_vec();
    let mut found = BTreeSet::new();
    while let Some(node) = waiting.pop() {
        if found.insert(node) && enter(node) {
            waiting.extend(plan.nodes[node].op.operands());
        }
    }
    found
}
