//! The loops that fold a tile into totals.
//!
//! Sums run in a fixed number of lanes and a fixed order, so every processor gives the same bits,
//! and so does a tile that is read where it lies or copied first.

use std::hint::black_box;

use super::kernel::with_operator;
use super::tiles::TILE;
use super::walk::Walk;
use crate::contract::{Binary, Unary};
use crate::plan::Fold;

const LANES: usize = 16;
/// Doubles in one vector register.
const VECTOR: usize = 4;
/// Singles in one.
const WIDE: usize = 8;

/// The operators that end most sums are applied on the way, which saves a tile's trip through
/// memory. Any other is applied in a step of its own first, with the same result.
pub(super) const FUSED_UNARY: [Unary; 3] = [Unary::Abs, Unary::Square, Unary::NotFinite];
pub(super) const FUSED_BINARY: [Binary; 3] = [Binary::Multiply, Binary::Less, Binary::LessOrEqual];

/// What is folded at each point. All but `Plain` are summed.
#[derive(Clone, Copy)]
pub(super) enum Term {
    Plain(Fold),
    Unary(Unary),
    Binary(Binary),
    NumberFirst(Binary, f64),
    NumberLast(Binary, f64),
    SquaredDifference,
}

impl Term {
    /// Whether it counts the points at which one field meets a condition.
    #[inline(always)]
    fn is_count(self) -> bool {
        match self {
            Term::NumberFirst(operator, number) | Term::NumberLast(operator, number) => {
                operator != Binary::Multiply && !number.is_nan()
            }
            _ => matches!(self, Term::Unary(Unary::NotFinite)),
        }
    }
}

/// A tile as rows of adjacent values.
#[derive(Clone, Copy)]
pub(super) struct Lines<'a, T> {
    pub values: &'a [T],
    pub step: usize,
}

impl<'a, T> Lines<'a, T> {
    #[inline(always)]
    fn row(self, index: usize, len: usize) -> &'a [T] {
        &self.values[index * self.step..][..len]
    }
}

/// The totals that `len` values are folded into. Along a reduced axis the walk's stride is 0.
pub(super) struct Target<'a> {
    pub totals: &'a mut [f64],
    pub offset: usize,
    pub walk: &'a Walk,
    pub len: usize,
}

#[inline(always)]
pub(super) fn fold<T: Copy + Into<f64>>(term: Term, a: Lines<T>, b: Lines<T>, target: Target) {
    match term {
        Term::Plain(fold) => {
            with_operator!(fold, Fold: [Sum, Min, Max], |FOLD| accumulate(FOLD, a, a, |a, _| a, target))
        }
        Term::Unary(operator) => {
            with_operator!(operator, Unary: [Abs, Square, NotFinite], |OP| accumulate(Fold::Sum, a, a, |a, _| OP.apply(a), target));
        }
        Term::Binary(operator) | Term::NumberFirst(operator, _) | Term::NumberLast(operator, _) => {
            with_operator!(operator, Binary: [Multiply, Less, LessOrEqual], |OP| match term {
                Term::NumberFirst(_, number) => accumulate(Fold::Sum, a, a, |a, _| OP.apply(number, a), target),
                Term::NumberLast(_, number) => accumulate(Fold::Sum, a, a, |a, _| OP.apply(a, number), target),
                _ => accumulate(Fold::Sum, a, b, |a, b| OP.apply(a, b), target),
            });
        }
        Term::SquaredDifference => accumulate(
            Fold::Sum,
            a,
            b,
            |a, b| Unary::Square.apply(Binary::Subtract.apply(a, b)),
            target,
        ),
    }
}

/// Unlike `f64::min` and `f64::max`, these keep a NaN.
#[inline(always)]
fn combine(fold: Fold, total: f64, value: f64) -> f64 {
    // All bits set are a NaN, and this needs no branch.
    let keep_nan = |extreme: f64| {
        f64::from_bits(extreme.to_bits() | if value.is_nan() { u64::MAX } else { 0 })
    };
    match fold {
        Fold::Sum => total + value,
        Fold::Min => keep_nan(if value < total { value } else { total }),
        Fold::Max => keep_nan(if value > total { value } else { total }),
    }
}

#[inline(always)]
fn accumulate<T: Copy + Into<f64>>(
    fold: Fold,
    a: Lines<T>,
    b: Lines<T>,
    term: impl Fn(f64, f64) -> f64,
    target: Target,
) {
    let (Target { totals, offset, walk, .. }, term) =
        (target, |a: T, b: T| term(a.into(), b.into()));
    let (len, stride) = walk.row();
    for (row, start) in walk.starts(offset).enumerate() {
        let (a, b) = (a.row(row, len), b.row(row, len));
        match stride {
            0 => totals[start] = combine(fold, totals[start], fold_row(fold, a, b, term)),
            1 => fold_into(fold, &mut totals[start..start + len], a, b, term),
            _ => {
                for i in 0..len {
                    totals[start + i * stride] =
                        combine(fold, totals[start + i * stride], term(a[i], b[i]));
                }
            }
        }
    }
}

