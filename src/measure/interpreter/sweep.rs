//! One loop over a set of points, feeding all the reductions that visit them.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use itertools::Itertools;
use ndarray::ArrayView;

use super::kernel::{self, Input};
use super::schedule::{is_held, reachable};
use super::walk::{Dims, RANK, Walk, dot};
use crate::contract::{AxisId, Binary, FieldId, MOST_AXES, Points, Unary, quantile};
use crate::plan::{Fold, NodeId, Op, Origin, Pick, Plan};
use crate::storage::{Region, Strides};

/// Values in a tile. A few of these fit the first-level cache together.
const TILE: usize = 1024;

type Order = [AxisId; MOST_AXES];

/// The values of reductions: for each sample, row-major in the schedule's order of axes.
pub(super) type Held = HashMap<NodeId, Vec<f64>>;

#[derive(Default)]
pub(super) struct Registers(Vec<Vec<f64>>);

#[derive(Clone, Copy)]
pub(super) enum Array<'a> {
    Single(&'a [f32]),
    Double(&'a [f64]),
}

#[derive(Clone, Copy)]
pub(super) struct Strided<'a> {
    pub array: Array<'a>,
    pub offset: usize,
    pub strides: Strides,
}

pub(super) type Find<'a> = dyn Fn(Origin, FieldId, &Region) -> Strided<'a> + 'a;

/// The points that a reduction visits. Reductions on one course share a sweep.
#[derive(PartialEq)]
pub(super) struct Course {
    order: Order,
    /// For each axis of the loop: its grid indices, and the stretches of their positions within
    /// which every operand moves one index at a time.
    axes: Vec<(AxisId, Points, Vec<Range<usize>>)>,
    /// The point along each other axis whose block the sweep belongs to.
    home: Vec<(AxisId, usize)>,
}

impl Course {
    /// `inputs` are the nodes between the reduction and the arrays that it reads.
    pub fn of(plan: &Plan, reduction: NodeId, inputs: &BTreeSet<NodeId>, order: &Order) -> Self {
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
            axes: in_order
                .map(|(axis, points)| (*axis, points.clone(), stretches(*axis, points)))
                .collect(),
            home: fixed
                .map(|(axis, pick)| (*axis, pick.indices()[0]))
                .unique_by(|&(axis, _)| axis)
                .collect(),
        }
    }
}

fn picks(op: &Op) -> &[(AxisId, Pick)] {
    match op {
        Op::Read { at, .. } | Op::Take { at, .. } => at,
        _ => &[],
    }
}

/// A box of positions on a course, by axis.
pub(super) type Piece = Region;

#[derive(Clone, Copy)]
enum Operand {
    Register(usize),
    Number(f64),
}

enum Step {
    /// A leaf, by its place in the sweep's list.
    Load(usize),
    Unary(Unary, Operand),
    Binary(Binary, Operand, Operand),
    Where(Operand, Operand, Operand),
    /// Into a reduction, by its place in the sweep's list.
    Fold(Fold, usize),
}

pub(super) struct Sweep {
    course: Course,
    leaves: Vec<NodeId>,
    /// What each leaf reads, if it is a field.
    reads: Vec<Option<(Origin, FieldId, Vec<(AxisId, Pick)>)>>,
    reductions: Vec<NodeId>,
    /// Each with the register that it writes, or for a fold the one that it reads.
    steps: Vec<(Step, usize)>,
    registers: usize,
}

impl Sweep {
    pub fn new(plan: &Plan, course: Course, reductions: &[NodeId]) -> Self {
        let is_leaf =
            |node: NodeId| is_held(plan, node) || matches!(plan.nodes[node].op, Op::Take { .. });
        let operand_of = |reduction: NodeId| plan.nodes[reduction].op.operands()[0];
        let nodes =
            reachable(plan, reductions.iter().map(|&node| operand_of(node)), |node| !is_leaf(node));
        let operands =
            |node: NodeId| if is_leaf(node) { vec![] } else { plan.nodes[node].op.operands() };
        let mut uses = nodes.iter().flat_map(|&node| operands(node)).counts();

        let mut sweep = Self {
            course,
            leaves: vec![],
            reads: vec![],
            reductions: reductions.to_vec(),
            steps: vec![],
            registers: 0,
        };
        let mut places: HashMap<NodeId, Operand> = HashMap::new();
        let mut free = vec![];
        for &node in &nodes {
            let folds = reductions
                .iter()
                .positions(|&reduction| operand_of(reduction) == node)
                .collect_vec();
            let step = match plan.nodes[node].op {
                Op::Number { value } if folds.is_empty() => {
                    places.insert(node, Operand::Number(value.0));
                    continue;
                }
                Op::Unary { operator, of } => Step::Unary(operator, places[&of]),
                Op::Binary { operator, left, right } => {
                    Step::Binary(operator, places[&left], places[&right])
                }
                Op::Where { condition, yes, no } => {
                    Step::Where(places[&condition], places[&yes], places[&no])
                }
                ref leaf => {
                    sweep.leaves.push(node);
                    sweep.reads.push(if let Op::Read { origin, field, at } = leaf {
                        Some((*origin, *field, at.clone()))
                    } else {
                        None
                    });
                    Step::Load(sweep.leaves.len() - 1)
                }
            };
            let register = free.pop().unwrap_or_else(|| {
                sweep.registers += 1;
                sweep.registers - 1
            });
            places.insert(node, Operand::Register(register));
            sweep.steps.push((step, register));
            for index in folds {
                let Op::Reduce { fold, .. } = plan.nodes[reductions[index]].op else { continue };
                sweep.steps.push((Step::Fold(fold, index), register));
            }
            // A register is free again after its last use, which keeps the few in use in cache.
            *uses.entry(node).or_default() += 1;
            for used in operands(node).into_iter().chain([node]) {
                let left = uses.entry(used).and_modify(|left| *left -= 1).or_default();
                if let (0, Operand::Register(register)) = (*left, places[&used]) {
                    free.push(register);
                }
            }
        }
        sweep
    }

