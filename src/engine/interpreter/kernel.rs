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

/// Doubles in the widest vector register.
const WIDE: usize = 8;

#[inline(always)]
fn wide<T: Copy + Into<f64>>(values: &[T], start: usize) -> [f64; WIDE] {
    let values = &values[start..start + WIDE];
    std::array::from_fn(|lane| values[lane].into())
}

/// Fills a row a vector at a time. The last overlaps the one before, since the few values that are
/// left of a short row would take as long one by one as all the rest.
#[inline(always)]
fn fill_row(out: &mut [f64], vector: impl Fn(usize) -> [f64; WIDE], value: impl Fn(usize) -> f64) {
    let Some(last) = out.len().checked_sub(WIDE) else { return fill(out, value) };
    let mut start = 0;
    while start < last {
        out[start..start + WIDE].copy_from_slice(&vector(start));
        one_round_at_a_time();
        start += WIDE;
    }
    out[last..].copy_from_slice(&vector(last));
}

/// Keeps the compiler from vectorising across a loop's rounds, where each is a vector already.
#[inline(always)]
pub(super) fn one_round_at_a_time() {
    std::hint::black_box(());
}

#[inline(always)]
pub(super) fn slope<T: Copy + Into<f64>>(
    after: &[T],
    before: &[T],
    spans: &[f64],
    out: &mut [f64],
) {
    let (after, before, spans) = (&after[..out.len()], &before[..out.len()], &spans[..out.len()]);
    let slope =
        |after, before, span| Binary::Divide.apply(Binary::Subtract.apply(after, before), span);
    let vector = |at| {
        let (after, before, spans) = (wide(after, at), wide(before, at), wide(spans, at));
        std::array::from_fn(|lane| slope(after[lane], before[lane], spans[lane]))
    };
    fill_row(out, vector, |i| slope(after[i].into(), before[i].into(), spans[i]));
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
            0 => {
                let value = values[start].into();
                fill_row(row, |_| [value; WIDE], |_| value);
            }
            1 => {
                let values = &values[start..start + len];
                fill_row(row, |at| wide(values, at), |i| values[i].into());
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
