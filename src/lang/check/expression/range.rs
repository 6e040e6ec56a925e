//! Interval arithmetic: the least and greatest values that an expression can take.

use crate::contract::{Binary, Term, Unary};

pub(super) type ValueRange = [f64; 2];

pub(super) const ANY: ValueRange = [f64::NEG_INFINITY, f64::INFINITY];
pub(super) const UNIT: ValueRange = [0.0, 1.0];

/// The smallest range that holds these values.
pub(super) fn hull(values: impl IntoIterator<Item = f64>) -> ValueRange {
    let widen = |[low, high]: ValueRange, value: f64| {
        if value.is_nan() { ANY } else { [low.min(value), high.max(value)] }
    };
    values.into_iter().fold([f64::INFINITY, f64::NEG_INFINITY], widen)
}

pub(super) fn of_constant(term: &Term) -> Option<ValueRange> {
    term.table().map(|table| hull(term.extent.crop(&table).values()))
}

/// Of a sum of any number of values, nothing is known but the sign.
pub(super) fn of_sum([low, high]: ValueRange) -> ValueRange {
    [if low >= 0.0 { 0.0 } else { ANY[0] }, if high <= 0.0 { 0.0 } else { ANY[1] }]
}

pub(super) fn unary(operator: Unary, [low, high]: ValueRange) -> ValueRange {
    let ends = |low: f64| hull([operator.apply(low), operator.apply(high)]);
    match operator {
        Unary::Abs | Unary::Square if low < 0.0 && high > 0.0 => [0.0, ends(low)[1]],
        Unary::Negate | Unary::Exp | Unary::Abs | Unary::Square => ends(low),
        Unary::Sqrt | Unary::Log | Unary::Log10 => ends(low.max(0.0)),
        Unary::Sin | Unary::Cos => [-1.0, 1.0],
        Unary::Not | Unary::NotFinite | Unary::Missing => UNIT,
    }
}

pub(super) fn binary(operator: Binary, a: ValueRange, b: ValueRange) -> ValueRange {
    let corners = || {
        // An infinite end is a limit that is never reached, so 0 times it is 0.
        let corner = |a: f64, b: f64| {
            let is_zero = operator == Binary::Multiply && (a == 0.0 || b == 0.0);
            if is_zero { 0.0 } else { operator.apply(a, b) }
        };
        hull(a.into_iter().flat_map(|a| b.map(|b| corner(a, b))))
    };
    match operator {
        Binary::Add => hull([a[0] + b[0], a[1] + b[1]]),
        Binary::Subtract => hull([a[0] - b[1], a[1] - b[0]]),
        Binary::Multiply => corners(),
        Binary::Divide if b[0] > 0.0 || b[1] < 0.0 => corners(),
        Binary::Power if a[0] >= 0.0 => corners(),
        Binary::Divide | Binary::Power => ANY,
        _ => UNIT,
    }
}
