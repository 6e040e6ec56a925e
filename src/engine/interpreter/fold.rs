//! The loops that fold a tile into totals.
//!
//! Sums run in a fixed number of lanes and a fixed order, so every processor gives the same bits,
//! and so does a tile that is read where it lies or copied first.

use std::hint::black_box;

use lang::contract::{Binary, Unary};
use lang::plan::{Fold, NodeId};

use super::kernel::{one_round_at_a_time, with_operator};
use super::walk::{Lines, Walk};

const LANES: usize = 16;
/// Doubles in one vector register.
const VECTOR: usize = 4;

/// The operators that end most sums are applied on the way, which saves a tile's trip through
/// memory. Any other is applied in a step of its own first, with the same result.
pub(super) const FUSED_UNARY: [Unary; 3] = [Unary::Abs, Unary::Square, Unary::NotFinite];
pub(super) const FUSED_BINARY: [Binary; 3] = [Binary::Multiply, Binary::Less, Binary::LessOrEqual];

/// What is folded at each point. All but `Plain` are summed.
#[derive(Clone, Copy)]
pub(super) enum Summand<Number = f64> {
    Plain(Fold),
    Unary(Unary),
    Binary(Binary),
    NumberFirst(Binary, Number),
    NumberLast(Binary, Number),
    SquaredDifference,
}

impl Summand<NodeId> {
    #[inline(always)]
    pub fn with_numbers(self, numbers: &[f64]) -> Summand {
        match self {
            Summand::Plain(fold) => Summand::Plain(fold),
            Summand::Unary(operator) => Summand::Unary(operator),
            Summand::Binary(operator) => Summand::Binary(operator),
            Summand::NumberFirst(operator, node) => Summand::NumberFirst(operator, numbers[node]),
            Summand::NumberLast(operator, node) => Summand::NumberLast(operator, numbers[node]),
            Summand::SquaredDifference => Summand::SquaredDifference,
        }
    }
}

impl Summand {
    /// Whether a finite total shows that every value behind it was finite.
    #[inline(always)]
    pub fn passes_on_non_finite(self) -> bool {
        match self {
            Summand::Plain(fold) => fold == Fold::Sum,
            Summand::Unary(operator) => operator != Unary::NotFinite,
            Summand::Binary(operator)
            | Summand::NumberFirst(operator, _)
            | Summand::NumberLast(operator, _) => operator == Binary::Multiply,
            Summand::SquaredDifference => true,
        }
    }
}

/// The totals that a tile is folded into. Along a reduced axis the walk's stride is 0.
pub(super) struct FoldTarget<'a> {
    pub totals: &'a mut [f64],
    pub offset: usize,
    pub walk: &'a Walk,
}

impl FoldTarget<'_> {
    #[inline(always)]
    pub fn is_finite(&self) -> bool {
        let (len, stride) = self.walk.row();
        let mut finite = true;
        for start in self.walk.starts(self.offset) {
            for total in &self.totals[start..=start + (len - 1) * stride] {
                finite &= total.is_finite();
            }
            if self.walk.repeats() {
                break;
            }
        }
        finite
    }
}

/// It is compiled apart from its caller, since one function of all the loops takes minutes.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512dq+fma", "x86_64+avx2+fma"))]
pub(super) fn fold<T: Copy + Into<f64>>(
    term: Summand,
    a: Lines<T>,
    b: Lines<T>,
    target: &mut FoldTarget,
) {
    const SUM: Fold = Fold::Sum;
    match term {
        Summand::Plain(fold) => with_operator!(fold, Fold: [Sum, Min, Max], |FOLD| {
            accumulate(FOLD, a, a, |a, _| a, target)
        }),
        Summand::Unary(operator) => {
            with_operator!(operator, Unary: [Abs, Square, NotFinite], |OP| {
                accumulate(SUM, a, a, |a, _| OP.apply(a), target)
            })
        }
        Summand::Binary(operator)
        | Summand::NumberFirst(operator, _)
        | Summand::NumberLast(operator, _) => {
            with_operator!(operator, Binary: [Multiply, Less, LessOrEqual], |OP| match term {
                Summand::NumberFirst(_, n) => accumulate(SUM, a, a, |a, _| OP.apply(n, a), target),
                Summand::NumberLast(_, n) => accumulate(SUM, a, a, |a, _| OP.apply(a, n), target),
                _ => accumulate(SUM, a, b, |a, b| OP.apply(a, b), target),
            });
        }
        Summand::SquaredDifference => {
            accumulate(SUM, a, b, |a, b| Unary::Square.apply(Binary::Subtract.apply(a, b)), target);
        }
    }
}

