//! Runs a program over a box, one tile at a time.

use super::fold::{self, Lines, Target};
use super::kernel::{self, Input};
use super::program::{Argument, Operand, Program, Step, Value};
use super::walk::{Dims, RANK, Walk, dot};

/// Values in a tile. A few of these fit the first-level cache together.
pub(super) const TILE: usize = 1024;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Tile([f64; TILE]);

#[derive(Default)]
pub(super) struct Registers(Vec<Tile>);

#[derive(Clone, Copy)]
pub(super) enum Array<'a> {
    Single(&'a [f32]),
    Double(&'a [f64]),
}

#[derive(Clone, Copy)]
pub(super) struct Strided<'a> {
    pub array: Array<'a>,
    pub offset: usize,
    pub strides: Dims,
}

pub(super) struct Total {
    pub values: Vec<f64>,
    pub offset: usize,
    pub strides: Dims,
}

/// The fastest dimensions go in whole, and the next as far as there is room.
fn tile_shape(lens: &Dims) -> Dims {
    let mut room = TILE;
    let mut tile = [1; RANK];
    for dim in (0..RANK).rev() {
        tile[dim] = lens[dim].min(room).max(1);
        room /= lens[dim];
    }
    tile
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
pub(super) fn run(
    program: &Program,
    lens: &Dims,
    leaves: &[Strided],
    totals: &mut [Total],
    registers: &mut Registers,
) {
    registers.0.resize_with(registers.0.len().max(program.registers + 2), || Tile([0.0; TILE]));
    // Two spare tiles take the arguments of a fold that cannot be read where they lie.
    let (spare, registers) = registers.0.split_at_mut(2);
    let tile = tile_shape(lens);
    // How each leaf and total is walked, for the shapes of tile met so far: there are at most two.
    let mut known: Vec<(Dims, Vec<Walk>)> = vec![];
    let mut at = [0; RANK];
    loop {
        let shape: Dims = std::array::from_fn(|dim| tile[dim].min(lens[dim] - at[dim]));
        let index = known.iter().position(|(other, _)| *other == shape).unwrap_or_else(|| {
            let strides = leaves
                .iter()
                .map(|leaf| &leaf.strides)
                .chain(totals.iter().map(|total| &total.strides));
            known.push((shape, strides.map(|strides| Walk::new(&shape, strides)).collect()));
            known.len() - 1
        });
        let (len, (leaf_walks, total_walks)) =
            (shape.iter().product(), known[index].1.split_at(leaves.len()));
        let mut in_spare = [None; 2];
        for step in &program.steps {
            match step {
                Step::Set(register, value) => {
                    let (before, rest) = registers.split_at_mut(*register);
                    let (out, after) =
                        rest.split_first_mut().expect("the program's registers were made");
                    let out = &mut out.0[..len];
                    let tile = |other: usize| {
                        &other
                            .checked_sub(register + 1)
                            .map_or_else(|| &before[other], |at| &after[at])
                            .0[..]
                    };
                    match *value {
                        Value::Leaf(leaf) => load(&leaves[leaf], &at, &leaf_walks[leaf], out),
                        Value::Unary(operator, a) => kernel::unary(operator, input(a, tile), out),
                        Value::Binary(operator, a, b) => {
                            kernel::binary(operator, input(a, tile), input(b, tile), out)
                        }
                        Value::Where(condition, yes, no) => kernel::select(
                            input(condition, tile),
                            input(yes, tile),
                            input(no, tile),
                            out,
                        ),
                    }
                }
                Step::Fold(total, term, arguments) => {
                    let Total { values, offset, strides } = &mut totals[*total];
                    let (offset, walk) = (*offset + dot(&at, strides), &total_walks[*total]);
                    let target = Target { totals: values, offset, walk, len };
                    let place = |argument: Argument| match argument {
                        Argument::Leaf(leaf) => Some((
                            &leaves[leaf],
                            leaves[leaf].offset + dot(&at, &leaves[leaf].strides),
                            &leaf_walks[leaf],
                        )),
                        Argument::Register(_) => None,
                    };
                    let single = |argument: Argument, row: usize| match place(argument)? {
                        (Strided { array: Array::Single(values), .. }, offset, walk) => {
                            Some(Lines { values: &values[offset..], step: walk.step_of_rows(row)? })
                        }
                        _ => None,
                    };
                    let row = walk.row().0;
                    // A count is exact in any order, so into one total it can follow the field's own rows.
                    let own_row = place(arguments[0])
                        .filter(|_| walk.row() == (len, 0))
                        .map_or(row, |(.., walk)| walk.row().0);
                    if let Some(lines) = single(arguments[0], own_row)
                        && fold::can_count(*term, walk)
                    {
                        fold::count(*term, lines, own_row, target);
                    } else if let (Some(a), Some(b)) =
                        (single(arguments[0], row), single(arguments[1], row))
                    {
                        fold::fold(*term, a, b, target);
                    } else {
                        let slots = [0, usize::from(arguments[1] != arguments[0])];
                        for (slot, argument) in slots.into_iter().zip(arguments) {
                            if let Argument::Leaf(leaf) = *argument
                                && in_spare[slot].replace(leaf) != Some(leaf)
                            {
                                load(
                                    &leaves[leaf],
                                    &at,
                                    &leaf_walks[leaf],
                                    &mut spare[slot].0[..len],
                                );
                            }
                        }
                        let [a, b] = [0, 1].map(|which| match arguments[which] {
                            Argument::Leaf(_) => {
                                Lines { values: &spare[slots[which]].0[..], step: row }
                            }
                            Argument::Register(register) => {
                                Lines { values: &registers[register].0[..], step: row }
                            }
                        });
                        fold::fold(*term, a, b, target);
                    }
                }
            }
        }
        let Some(dim) = (0..RANK).rev().find(|&dim| at[dim] + tile[dim] < lens[dim]) else {
            return;
        };
        at[dim] += tile[dim];
        at[dim + 1..].fill(0);
    }
}

#[inline(always)]
fn input<'a>(operand: Operand, tile: impl Fn(usize) -> &'a [f64]) -> Input<'a> {
    match operand {
        Operand::Register(register) => Input::Tile(tile(register)),
        Operand::Number(number) => Input::Number(number),
    }
}

#[inline(always)]
fn load(leaf: &Strided, at: &Dims, walk: &Walk, out: &mut [f64]) {
    let offset = leaf.offset + dot(at, &leaf.strides);
    match leaf.array {
        Array::Single(values) => kernel::gather(out, values, offset, walk),
        Array::Double(values) => kernel::gather(out, values, offset, walk),
    }
}
