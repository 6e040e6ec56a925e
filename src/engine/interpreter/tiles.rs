//! Runs a program over a box, one tile at a time.

use lang::contract::{Binary, Unary};

use super::count;
use super::fold::{self, FoldTarget, Summand};
use super::kernel::{self, Input, Stencil};
use super::program::{Argument, Operand, Program, Register, Step, TileOp};
use super::walk::{Dims, Lines, RANK, Walk, dot};
use crate::ValueSlice;

/// Values in a tile. A few registers of this size fit the first-level cache together.
const TILE: usize = 1024;
/// Values in a tile of a program that only folds fields, and so has no registers to fit in.
const LARGE_TILE: usize = 4096;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Tile<const N: usize>([f64; N]);

/// One thread's room for tiles.
#[derive(Default)]
pub(super) struct Registers {
    tiles: Vec<Tile<TILE>>,
    /// Room for the two arguments of a fold, if they cannot be read where they lie.
    spare: Vec<Tile<LARGE_TILE>>,
    counts: Vec<u32>,
    /// By node, the value that each constant has in the job at hand.
    pub numbers: Vec<f64>,
}

#[derive(Clone, Copy)]
pub(super) struct Strided<'a> {
    pub array: ValueSlice<'a>,
    pub offset: usize,
    pub strides: Dims,
}

pub(super) struct StridedTotal {
    pub values: Vec<f64>,
    pub offset: usize,
    pub strides: Dims,
}

/// The fastest dimensions go in whole, and the next as far as there is room.
fn tile_shape(lens: &Dims, mut room: usize) -> Dims {
    let mut tile = [1; RANK];
    for dim in (0..RANK).rev() {
        tile[dim] = lens[dim].min(room).max(1);
        room /= lens[dim];
    }
    tile
}

