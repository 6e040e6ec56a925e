//! Counts in single precision, twice as many values at a time as [`super::fold`] and with exactly
//! its result. These loops handle finite values only, and leave any other tile to it.

use std::hint::black_box;

use lang::contract::Binary;

use super::fold::{FoldTarget, Summand};
use super::kernel::one_round_at_a_time;
use super::walk::Lines;

/// Singles in one vector register.
const WIDE: usize = 8;

/// What has been seen of some values, lane by lane.
#[derive(Clone, Copy)]
struct LaneCounts<const N: usize> {
    counts: [u32; N],
    /// The largest magnitude, as bits. Infinities and NaN are the largest of all.
    largest: [u32; N],
}

impl<const N: usize> LaneCounts<N> {
    const EMPTY: Self = Self { counts: [0; N], largest: [0; N] };

    #[inline(always)]
    fn add(&mut self, values: &[f32], holds: impl Fn(f32) -> bool) {
        let values = &values[..N];
        #[allow(
            clippy::needless_range_loop,
            reason = "this form becomes one vector instruction a step"
        )]
        for lane in 0..N {
            self.counts[lane] += u32::from(holds(values[lane]));
            self.largest[lane] = self.largest[lane].max(values[lane].abs().to_bits());
        }
        one_round_at_a_time();
    }

    #[inline(always)]
    fn is_finite(&self) -> bool {
        let mut finite = true;
        for largest in black_box(self.largest) {
            finite &= largest < f32::INFINITY.to_bits();
        }
        finite
    }
}

/// Whether every value in `rows` rows of `len` is finite.
#[inline(always)]
pub(super) fn all_finite(lines: Lines<f32>, rows: usize, len: usize) -> bool {
    let mut tally = LaneCounts::<{ 4 * WIDE }>::EMPTY;
    if len < 4 * WIDE {
        return (0..rows).all(|row| lines.row(row, len).iter().all(|value| value.is_finite()));
    }
    for row in 0..rows {
        let values = lines.row(row, len);
        for values in values.as_chunks::<{ 4 * WIDE }>().0 {
            tally.add(values, |_| false);
        }
        // Looking at a value twice does no harm here.
        tally.add(&values[len - 4 * WIDE..], |_| false);
    }
    tally.is_finite()
}

/// Adds the points at which a comparison with a number holds, and tells whether it did so. It
/// declines other terms, and tiles that hold a non-finite value. `counts` is room for a tile.
#[inline(always)]
pub(super) fn count(
    term: Summand,
    lines: Lines<f32>,
    counts: &mut [u32],
    target: &mut FoldTarget,
) -> bool {
    let (Summand::NumberFirst(operator, number) | Summand::NumberLast(operator, number)) = term
    else {
        return false;
    };
    // No single lies strictly between these two, so they can stand in for the number.
    let nearest = number as f32;
    let below = if f64::from(nearest) > number { nearest.next_down() } else { nearest };
    let above = if f64::from(nearest) < number { nearest.next_up() } else { nearest };
    match (term, operator) {
        _ if number.is_nan() => false,
        (Summand::NumberFirst(..), Binary::Less) => {
            count_where(|value| below < value, lines, counts, target)
        }
        (Summand::NumberFirst(..), Binary::LessOrEqual) => {
            count_where(|value| above <= value, lines, counts, target)
        }
        (_, Binary::Less) => count_where(|value| value < above, lines, counts, target),
        (_, Binary::LessOrEqual) => count_where(|value| value <= below, lines, counts, target),
        _ => false,
    }
}

#[inline(always)]
fn count_where(
    holds: impl Fn(f32) -> bool + Copy,
    lines: Lines<f32>,
    counts: &mut [u32],
    target: &mut FoldTarget,
) -> bool {
    let (walk, (len, stride)) = (target.walk, target.walk.row());
    let rows = walk.rows();
    if stride == 0 {
        for (row, count) in counts[..rows].iter_mut().enumerate() {
            let Some(found) = count_row(holds, lines.row(row, len)) else { return false };
            *count = found;
        }
        for (start, &count) in walk.starts(target.offset).zip(&*counts) {
            target.totals[start] += f64::from(count as i32);
        }
        return true;
    }
    if stride != 1 || len < 2 * WIDE || !walk.repeats() {
        return false;
    }
    // Each column has its total. The last columns overlap those before, and are counted again.
    for first in (0..len).step_by(2 * WIDE) {
        let first = first.min(len - 2 * WIDE);
        let mut tally = LaneCounts::<{ 2 * WIDE }>::EMPTY;
        for row in 0..rows {
            tally.add(&lines.values[row * lines.step + first..], holds);
        }
        if !tally.is_finite() {
            return false;
        }
        counts[first..first + 2 * WIDE].copy_from_slice(&tally.counts);
    }
    for (total, &count) in target.totals[target.offset..][..len].iter_mut().zip(&*counts) {
        *total += f64::from(count as i32);
    }
    true
}

#[inline(always)]
fn count_row(holds: impl Fn(f32) -> bool + Copy, values: &[f32]) -> Option<u32> {
    let (wide, last) = values.as_chunks::<{ 4 * WIDE }>();
    let (mut tally, mut rest) = (LaneCounts::<{ 4 * WIDE }>::EMPTY, LaneCounts::<1>::EMPTY);
    for values in wide {
        tally.add(values, holds);
    }
    for value in last.chunks(1) {
        rest.add(value, holds);
    }
    (tally.is_finite() && rest.is_finite())
        .then_some(black_box(tally.counts).iter().sum::<u32>() + rest.counts[0])
}
