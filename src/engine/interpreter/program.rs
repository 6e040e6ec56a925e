//! Compiles the nodes behind some reductions to steps on registers, each of which holds a tile.

use std::collections::HashMap;

use itertools::Itertools;
use lang::contract::{Binary, Unary};
use lang::plan::{Fold, NodeId, Op, Plan};

use super::fold::{FUSED_BINARY, FUSED_UNARY, Summand};

pub(super) type Register = usize;

#[derive(Clone, Copy)]
pub(super) enum Operand {
    Register(Register),
    /// Its value depends on how the file stores what it is compared with.
    Number(NodeId),
}

pub(super) enum Step {
    Set(Register, TileOp),
    /// Folds a tile into a reduction, which goes by its place in the sweep's list.
    Fold(usize, Summand<NodeId>, [Argument; 2]),
}

pub(super) enum TileOp {
    /// Loads an array, which goes by its place among the leaves.
    Leaf(usize),
    /// (after − before) / span, of three leaves. It reads the first two where they lie.
    Slope([usize; 3]),
    /// The length of a vector of two or three components.
    Length(Register, Register, Option<Register>),
    /// The same, where each component is a slope.
    GradientLength(Vec<[usize; 3]>),
    Unary(Unary, Operand),
    Binary(Binary, Operand, Operand),
    Where(Operand, Operand, Operand),
}

/// What a reduction takes in. It reads a field where it lies, unless a step has loaded it anyway.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Argument {
    Register(Register),
    Leaf(usize),
}

#[derive(Default)]
pub(super) struct Program {
    /// The arrays that it loads: fields, tables, and the results of earlier reductions.
    pub leaves: Vec<NodeId>,
    pub steps: Vec<Step>,
    pub registers: usize,
}

impl Program {
    pub fn new(plan: &Plan, reductions: &[NodeId]) -> Self {
        let terms = reductions.iter().map(|&reduction| term(plan, reduction)).collect_vec();
        let (program, uses, registers, free) = Default::default();
        let mut compiler = Compiler { plan, program, uses, registers, free };
        let mut waiting = terms.iter().flat_map(|(_, inputs)| *inputs).collect_vec();
        while let Some(node) = waiting.pop() {
            let uses = compiler.uses.entry(node).or_default();
            *uses += 1;
            if *uses == 1 {
                waiting.extend(operands(plan, node));
            }
        }
        // Validity goes last, since another fold may have settled it.
        let is_validity = |(_, (term, _)): &(usize, (Summand<_>, _))| {
            matches!(term, Summand::Unary(Unary::NotFinite))
        };
        for (index, (term, inputs)) in terms.into_iter().enumerate().sorted_by_key(is_validity) {
            let arguments = inputs.map(|input| compiler.argument(input));
            compiler.program.steps.push(Step::Fold(index, term, arguments));
            inputs.into_iter().for_each(|input| compiler.release(input));
        }
        compiler.program
    }
}

/// Whether a reduction folds fields as they lie, with no step before.
pub(super) fn folds_in_place(plan: &Plan, reduction: NodeId) -> bool {
    term(plan, reduction).1.iter().all(|&input| matches!(plan.nodes[input].op, Op::Read { .. }))
}

fn operands(plan: &Plan, node: NodeId) -> Vec<NodeId> {
    let op = &plan.nodes[node].op;
    let reads_in_place = slope(plan, node).is_some() || gradient(plan, node).is_some();
    let is_leaf = op.is_kept() || matches!(op, Op::Take { .. }) || reads_in_place;
    if is_leaf { vec![] } else { components(plan, node).unwrap_or_else(|| op.operands()) }
}

/// The components of a vector, if the node is its length.
fn components(plan: &Plan, node: NodeId) -> Option<Vec<NodeId>> {
    let operand = |wanted, node: NodeId| match plan.nodes[node].op {
        Op::Unary { operator, of } if operator == wanted => Some(of),
        _ => None,
    };
    let terms = |node: NodeId| match plan.nodes[node].op {
        Op::Binary { operator: Binary::Add, left, right } => Some([left, right]),
        _ => None,
    };
    let [left, right] = terms(operand(Unary::Sqrt, node)?)?;
    let all = terms(left).map_or(vec![left, right], |[a, b]| vec![a, b, right]);
    all.into_iter().map(|square| operand(Unary::Square, square)).collect()
}

/// The slopes of a gradient, if the node is its length.
fn gradient(plan: &Plan, node: NodeId) -> Option<Vec<[NodeId; 3]>> {
    components(plan, node)?.into_iter().map(|component| slope(plan, component)).collect()
}

