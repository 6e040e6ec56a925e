//! The pointwise loops. They are plain Rust, compiled once for each instruction set.

use lang::contract::{Binary, Unary, choose};

use super::walk::{Lines, Walk};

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
pub(super) const WIDE: usize = 8;

/// Covers a row of at least one vector. The last vector overlaps the one before, since the few values
/// that are left of a short row would take as long one by one as all the rest.
#[inline(always)]
fn vector_starts(len: usize) -> impl Iterator<Item = usize> {
    (0..len.div_ceil(WIDE)).map(move |round| (len - WIDE).min(round * WIDE))
}

/// Fills a row from three others, a vector at a time.
#[inline(always)]
fn fill_row<T: Copy, U: Copy>(
    out: &mut [f64],
    [a, b]: [&[T]; 2],
    c: &[U],
    value: impl Fn(T, T, U) -> f64,
) {
    let len = out.len();
    let (a, b, c) = (&a[..len], &b[..len], &c[..len]);
    if len < WIDE {
        return fill(out, |i| value(a[i], b[i], c[i]));
    }
    for start in vector_starts(len) {
        let (a, b, c) = (&a[start..][..WIDE], &b[start..][..WIDE], &c[start..][..WIDE]);
        let mut vector = [0.0; WIDE];
        for lane in 0..WIDE {
            vector[lane] = value(a[lane], b[lane], c[lane]);
        }
        out[start..][..WIDE].copy_from_slice(&vector);
    }
}

/// Keeps the compiler from vectorising across a loop's rounds, where each is a vector already.
#[inline(always)]
pub(super) fn one_round_at_a_time() {
    std::hint::black_box(());
}

/// (after − before) / span, at the cost of a multiplication. Two fused steps correct its rounding, so
/// the result has the bits of the division (Brisebarre, Muller and Raina, 2004). The span must be
/// far from the ends of the range of doubles.
#[inline(always)]
pub(super) fn slope([after, before]: [&[f32]; 2], span: f64, has_fma: bool, out: &mut [f64]) {
    let reciprocal = span.recip();
    fill_row(out, [after, before], after, |after, before, _| {
        let rise = Binary::Subtract.apply(after.into(), before.into());
        if !has_fma {
            return Binary::Divide.apply(rise, span);
        }
        let rough = rise * reciprocal;
        let rest = (-rough).mul_add(span, rise);
        if rest.abs() > 0.0 { rest.mul_add(reciprocal, rough) } else { rough }
    });
}

/// The root of the sum of squares, which cost nothing while the processor waits for the root.
#[inline(always)]
pub(super) fn length(a: &[f64], b: &[f64], c: Option<&[f64]>, out: &mut [f64]) {
    match c {
        Some(c) => fill_row(out, [a, b], c, |a, b, c| (a * a + b * b + c * c).sqrt()),
        None => fill_row(out, [a, b], a, |a, b, _| (a * a + b * b).sqrt()),
    }
}

/// The parts of a slope, where they lie.
#[derive(Clone, Copy)]
pub(super) struct Stencil<'a> {
    pub after: Lines<'a, f32>,
    pub before: Lines<'a, f32>,
    pub span: f64,
}

/// The length of a gradient, in rows of at least one vector. Each vector's slopes are worked out
/// while the processor waits for the root of the one before.
#[inline(always)]
pub(super) fn gradient_length<const N: usize>(
    stencils: [Stencil; N],
    row: usize,
    has_fma: bool,
    out: &mut [f64],
) {
    for (at, out) in out.chunks_exact_mut(row).enumerate() {
        for start in vector_starts(row) {
            let mut parts = [[0.0; WIDE]; N];
            for (part, Stencil { after, before, span }) in parts.iter_mut().zip(&stencils) {
                let ends = [&after.row(at, row)[start..], &before.row(at, row)[start..]];
                slope(ends, *span, has_fma, part);
            }
            let third = parts.get(2).map(|part| &part[..]);
            length(&parts[0], &parts[1], third, &mut out[start..][..WIDE]);
        }
    }
}

/// Copies a box of an array into a tile, widening it.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512dq+fma", "x86_64+avx2+fma"))]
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
                let (value, none) = (values[start].into(), &vec![(); len][..]);
                fill_row(row, [none; 2], none, |(), (), ()| value);
            }
            1 => {
                let values = &values[start..start + len];
                fill_row(row, [values; 2], values, |value, _, _| value.into());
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

#[multiversion::multiversion(targets("x86_64+avx512f+avx512dq+fma", "x86_64+avx2+fma"))]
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

#[cfg(test)]
mod tests {
    use common::random::Stream;

    use super::slope;

    #[test]
    fn a_slope_has_the_bits_of_the_division() {
        let mut stream = Stream::new(0, 0);
        let spans =
            (0..500).map(|_| (stream.uniform() - 0.5) * 10_f64.powi(stream.below(20) as i32 - 10));
        for span in Vec::from_iter(spans.chain([0.1, 3.0, 1.0, 2_f64.next_down()])) {
            let mut values =
                Vec::from_iter((0..1000).map(|_| f32::from_bits(stream.word() as u32)));
            values.extend((0..1000).map(|_| stream.uniform() as f32));
            values.extend([0.0, 0.0, -0.0, f32::INFINITY, 1.0]);
            let [fused, divided] = [true, false].map(|has_fma| {
                let mut out = vec![0.0; values.len() - 1];
                slope([&values[1..], &values], span, has_fma, &mut out);
                Vec::from_iter(out.into_iter().map(|it| (!it.is_nan()).then_some(it.to_bits())))
            });
            assert!(fused == divided, "they differ for the span {span}");
        }
    }
}