#[multiversion::multiversion(targets("x86_64+avx512f+avx512dq+fma", "x86_64+avx2+fma"))]
pub(super) fn run(
    program: &Program,
    lens: &Dims,
    leaves: &[Strided],
    totals: &mut [StridedTotal],
    registers: &mut Registers,
) {
    registers.tiles.resize_with(registers.tiles.len().max(program.registers), || Tile([0.0; TILE]));
    registers.spare.resize_with(2, || Tile([0.0; LARGE_TILE]));
    registers.counts.resize(LARGE_TILE, 0);
    let tile = tile_shape(lens, if program.registers == 0 { LARGE_TILE } else { TILE });
    // How each leaf and total is walked, for the shapes of tile met so far: there are at most two.
    let mut known: Vec<(Dims, Vec<Walk>)> = vec![];
    let mut at = [0; RANK];
    loop {
        let mut shape = tile;
        for dim in 0..RANK {
            shape[dim] = tile[dim].min(lens[dim] - at[dim]);
        }
        let index = known.iter().position(|(other, _)| *other == shape).unwrap_or_else(|| {
            let strides = leaves
                .iter()
                .map(|leaf| &leaf.strides)
                .chain(totals.iter().map(|total| &total.strides));
            known.push((shape, strides.map(|strides| Walk::new(&shape, strides)).collect()));
            known.len() - 1
        });
        let (walks, total_walks) = known[index].1.split_at(leaves.len());
        let mut work = TileWork {
            leaves,
            walks,
            at,
            len: shape.iter().product(),
            has_fma: multiversion::target::target_cfg_f!(target_feature = "fma"),
            in_spare: [None; 2],
            finite: None,
        };
        for step in &program.steps {
            match step {
                Step::Set(register, value) => work.set(*register, value, registers),
                Step::Fold(total, term, arguments) => {
                    let StridedTotal { values, offset, strides } = &mut totals[*total];
                    let mut target = FoldTarget {
                        totals: values,
                        offset: *offset + dot(&at, strides),
                        walk: &total_walks[*total],
                    };
                    work.fold(
                        term.with_numbers(&registers.numbers),
                        *arguments,
                        &mut target,
                        registers,
                    );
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

/// The work on one tile.
struct TileWork<'a> {
    leaves: &'a [Strided<'a>],
    walks: &'a [Walk],
    at: Dims,
    len: usize,
    has_fma: bool,
    /// The leaf that each spare tile holds.
    in_spare: [Option<usize>; 2],
    /// A leaf that an earlier fold has shown to be finite here, which spares the validity check.
    finite: Option<Argument>,
}

impl<'a> TileWork<'a> {
    #[inline(always)]
    fn set(
        &mut self,
        register: Register,
        value: &TileOp,
        Registers { tiles, numbers, spare, .. }: &mut Registers,
    ) {
        let (before, rest) = tiles.split_at_mut(register);
        let (out, after) = rest.split_first_mut().expect("the program's registers were made");
        let out = &mut out.0[..self.len];
        let tile = |other: Register| {
            if other < register { &before[other].0[..] } else { &after[other - register - 1].0[..] }
        };
        let input = |operand: Operand| match operand {
            Operand::Register(other) => Input::Tile(tile(other)),
            Operand::Number(node) => Input::Number(numbers[node]),
        };
        match *value {
            TileOp::Leaf(leaf) => self.load(leaf, out),
            TileOp::Slope(parts) => self.slope(parts, out, &mut spare[0]),
            TileOp::GradientLength(ref slopes) => match slopes[..] {
                [x, y] => self.gradient_length([x, y], out, spare),
                [x, y, z] => self.gradient_length([x, y, z], out, spare),
                _ => unreachable!("a vector has two or three components"),
            },
            TileOp::Length(a, b, c) => kernel::length(tile(a), tile(b), c.map(tile), out),
            TileOp::Unary(operator, a) => kernel::unary(operator, input(a), out),
            TileOp::Binary(operator, a, b) => kernel::binary(operator, input(a), input(b), out),
            TileOp::Where(condition, yes, no) => {
                kernel::select(input(condition), input(yes), input(no), out)
            }
        }
    }

    #[inline(always)]
    fn offset(&self, leaf: usize) -> usize {
        self.leaves[leaf].offset + dot(&self.at, &self.leaves[leaf].strides)
    }

    #[inline(always)]
    fn load(&self, leaf: usize, out: &mut [f64]) {
        let (offset, walk) = (self.offset(leaf), &self.walks[leaf]);
        match self.leaves[leaf].array {
            ValueSlice::Single(values) => kernel::gather(out, values, offset, walk),
            ValueSlice::Double(values) => kernel::gather(out, values, offset, walk),
        }
    }

    #[inline(always)]
    fn gradient_length<const N: usize>(
        &mut self,
        slopes: [[usize; 3]; N],
        out: &mut [f64],
        spare: &mut [Tile<LARGE_TILE>],
    ) {
        let row = self.walks[slopes[0][0]].row().0;
        if row >= kernel::WIDE
            && let Some(stencils) = self.stencils(slopes, row)
        {
            kernel::gradient_length(stencils, row, self.has_fma, out);
            return;
        }
        self.in_spare[1] = None;
        let [first, second] = spare else { unreachable!("there are two spare tiles") };
        let components = second.0.as_chunks_mut::<TILE>().0;
        for (parts, room) in slopes.into_iter().zip(&mut *components) {
            self.slope(parts, &mut room[..self.len], first);
        }
        kernel::length(&components[0], &components[1], (N > 2).then_some(&components[2]), out);
    }

    /// Some slopes, if each can be read where it lies and has one span all over the tile.
    #[inline(always)]
    fn stencils<const N: usize>(
        &self,
        slopes: [[usize; 3]; N],
        row: usize,
    ) -> Option<[Stencil<'a>; N]> {
        let none = Lines { values: &[], step: 0 };
        let mut stencils = [Stencil { after: none, before: none, span: 0.0 }; N];
        // A closure here would be compiled without the wider vectors.
        for (stencil, [after, before, span]) in stencils.iter_mut().zip(slopes) {
            stencil.after = self.singles(Argument::Leaf(after), row)?;
            stencil.before = self.singles(Argument::Leaf(before), row)?;
            stencil.span = self.one_span(span)?;
        }
        Some(stencils)
    }

    #[inline(always)]
    fn slope(&mut self, parts: [usize; 3], out: &mut [f64], spare: &mut Tile<LARGE_TILE>) {
        let row = self.walks[parts[0]].row().0;
        if let Some([Stencil { after, before, span }]) = self.stencils([parts], row) {
            for (at, out) in out.chunks_exact_mut(row).enumerate() {
                kernel::slope([after.row(at, row), before.row(at, row)], span, self.has_fma, out);
            }
            return;
        }
        self.in_spare[0] = None;
        let [after, before, span, rise] = spare.0.as_chunks_mut::<TILE>().0 else {
            unreachable!("a spare tile holds four")
        };
        for (leaf, room) in parts.into_iter().zip([&mut *after, before, span]) {
            self.load(leaf, &mut room[..self.len]);
        }
        kernel::binary(
            Binary::Subtract,
            Input::Tile(after),
            Input::Tile(before),
            &mut rise[..self.len],
        );
        kernel::binary(Binary::Divide, Input::Tile(rise), Input::Tile(span), out);
    }

    /// The value of a leaf, if it is the same all over the tile and of an ordinary size.
    #[inline(always)]
    fn one_span(&self, leaf: usize) -> Option<f64> {
        let ValueSlice::Double(values) = self.leaves[leaf].array else { return None };
        let (offset, walk) = (self.offset(leaf), &self.walks[leaf]);
        let ((len, stride), first, mut is_same) = (walk.row(), values[offset], true);
        for start in walk.starts(offset).take(if walk.repeats() { 1 } else { usize::MAX }) {
            values[start..=start + (len - 1) * stride]
                .iter()
                .for_each(|&it| is_same &= it == first);
        }
        (is_same && (1e-100..1e100).contains(&first.abs())).then_some(first)
    }

    /// An argument where it lies, if that is in rows of `row` adjacent singles.
    #[inline(always)]
    fn singles(&self, argument: Argument, row: usize) -> Option<Lines<'a, f32>> {
        let Argument::Leaf(leaf) = argument else { return None };
        let ValueSlice::Single(values) = self.leaves[leaf].array else { return None };
        Some(Lines {
            values: &values[self.offset(leaf)..],
            step: self.walks[leaf].step_of_rows(row)?,
        })
    }

    #[inline(always)]
    fn is_finite(&self, argument: Argument) -> bool {
        let Argument::Leaf(leaf) = argument else { return false };
        let row = self.walks[leaf].row().0;
        match self.singles(argument, row) {
            _ if self.finite == Some(argument) => true,
            Some(lines) => count::all_finite(lines, self.len / row, row),
            None => false,
        }
    }

    #[inline(always)]
    fn fold(
        &mut self,
        term: Summand,
        [a, b]: [Argument; 2],
        target: &mut FoldTarget,
        registers: &mut Registers,
    ) {
        if matches!(term, Summand::Unary(Unary::NotFinite)) && self.is_finite(a) {
            return;
        }
        let row = target.walk.row().0;
        match (self.singles(a, row), self.singles(b, row)) {
            (Some(lines), _) if count::count(term, lines, &mut registers.counts, target) => {
                self.finite = Some(a);
                return;
            }
            (Some(a), Some(b)) => fold::fold(term, a, b, target),
            _ => {
                let slots = [(0, a), (usize::from(b != a), b)];
                for (slot, argument) in slots {
                    if let Argument::Leaf(leaf) = argument
                        && self.in_spare[slot].replace(leaf) != Some(leaf)
                    {
                        self.load(leaf, &mut registers.spare[slot].0[..self.len]);
                    }
                }
                let doubles = |(slot, argument): (usize, Argument)| match argument {
                    Argument::Leaf(_) => Lines { values: &registers.spare[slot].0[..], step: row },
                    Argument::Register(register) => {
                        Lines { values: &registers.tiles[register].0[..], step: row }
                    }
                };
                fold::fold(term, doubles(slots[0]), doubles(slots[1]), target);
            }
        }
        if matches!(a, Argument::Leaf(_))
            && self.finite != Some(a)
            && term.passes_on_non_finite()
            && target.is_finite()
        {
            self.finite = Some(a);
        }
    }
}