#[inline(always)]
fn fold_into<T: Copy>(
    fold: Fold,
    totals: &mut [f64],
    a: &[T],
    b: &[T],
    term: impl Fn(T, T) -> f64,
) {
    let (totals, last) = totals.as_chunks_mut::<VECTOR>();
    let ((a, last_a), (b, last_b)) = (a.as_chunks::<VECTOR>(), b.as_chunks::<VECTOR>());
    for ((totals, &a), &b) in totals.iter_mut().zip(a).zip(b) {
        let mut lanes = *totals;
        for lane in 0..VECTOR {
            lanes[lane] = combine(fold, lanes[lane], term(a[lane], b[lane]));
        }
        *totals = lanes;
        one_round_at_a_time();
    }
    for ((total, &a), &b) in last.iter_mut().zip(last_a).zip(last_b) {
        *total = combine(fold, *total, term(a, b));
    }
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

/// A tile's count takes the low bits of a tally, and each undecidable point adds this.
const UNDECIDABLE: u32 = 1 << 16;

/// Whether [`count`] has a loop for this term and these totals.
#[inline(always)]
pub(super) fn can_count(term: Term, totals: &Walk) -> bool {
    let (len, stride) = totals.row();
    term.is_count() && (stride == 0 || stride == 1 && len >= WIDE && totals.repeats())
}

/// Counts in single precision, twice as many at a time, with exactly the result of [`fold`].
/// The totals are one per row of `row` values, or one for all rows, or one per column.
#[inline(always)]
pub(super) fn count(term: Term, lines: Lines<f32>, row: usize, target: Target) {
    let tally =
        |holds: bool, value: f32| u32::from(holds) + if value.is_nan() { UNDECIDABLE } else { 0 };
    match term {
        Term::NumberFirst(operator, number) | Term::NumberLast(operator, number) => {
            // No single lies strictly between these two, so they can stand in for the number.
            let nearest = number as f32;
            let below = if f64::from(nearest) > number { nearest.next_down() } else { nearest };
            let above = if f64::from(nearest) < number { nearest.next_up() } else { nearest };
            match (matches!(term, Term::NumberFirst(..)), operator == Binary::Less) {
                (true, true) => {
                    count_where(|value| tally(below < value, value), lines, row, target)
                }
                (true, false) => {
                    count_where(|value| tally(above <= value, value), lines, row, target)
                }
                (false, true) => {
                    count_where(|value| tally(value < above, value), lines, row, target)
                }
                (false, false) => {
                    count_where(|value| tally(value <= below, value), lines, row, target)
                }
            }
        }
        _ => count_where(|value| u32::from(!value.is_finite()), lines, row, target),
    }
}

#[inline(always)]
fn count_where(
    tally: impl Fn(f32) -> u32,
    lines: Lines<f32>,
    row: usize,
    Target { totals, offset, walk, len }: Target,
) {
    let finish = |tally: u32| if tally < UNDECIDABLE { f64::from(tally as i32) } else { f64::NAN };
    let rows = len / row;

    if walk.row().1 == 0 {
        let per_total = walk.row().0 / row;
        for (index, start) in walk.starts(offset).enumerate() {
            let (mut lanes, mut sum) = ([0; WIDE], 0);
            for index in index * per_total..(index + 1) * per_total {
                let (long, rest) = lines.row(index, row).as_chunks::<{ 4 * WIDE }>();
                let (wide, last) = rest.as_chunks::<WIDE>();
                for values in long {
                    for values in values.as_chunks().0 {
                        add(&mut lanes, values, &tally);
                    }
                    one_round_at_a_time();
                }
                for values in wide {
                    add(&mut lanes, values, &tally);
                    one_round_at_a_time();
                }
                for &value in last {
                    sum += tally(value);
                    one_round_at_a_time();
                }
            }
            sum += black_box(lanes).iter().sum::<u32>();
            totals[start] += finish(sum);
        }
        return;
    }
    let totals = &mut totals[offset..offset + row];
    // The last vector of a row overlaps the one before it, and adds only the columns that are new.
    for new in (0..row).step_by(WIDE) {
        let first = new.min(row - WIDE);
        let mut lanes = [0; WIDE];
        for index in 0..rows {
            add(
                &mut lanes,
                lines.values[index * lines.step + first..]
                    .first_chunk()
                    .expect("a row is at least a vector long"),
                &tally,
            );
            one_round_at_a_time();
        }
        let (lanes, totals) = (black_box(lanes), &mut totals[first..first + WIDE]);
        for lane in 0..WIDE {
            totals[lane] += finish(if first + lane < new { 0 } else { lanes[lane] });
        }
    }
}

#[inline(always)]
fn add(lanes: &mut [u32; WIDE], values: &[f32; WIDE], tally: impl Fn(f32) -> u32) {
    for lane in 0..WIDE {
        lanes[lane] += tally(values[lane]);
    }
}

/// Keeps the compiler from vectorising a loop across its rounds, when each round is a vector already.
#[inline(always)]
fn one_round_at_a_time() {
    black_box(());
}

const _: () = assert!(TILE < UNDECIDABLE as usize);
