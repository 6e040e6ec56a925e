//! The inner loops. They are plain Rust, inlined into a function that is compiled once per
//! instruction set. Sums run in a fixed number of lanes, so every processor gives the same bits.

use super::walk::Walk;
use crate::contract::{Binary, Unary, choose};
use crate::plan::Fold;

const LANES: usize = 16;

/// An operand of a loop: a tile of values, or one number for all.
#[derive(Clone, Copy)]
pub(super) enum Input<'a> {
    Tile(&'a [f64]),
    Number(f64),
}

/// Runs `$body` with `$at` bound to a function from position to value, in one copy of the loop
/// for each kind of input.
macro_rules! with_input {
    ($input:expr, $len:expr, |$at:ident| $body:expr) => {
        match $input {
            Input::Tile(tile) => {
                let tile = &tile[..$len];
                let $at = |i: usize| tile[i];
                $body
            }
            Input::Number(number) => {
                let $at = |_: usize| number;
                $body
            }
        }
    };
}

/// Runs `$body` with `$name` a constant, so that the loop has no branch on the operator.
macro_rules! with_operator {
    ($operator:expr, $type:ident: [$($variant:ident),*], |$name:ident| $body:expr) => {
        match $operator {
            $($type::$variant => {
                const $name: $type = $type::$variant;
                $body
            })*
        }
    };
}

#[inline(always)]
fn fill(out: &mut [f64], value: impl Fn(usize) -> f64) {
    for i in 0..out.len() {
        out[i] = value(i);
    }
}

/// Copies a box of an array into a tile, widening it.
#[inline(always)]
pub(super) fn gather<T: Copy + Into<f64>>(
    out: &mut [f64],
    values: &[T],
    offset: usize,
    walk: &Walk,
) {
    let (len, stride) = walk.row();
    for (row, start) in out.chunks_exact_mut(len).zip(walk.starts(offset)) {
        match stride {
            0 => row.fill(values[start].into()),
            1 => {
                let values = &values[start..start + len];
                fill(row, |i| values[i].into());
            }
            _ => fill(row, |i| values[start + i * stride].into()),
        }
    }
}

#[inline(always)]
pub(super) fn unary(operator: Unary, a: Input, out: &mut [f64]) {
    with_operator!(operator, Unary: [Negate, Abs, Square, Sqrt, Log, Log10, Exp, Sin, Cos, Not, NotFinite], |OPERATOR| {
        with_input!(a, out.len(), |a| fill(out, |i| OPERATOR.apply(a(i))))
    })
}

#[inline(always)]
pub(super) fn binary(operator: Binary, a: Input, b: Input, out: &mut [f64]) {
    with_operator!(operator, Binary: [Add, Subtract, Multiply, Divide, Power, Less, LessOrEqual, Equal, NotEqual, And, Or], |OPERATOR| {
        with_input!(a, out.len(), |a| with_input!(b, out.len(), |b| fill(out, |i| OPERATOR.apply(a(i), b(i)))))
    })
}

#[inline(always)]
pub(super) fn select(condition: Input, yes: Input, no: Input, out: &mut [f64]) {
    with_input!(condition, out.len(), |condition| {
        with_input!(yes, out.len(), |yes| with_input!(no, out.len(), |no| fill(out, |i| choose(
            condition(i),
            yes(i),
            no(i)
        ))))
    })
}

/// Unlike `f64::min` and `f64::max`, these keep a NaN.
#[inline(always)]
fn combine(fold: Fold, total: f64, value: f64) -> f64 {
    match fold {
        Fold::Sum => total + value,
        Fold::Min if (value < total) | value.is_nan() => value,
        Fold::Max if (value > total) | value.is_nan() => value,
        _ => total,
    }
}

/// Folds a tile into the totals, along whose reduced axes the walk has a stride of 0.
#[inline(always)]
pub(super) fn accumulate(fold: Fold, tile: &[f64], totals: &mut [f64], offset: usize, walk: &Walk) {
    let (len, stride) = walk.row();
    with_operator!(fold, Fold: [Sum, Min, Max], |FOLD| {
        for (row, start) in tile.chunks_exact(len).zip(walk.starts(offset)) {
            match stride {
                0 => totals[start] = combine(FOLD, totals[start], fold_row(FOLD, row)),
                1 => totals[start..start + len].iter_mut().zip(row).for_each(|(total, &value)| *total = combine(FOLD, *total, value)),
                _ => totals[start..].iter_mut().step_by(stride).zip(row).for_each(|(total, &value)| *total = combine(FOLD, *total, value)),
            }
        }
    })
}

#[inline(always)]
fn fold_row(fold: Fold, row: &[f64]) -> f64 {
    let (chunks, rest) = row.as_chunks::<LANES>();
    let rest = rest.iter().fold(fold.neutral(), |total, &value| combine(fold, total, value));
    if chunks.is_empty() {
        return rest;
    }
    let mut lanes = [fold.neutral(); LANES];
    for chunk in chunks {
        for lane in 0..LANES {
            lanes[lane] = combine(fold, lanes[lane], chunk[lane]);
        }
    }
    lanes.into_iter().fold(rest, |total, lane| combine(fold, total, lane))
}
