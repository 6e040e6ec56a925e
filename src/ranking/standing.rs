//! What either kind of inference says of a method, of a pair, and of two winner sets.

use serde::{Deserialize, Serialize};

use crate::document::numbers::nan_if_null;

#[derive(Clone, Copy)]
pub(super) enum Endpoint {
    Q,
    S,
}

impl Endpoint {
    pub const COUNT: usize = 2;

    /// The least and the most that it can be.
    pub fn range(self) -> [f64; 2] {
        match self {
            Self::Q => [f64::NEG_INFINITY, 0.0],
            Self::S => [0.0, 1.0],
        }
    }
}

/// Equal means can differ by the rounding of their sums. This much of a difference counts as none.
pub(super) fn rounding(a: f64, b: f64) -> f64 {
    1e-12 * a.abs().max(b.abs())
}

/// One method on one endpoint.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Standing {
    #[serde(deserialize_with = "nan_if_null")]
    pub value: f64,
    #[serde(deserialize_with = "nan_if_null")]
    pub lower: f64,
    #[serde(deserialize_with = "nan_if_null")]
    pub upper: f64,
    /// Methods that tie share the better rank.
    pub rank: usize,
    /// All groups and seeds agree, so the interval says nothing about uncertainty.
    pub degenerate: bool,
    /// It is not written, since a leaderboard lists its winners by name.
    #[serde(skip)]
    pub wins: bool,
}

impl Standing {
    /// From each method's value and the half width of its interval. All of them still win.
    pub(super) fn of_all(endpoint: Endpoint, estimates: &[(f64, f64)]) -> Vec<Self> {
        let [least, most] = endpoint.range();
        let standing = |&(value, width): &(f64, f64)| Standing {
            value,
            lower: (value - width).clamp(least, most),
            upper: (value + width).clamp(least, most),
            rank: 1 + estimates
                .iter()
                .filter(|&&(other, _)| other - value > rounding(other, value))
                .count(),
            degenerate: width == 0.0,
            wins: true,
        };
        estimates.iter().map(standing).collect()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Comparison {
    Disjoint,
    Match,
    #[default]
    Unresolved,
    /// A method has no Q, or support can pick none.
    Unavailable,
}

impl Comparison {
    pub const ALL: [Self; 4] = [Self::Disjoint, Self::Match, Self::Unresolved, Self::Unavailable];

    pub fn name(self) -> &'static str {
        match self {
            Self::Disjoint => "disjoint",
            Self::Match => "match",
            Self::Unresolved => "unresolved",
            Self::Unavailable => "unavailable",
        }
    }

    /// Compares the winner sets, given each method's Q, if it has one, and its S.
    pub(super) fn of_standings(all: impl Iterator<Item = (Option<Standing>, Standing)>) -> Self {
        let wins: Option<Vec<_>> = all.map(|(q, s)| Some((q?.wins, s.wins))).collect();
        wins.map_or(Self::Unavailable, |wins| Self::of(&wins))
    }

    /// Compares the winner sets, given whether each method wins on Q and on S.
    pub(super) fn of(wins: &[(bool, bool)]) -> Self {
        if wins.iter().all(|(q, s)| q == s) {
            Self::Match
        } else if wins.iter().any(|&(q, s)| q && s) {
            Self::Unresolved
        } else {
            Self::Disjoint
        }
    }
}

/// One method's endpoint less another's, with its paired 95% interval.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Lead {
    #[serde(deserialize_with = "nan_if_null")]
    pub value: f64,
    #[serde(deserialize_with = "nan_if_null")]
    pub lower: f64,
    #[serde(deserialize_with = "nan_if_null")]
    pub upper: f64,
}

/// Where an interval lies against a band around 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reading {
    Within,
    Beyond,
    Unresolved,
}

impl Lead {
    pub(super) fn around(value: f64, half_width: f64) -> Self {
        Self { value, lower: value - half_width, upper: value + half_width }
    }

    pub fn against(self, band: f64) -> Reading {
        if -band <= self.lower && self.upper <= band {
            Reading::Within
        } else if self.lower > band || self.upper < -band {
            Reading::Beyond
        } else {
            Reading::Unresolved
        }
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::Comparison;

    /// The Q and S winners of the paper's 16 records (appendix B.2), one letter to a method.
    #[test]
    fn the_papers_records_are_9_disjoint_4_matching_and_3_unresolved() {
        let records = "O:V O:V F:F F:FP U:U U:U S:E S:C S:E S:S SE:SEC SE:C RD:E RD:G RDG:GE RDG:E";
        let compare = |record: &str| {
            let (q, s) = record.split_once(':').unwrap();
            let wins = "OVFPUSECRDG".chars().map(|method| (q.contains(method), s.contains(method)));
            Comparison::of(&wins.collect_vec()).name()
        };
        let counts = records.split(' ').map(compare).counts();
        assert_eq!((counts["disjoint"], counts["match"], counts["unresolved"]), (9, 4, 3));
    }
}