/// The parts of a derivative of a field.
fn slope(plan: &Plan, node: NodeId) -> Option<[NodeId; 3]> {
    let op = |node: NodeId| &plan.nodes[node].op;
    let Op::Binary { operator: Binary::Divide, left: rise, right: span } = *op(node) else {
        return None;
    };
    let Op::Binary { operator: Binary::Subtract, left: after, right: before } = *op(rise) else {
        return None;
    };
    let is_on_grid = matches!(op(span), Op::Table { .. } | Op::Number { like: None, .. });
    (is_on_grid && matches!((op(after), op(before)), (Op::Read { .. }, Op::Read { .. })))
        .then_some([after, before, span])
}

/// What a reduction folds, and of which two nodes. A term of one node names it twice.
fn term(plan: &Plan, reduction: NodeId) -> (Summand<NodeId>, [NodeId; 2]) {
    let Op::Reduce { fold, of, .. } = plan.nodes[reduction].op else {
        unreachable!("only reductions are swept")
    };
    let op = |node: NodeId| &plan.nodes[node].op;
    match *op(of) {
        _ if fold != Fold::Sum => (Summand::Plain(fold), [of; 2]),
        Op::Unary { operator: Unary::Square, of }
            if let Op::Binary { operator: Binary::Subtract, left, right } = *op(of) =>
        {
            (Summand::SquaredDifference, [left, right])
        }
        Op::Unary { operator, of } if FUSED_UNARY.contains(&operator) => {
            (Summand::Unary(operator), [of; 2])
        }
        Op::Binary { operator, left, right } if FUSED_BINARY.contains(&operator) => {
            match (op(left), op(right)) {
                (Op::Number { .. }, _) => (Summand::NumberFirst(operator, left), [right; 2]),
                (_, Op::Number { .. }) => (Summand::NumberLast(operator, right), [left; 2]),
                _ => (Summand::Binary(operator), [left, right]),
            }
        }
        _ => (Summand::Plain(fold), [of; 2]),
    }
}

struct Compiler<'a> {
    plan: &'a Plan,
    program: Program,
    /// How many steps have yet to read each node.
    uses: HashMap<NodeId, usize>,
    registers: HashMap<NodeId, Register>,
    free: Vec<Register>,
}

impl Compiler<'_> {
    fn argument(&mut self, node: NodeId) -> Argument {
        match self.plan.nodes[node].op {
            Op::Read { .. } if !self.registers.contains_key(&node) => {
                Argument::Leaf(self.leaf(node))
            }
            _ => Argument::Register(self.register(node)),
        }
    }

    fn leaf(&mut self, node: NodeId) -> usize {
        let leaves = &mut self.program.leaves;
        leaves.iter().position(|&leaf| leaf == node).unwrap_or_else(|| {
            leaves.push(node);
            leaves.len() - 1
        })
    }

    fn operand(&mut self, node: NodeId) -> Operand {
        match self.plan.nodes[node].op {
            Op::Number { .. } => Operand::Number(node),
            _ => Operand::Register(self.deep_register(node)),
        }
    }

    fn deep_register(&mut self, node: NodeId) -> Register {
        stacker::maybe_grow(1 << 16, 1 << 20, || self.register(node))
    }

    /// The register that holds a node, after any steps that it takes to compute it.
    fn register(&mut self, node: NodeId) -> Register {
        if let Some(&register) = self.registers.get(&node) {
            return register;
        }
        let value = match self.plan.nodes[node].op {
            _ if let Some(parts) = slope(self.plan, node) => {
                TileOp::Slope(parts.map(|it| self.leaf(it)))
            }
            _ if let Some(slopes) = gradient(self.plan, node) => {
                let leaves = slopes.into_iter().map(|parts| parts.map(|it| self.leaf(it)));
                TileOp::GradientLength(leaves.collect())
            }
            _ if let Some(parts) = components(self.plan, node) => {
                let parts = parts.into_iter().map(|it| self.deep_register(it)).collect_vec();
                TileOp::Length(parts[0], parts[1], parts.get(2).copied())
            }
            Op::Unary { operator, of } => TileOp::Unary(operator, self.operand(of)),
            Op::Binary { operator, left, right } => {
                TileOp::Binary(operator, self.operand(left), self.operand(right))
            }
            Op::Where { condition, yes, no } => {
                TileOp::Where(self.operand(condition), self.operand(yes), self.operand(no))
            }
            _ => TileOp::Leaf(self.leaf(node)),
        };
        let register = self.free.pop().unwrap_or(self.program.registers);
        self.program.registers = self.program.registers.max(register + 1);
        self.program.steps.push(Step::Set(register, value));
        self.registers.insert(node, register);
        operands(self.plan, node).into_iter().for_each(|operand| self.release(operand));
        register
    }

    /// A register is free again after its last use, which keeps the few in use in cache.
    fn release(&mut self, node: NodeId) {
        if *self.uses.entry(node).and_modify(|uses| *uses -= 1).or_default() == 0 {
            self.free.extend(self.registers.remove(&node));
        }
    }
}
