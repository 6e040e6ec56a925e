//! The focal set and its complements: as written, and as the verdict uses them.

use std::fmt;
use std::sync::Arc;

use common::diagnostic::Span;

use super::{Term, Unit};

#[derive(Clone, Debug)]
pub struct Sets {
    pub focal: Interval,
    pub gap: f64,
    pub complements: Vec<(String, Interval)>,
}

/// The focal set, or a complement with its place among them.
pub type PlacedSet<'a> = (Option<usize>, &'a Interval);

impl Sets {
    /// The focal set comes first.
    pub fn all(&self) -> impl Iterator<Item = PlacedSet<'_>> + Clone {
        let complements = self.complements.iter().enumerate().map(|(at, (_, set))| (Some(at), set));
        std::iter::once((None, &self.focal)).chain(complements)
    }

    pub fn holding(&self, value: f64) -> Option<PlacedSet<'_>> {
        self.all().find(|(_, set)| set.contains(&value))
    }
}

#[derive(Clone, Debug)]
pub struct Interval<T = f64> {
    pub lower: End<T>,
    pub upper: End<T>,
}

#[derive(Clone, Debug)]
pub struct End<T = f64> {
    pub at: T,
    pub closed: bool,
}

impl<T> Interval<T> {
    pub fn map<U>(&self, convert: impl Fn(&T) -> U) -> Interval<U> {
        let end = |end: &End<T>| End { at: convert(&end.at), closed: end.closed };
        Interval { lower: end(&self.lower), upper: end(&self.upper) }
    }
}

impl<T: PartialOrd> Interval<T> {
    pub fn contains(&self, value: &T) -> bool {
        (*value > self.lower.at || self.lower.closed && *value == self.lower.at)
            && (*value < self.upper.at || self.upper.closed && *value == self.upper.at)
    }

    /// Whether all of this interval lies below all of the other.
    pub fn is_below(&self, other: &Self) -> bool {
        self.upper.at < other.lower.at
            || self.upper.at == other.lower.at && !(self.upper.closed && other.lower.closed)
    }
}

impl Interval {
    /// How far a region stays inside the lower end and inside the upper one.
    pub fn room(&self, [lower, upper]: [f64; 2]) -> [f64; 2] {
        [lower - self.lower.at, self.upper.at - upper]
    }

    /// The same, without its ends.
    pub fn interior(&self) -> Self {
        let [lower, upper] = self.ends().map(|at| End { at, closed: false });
        Self { lower, upper }
    }

    pub fn ends(&self) -> [f64; 2] {
        [self.lower.at, self.upper.at]
    }

    pub fn show(&self, unit: &Unit) -> String {
        self.map(|&end| unit.show(end)).to_string()
    }
}

impl fmt::Display for Interval<String> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let open = if self.lower.closed { '[' } else { '(' };
        let close = if self.upper.closed { ']' } else { ')' };
        write!(f, "{open}{}, {}{close}", self.lower.at, self.upper.at)
    }
}

/// The sets as the claim states them, in the coordinate's unit.
#[derive(Clone, Debug)]
pub struct WrittenSets {
    pub focal: WrittenInterval,
    pub gap: Option<Bound>,
    /// Each is `below`, `above`, or a name with its interval. Absent if there is no clause.
    pub complements: Option<Vec<(Span, Option<WrittenInterval>)>>,
}

impl WrittenSets {
    /// Every end of an interval, and the gap.
    pub fn bounds(&self) -> impl Iterator<Item = &Bound> {
        let spelt_out = self.complements.iter().flatten().filter_map(|(_, set)| set.as_ref());
        let intervals = spelt_out.chain([&self.focal]);
        intervals.flat_map(|set| [&set.ends.lower.at, &set.ends.upper.at]).chain(&self.gap)
    }
}

#[derive(Clone, Debug)]
pub struct WrittenInterval {
    pub ends: Interval<Bound>,
    pub span: Span,
}

/// A number that may depend on pilots, and on nothing else.
#[derive(Clone, Debug)]
pub struct Bound {
    pub term: Arc<Term>,
    pub span: Span,
}
