//! Where a case's truth must lie to count as separated from the boundaries, or as near one.

use lang::contract::{End, Interval, Sets};

pub(super) struct Zone {
    /// A truth in here makes a case.
    pub accepted: Interval,
    /// The bounded part in which a constructed case should lie if it can. A coordinate that moves
    /// in steps may have no value there.
    pub preferred: Interval,
}

impl Zone {
    /// The part of a set that keeps clear of its ends, unless the coordinate's `range` misses the
    /// set. It depends on the references' `truths` and on no radius, so an oracle can fail it.
    pub fn separated(set: &Interval, range: [f64; 2], truths: &[f64]) -> Option<Self> {
        let width = set.upper.at.min(range[1]) - set.lower.at.max(range[0]);
        if width < 0.0 {
            return None;
        }
        let scale = scale(set, truths);
        let clearance = (scale / 10.0).min(width / 4.0);
        let inward = |end: &End, by: f64| End { at: end.at + by, closed: end.closed };
        let (lower, upper) = (inward(&set.lower, clearance), inward(&set.upper, -clearance));
        // A case far out in an unbounded set would widen the controls' regions, and flatter them.
        let span = match (lower.at.is_finite(), upper.at.is_finite()) {
            (true, false) => [lower.at, lower.at + 2.0 * scale],
            (false, true) => [upper.at - 2.0 * scale, upper.at],
            _ => [lower.at, upper.at],
        };
        let closed = |at| End { at, closed: true };
        let preferred =
            Interval { lower: closed(span[0].max(range[0])), upper: closed(span[1].min(range[1])) };
        Some(Self { accepted: Interval { lower, upper }, preferred })
    }

    /// A zone at each finite end of the focal set: within half the oracle's radius of it, or else
    /// in the gap beside it.
    pub fn near(sets: &Sets, radius: f64) -> Vec<Self> {
        let (inside, outside) = (radius / 2.0, sets.gap.max(radius / 2.0));
        let (lower, upper) = (sets.focal.lower.at, sets.focal.upper.at);
        let ends = [
            (lower, open(lower - outside, lower + inside)),
            (upper, open(upper - inside, upper + outside)),
        ];
        let zone = |(at, accepted)| Self { accepted, preferred: open(at - inside, at + inside) };
        ends.into_iter().filter(|(at, _)| at.is_finite() && outside > 0.0).map(zone).collect()
    }

    /// The point that lies this `part` of the way through the preferred interval.
    pub fn aim(&self, part: f64) -> f64 {
        self.preferred.lower.at + part * (self.preferred.upper.at - self.preferred.lower.at)
    }
}

fn open(lower: f64, upper: f64) -> Interval {
    Interval { lower: End { at: lower, closed: false }, upper: End { at: upper, closed: false } }
}

/// The truths' standard deviation. If they are all equal: their distance from the set's nearer
/// end, or else 1.
fn scale(set: &Interval, truths: &[f64]) -> f64 {
    let count = truths.len() as f64;
    let offsets = || truths.iter().map(|truth| truth - truths[0]);
    let mean = offsets().sum::<f64>() / count;
    let deviation = (offsets().map(|offset| (offset - mean).powi(2)).sum::<f64>() / count).sqrt();
    let [below, above] = set.room([truths[0]; 2]).map(f64::abs);
    let sizes = [deviation, below.min(above)];
    sizes.into_iter().find(|size| size.is_normal()).unwrap_or(1.0)
}