/// All bits set are a NaN, so this needs no branch.
#[inline(always)]
fn or_nan(value: f64, is_nan: bool) -> f64 {
    f64::from_bits(value.to_bits() | if is_nan { u64::MAX } else { 0 })
}

/// Unlike `f64::min` and `f64::max`, these keep a NaN.
#[inline(always)]
fn combine(fold: Fold, total: f64, value: f64) -> f64 {
    match fold {
        Fold::Sum => total + value,
        Fold::Min => or_nan(if value < total { value } else { total }, value.is_nan()),
        Fold::Max => or_nan(if value > total { value } else { total }, value.is_nan()),
    }
}

#[inline(always)]
fn accumulate<T: Copy + Into<f64>>(
    fold: Fold,
    a: Lines<T>,
    b: Lines<T>,
    term: impl Fn(f64, f64) -> f64,
    target: &mut FoldTarget,
) {
    let (totals, offset, walk) = (&mut *target.totals, target.offset, target.walk);
    let term = |a: T, b: T| term(a.into(), b.into());
    let (len, stride) = walk.row();
    if stride == 1 && walk.repeats() {
        return fold_columns(fold, &mut totals[offset..offset + len], a, b, walk.rows(), term);
    }
    for (row, start) in walk.starts(offset).enumerate() {
        let (a, b) = (a.row(row, len), b.row(row, len));
        match stride {
            0 => totals[start] = combine(fold, totals[start], fold_row(fold, a, b, term)),
            1 => {
                let [a, b] = [Lines { values: a, step: 0 }, Lines { values: b, step: 0 }];
                fold_columns(fold, &mut totals[start..start + len], a, b, 1, term);
            }
            _ => {
                for i in 0..len {
                    totals[start + i * stride] =
                        combine(fold, totals[start + i * stride], term(a[i], b[i]));
                }
            }
        }
    }
}

/// Folds each column of some rows into its own total.
#[inline(always)]
fn fold_columns<T: Copy>(
    fold: Fold,
    totals: &mut [f64],
    a: Lines<T>,
    b: Lines<T>,
    rows: usize,
    term: impl Fn(T, T) -> f64,
) {
    let done = fold_strips::<T, LANES>(fold, totals, 0, [a, b], rows, &term);
    let done = fold_strips::<T, { 2 * VECTOR }>(fold, totals, done, [a, b], rows, &term);
    let done = fold_strips::<T, 2>(fold, totals, done, [a, b], rows, &term);
    fold_strips::<T, 1>(fold, totals, done, [a, b], rows, &term);
}

/// Takes columns from `first` on, `N` at a time so that their totals stay in registers, and tells
/// where it stopped.
#[inline(always)]
fn fold_strips<T: Copy, const N: usize>(
    fold: Fold,
    totals: &mut [f64],
    mut first: usize,
    [a, b]: [Lines<T>; 2],
    rows: usize,
    term: impl Fn(T, T) -> f64,
) -> usize {
    for totals in totals[first..].as_chunks_mut::<N>().0 {
        let mut lanes = *totals;
        for row in 0..rows {
            let a = &a.values[row * a.step + first..][..N];
            let b = &b.values[row * b.step + first..][..N];
            for lane in 0..N {
                lanes[lane] = combine(fold, lanes[lane], term(a[lane], b[lane]));
            }
            one_round_at_a_time();
        }
        *totals = lanes;
        first += N;
    }
    first
}

#[inline(always)]
fn fold_row<T: Copy>(fold: Fold, a: &[T], b: &[T], term: impl Fn(T, T) -> f64) -> f64 {
    let ((a, last_a), (b, last_b)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut total = fold.neutral();
    for (&a, &b) in last_a.iter().zip(last_b) {
        total = combine(fold, total, term(a, b));
    }
    if a.is_empty() {
        return total;
    }
    let mut lanes = [fold.neutral(); LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            lanes[lane] = combine(fold, lanes[lane], term(a[lane], b[lane]));
        }
    }
    // Left to see the reduction below, the compiler would give up whole vectors in the loop above.
    let lanes = black_box(lanes);
    for lane in 0..VECTOR {
        let [a, b, c, d] =
            [lanes[lane], lanes[lane + VECTOR], lanes[lane + 2 * VECTOR], lanes[lane + 3 * VECTOR]];
        total = combine(fold, total, combine(fold, combine(fold, a, b), combine(fold, c, d)));
    }
    total
}