    /// The parts of the course that lie in a block, or with no block all of them.
    pub fn pieces(&self, plan: &Plan, block: Option<&Region>) -> Vec<Piece> {
        let Course { axes, home, .. } = &self.course;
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
        let mut pieces: Vec<Piece> = vec![std::array::from_fn(|_| 0..1)];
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

    /// The regions of fields that a piece reads.
    pub fn needs(&self, piece: &Piece) -> impl Iterator<Item = (Origin, FieldId, Region)> {
        self.reads.iter().flatten().map(|(origin, field, at)| (*origin, *field, region(at, piece)))
    }

    pub fn run(
        &self,
        plan: &Plan,
        piece: &Piece,
        samples: usize,
        find: &Find,
        held: &mut Held,
        registers: &mut Registers,
    ) {
        let order = &self.course.order;
        // A loop's dimensions are the samples and then the axes in order; strides go by axis.
        let in_loop = |by_axis: &Strides| -> Dims {
            std::array::from_fn(|dim| by_axis[dim.checked_sub(1).map_or(0, |at| 1 + order[at])])
        };
        let lens = in_loop(&std::array::from_fn(|slot| {
            slot.checked_sub(1).map_or(samples, |axis| piece[axis].len())
        }));
        let start = |strides: &Strides, region: &Region| {
            (0..MOST_AXES).map(|axis| region[axis].start * strides[1 + axis]).sum::<usize>()
        };

        let mut totals = self
            .reductions
            .iter()
            .map(|node| {
                let strides = dense(&plan.nodes[*node].shape, order);
                Total {
                    values: held.remove(node).unwrap_or_default(),
                    offset: start(&strides, piece),
                    strides: in_loop(&strides),
                }
            })
            .collect_vec();
        let leaf = |&id: &NodeId| {
            let node = &plan.nodes[id];
            let kept = |of: NodeId, region: &Region| {
                let strides = dense(&plan.nodes[of].shape, order);
                Strided {
                    array: Array::Double(&held[&of]),
                    offset: start(&strides, region),
                    strides,
                }
            };
            let mut found = match &node.op {
                Op::Read { origin, field, at } => find(*origin, *field, &region(at, piece)),
                Op::Take { of, at } => kept(*of, &region(at, piece)),
                Op::Number { value } => Strided {
                    array: Array::Double(std::slice::from_ref(&value.0)),
                    offset: 0,
                    strides: Strides::default(),
                },
                Op::Table { values } => {
                    let mut strides = dense(&node.shape, &std::array::from_fn(|axis| axis));
                    strides[0] = 0;
                    Strided {
                        array: Array::Double(bytemuck::cast_slice(values)),
                        offset: start(&strides, piece),
                        strides,
                    }
                }
                Op::Pilot { .. } => unreachable!("pilots are resolved before anything is measured"),
                _ => kept(id, piece),
            };
            // Along an axis that it lacks or is fixed on, a leaf is the same at every position.
            (0..MOST_AXES)
                .filter(|axis| node.shape.iter().all(|(own, _)| own != axis))
                .for_each(|axis| found.strides[1 + axis] = 0);
            Strided { strides: in_loop(&found.strides), ..found }
        };
        let leaves = self.leaves.iter().map(leaf).collect_vec();
        registers.0.resize_with(registers.0.len().max(self.registers), || vec![0.0; TILE]);
        run_tiles(&self.steps, &lens, &leaves, &mut totals, &mut registers.0);
        held.extend(
            self.reductions.iter().copied().zip(totals.into_iter().map(|total| total.values)),
        );
    }
}

/// The indices that a piece's positions stand for.
fn region(at: &[(AxisId, Pick)], piece: &Piece) -> Region {
    let mut region: Region = std::array::from_fn(|_| 0..1);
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

/// The strides of a row-major array with its axes in `order`, after the samples.
fn dense(shape: &[(AxisId, usize)], order: &Order) -> Strides {
    let mut strides = Strides::default();
    let own = order.iter().rev().filter_map(|axis| shape.iter().find(|(other, _)| other == axis));
    strides[0] = own.fold(1, |stride, &(axis, len)| {
        strides[1 + axis] = stride;
        stride * len
    });
    strides
}

struct Total {
    values: Vec<f64>,
    offset: usize,
    strides: Dims,
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn run_tiles(
    steps: &[(Step, usize)],
    lens: &Dims,
    leaves: &[Strided],
    totals: &mut [Total],
    registers: &mut [Vec<f64>],
) {
    // The fastest dimensions go in whole, and the next as far as there is room.
    let mut tile = [1; RANK];
    let mut room = TILE;
    for dim in (0..RANK).rev() {
        tile[dim] = lens[dim].min(room);
        room /= lens[dim];
        if room == 0 {
            break;
        }
    }
    let mut at = [0; RANK];
    loop {
        let shape: Dims = std::array::from_fn(|dim| tile[dim].min(lens[dim] - at[dim]));
        let len = shape.iter().product();
        for (step, register) in steps {
            let mut own = std::mem::take(&mut registers[*register]);
            let out = &mut own[..len];
            let input = |operand: &Operand| match *operand {
                Operand::Register(register) => Input::Tile(&registers[register]),
                Operand::Number(number) => Input::Number(number),
            };
            match step {
                Step::Load(leaf) => {
                    let Strided { array, offset, strides } = &leaves[*leaf];
                    let (offset, walk) = (offset + dot(&at, strides), Walk::new(&shape, strides));
                    match array {
                        Array::Single(values) => kernel::gather(out, values, offset, &walk),
                        Array::Double(values) => kernel::gather(out, values, offset, &walk),
                    }
                }
                Step::Unary(operator, a) => kernel::unary(*operator, input(a), out),
                Step::Binary(operator, a, b) => kernel::binary(*operator, input(a), input(b), out),
                Step::Where(condition, yes, no) => {
                    kernel::select(input(condition), input(yes), input(no), out)
                }
                Step::Fold(fold, total) => {
                    let Total { values, offset, strides } = &mut totals[*total];
                    kernel::accumulate(
                        *fold,
                        out,
                        values,
                        *offset + dot(&at, strides),
                        &Walk::new(&shape, strides),
                    );
                }
            }
            registers[*register] = own;
        }
        let Some(dim) = (0..RANK).rev().find(|&dim| at[dim] + tile[dim] < lens[dim]) else {
            return;
        };
        at[dim] += tile[dim];
        at[dim + 1..].fill(0);
    }
}

/// Work on values that are already reduced.
pub(super) enum Finisher {
    Sweep(Sweep),
    Quantile(NodeId, Order),
}

impl Finisher {
    pub fn run(&self, plan: &Plan, samples: usize, held: &mut Held, registers: &mut Registers) {
        match self {
            Finisher::Sweep(sweep) => {
                for piece in sweep.pieces(plan, None) {
                    sweep.run(
                        plan,
                        &piece,
                        samples,
                        &|_, _, _| unreachable!("a finisher reads no field"),
                        held,
                        registers,
                    );
                }
            }
            Finisher::Quantile(node, order) => {
                let Op::Quantile { of, weights, over, level } = &plan.nodes[*node].op else {
                    return;
                };
                let shape = order
                    .iter()
                    .filter_map(|axis| {
                        plan.nodes[*of].shape.iter().find(|(other, _)| other == axis)
                    })
                    .collect_vec();
                let lens =
                    [samples].into_iter().chain(shape.iter().map(|(_, len)| *len)).collect_vec();
                let reduced = |&dim: &usize| dim > 0 && over.contains(&shape[dim - 1].0);
                let reduced_last = (0..lens.len()).sorted_by_key(reduced).collect_vec();
                let view = |node: NodeId| {
                    ArrayView::from_shape(lens.clone(), &held[&node])
                        .expect("it is kept whole")
                        .permuted_axes(reduced_last.clone())
                };
                let size = (0..lens.len()).filter(reduced).map(|dim| lens[dim]).product();
                let weights =
                    weights.map(view).into_iter().flatten().copied().chain(std::iter::repeat(1.0));
                let pairs = view(*of).into_iter().copied().zip(weights).chunks(size);
                let quantiles = pairs.into_iter().map(|pairs| quantile(pairs, level.0)).collect();
                drop(pairs);
                held.insert(*node, quantiles);
            }
        }
    }
}
