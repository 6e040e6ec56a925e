//! What is left to do once a pass has seen every block.

use itertools::Itertools;
use lang::contract::{quantile, quantile_of_format_1};
use lang::plan::{NodeId, Op, Plan};
use ndarray::ArrayView;

use super::domain::{Need, in_order};
use super::sweep::{Sweep, Totals};
use super::tiles::Registers;
use crate::AxisOrder;

/// Work on values that are already reduced.
pub(super) enum Finisher {
    Sweep(Sweep),
    Quantile(NodeId, AxisOrder),
}

impl Finisher {
    pub fn run(&self, plan: &Plan, samples: usize, held: &mut Totals, registers: &mut Registers) {
        match self {
            Finisher::Sweep(sweep) => {
                let find = |_: Need| unreachable!("a finisher reads no field");
                for piece in sweep.domain.pieces(plan, None) {
                    sweep.run(plan, &piece, samples, &find, held, registers);
                }
            }
            Finisher::Quantile(node, order) => {
                held[*node] = quantiles(plan, *node, order, samples, held)
            }
        }
    }
}

fn quantiles(
    plan: &Plan,
    node: NodeId,
    order: &AxisOrder,
    samples: usize,
    held: &Totals,
) -> Vec<f64> {
    let Op::Quantile { of, weights, over, level, is_of_format_1 } = &plan.nodes[node].op else {
        unreachable!("only a quantile is finished this way")
    };
    let shape = in_order(&plan.nodes[*of].shape, order).collect_vec();
    let lens = [samples].into_iter().chain(shape.iter().map(|(_, len)| *len)).collect_vec();
    let reduced = |&dim: &usize| dim > 0 && over.contains(&shape[dim - 1].0);
    let reduced_last = (0..lens.len()).sorted_by_key(reduced).collect_vec();
    let view = |node: NodeId| {
        let whole = ArrayView::from_shape(lens.clone(), &held[node]).expect("it is kept whole");
        whole.permuted_axes(reduced_last.clone())
    };
    let size = (0..lens.len()).filter(reduced).map(|dim| lens[dim]).product();
    let weights = weights.map(view).into_iter().flatten().copied().chain(std::iter::repeat(1.0));
    let pairs = view(*of).into_iter().copied().zip(weights).chunks(size);
    let rule = if *is_of_format_1 { quantile_of_format_1 } else { quantile };
    pairs.into_iter().map(|pairs| rule(pairs, level.0)).collect()
}
