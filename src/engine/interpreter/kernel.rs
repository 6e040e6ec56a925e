//! The pointwise loops. They are plain Rust, inlined into a function that is compiled once per
//! instruction set.

use lang::contract::{Binary, Unary, choose};

use super::walk::Walk;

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
            #[allow(unreachable_patterns)]
            _ => unreachable!("there is a loop for each operator that reaches it"),
        }
    };
}

pub(super) use with_operator;

#[inline(always)]
fn fill(out: &mut [f64], value: impl Fn(usize) -> f64) {
    // An index lets the compiler see that every operand is long enough, and drop their checks.
    #[allow(clippy::needless_range_loop)]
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
    with_operator!(
        operator,
        Unary: [Negate, Abs, Square, Sqrt, Log, Log10, Exp, Sin, Cos, Not, NotFinite, Missing],
        |OP| with_input!(a, out.len(), |a| fill(out, |i| OP.apply(a(i))))
    )
}

#[inline(always)]
pub(super) fn binary(operator: Binary, a: Input, b: Input, out: &mut [f64]) {
    with_operator!(
        operator,
        Binary: [
            Add, Subtract, Multiply, Divide, Power, Less, LessOrEqual, Equal, NotEqual, And, Or
        ],
        |OP| with_input!(a, out.len(), |a| {
            with_input!(b, out.len(), |b| fill(out, |i| OP.apply(a(i), b(i))))
        })
    )
}

#[inline(always)]
pub(super) fn select(condition: Input, yes: Input, no: Input, out: &mut [f64]) {
    with_input!(condition, out.len(), |condition| {
        with_input!(yes, out.len(), |yes| with_input!(no, out.len(), |no| {
            fill(out, |i| choose(condition(i), yes(i), no(i)))
        }))
    })
}
