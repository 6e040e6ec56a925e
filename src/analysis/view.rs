//! Ways to average the same verdicts.

use std::fmt;

use itertools::Itertools;

use crate::evidence::count_groups;
use crate::ranking::{Nesting, Scope};
use crate::study::{Study, Subject};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ReportingView {
    AllSeeds(Nesting),
    /// Each method's seed at this position. One with fewer seeds starts again from its first.
    Seed(usize),
}

impl ReportingView {
    pub const DECLARED: Self = Self::AllSeeds(Nesting::Families);

    /// The aggregations that differ from the declared one on this scope.
    pub fn aggregations(scope: &Scope) -> Vec<Self> {
        let (families, lineages) = (families(scope).len(), scope.subjects.len());
        let nestings = [
            (1 < families && families < lineages).then_some(Nesting::Lineages),
            (1 < lineages).then_some(Nesting::Groups),
        ];
        nestings.into_iter().flatten().map(Self::AllSeeds).collect()
    }

    /// A view for each seed position, if some method has several seeds.
    pub fn seeds(study: &Study, scope: &Scope) -> Vec<Self> {
        let counts = scope.methods.iter().map(|&method| study.methods[method].seeds.len());
        (0..counts.filter(|&count| count > 1).max().unwrap_or(0)).map(Self::Seed).collect()
    }

    pub fn nesting(self) -> Nesting {
        match self {
            Self::AllSeeds(nesting) => nesting,
            Self::Seed(_) => Nesting::Families,
        }
    }

    /// The ids of the method's runs that count.
    pub fn runs(self, subject: &Subject, method: usize) -> Vec<usize> {
        let runs = subject.runs.iter().positions(|run| run.method == method).collect_vec();
        match self {
            Self::AllSeeds(_) => runs,
            Self::Seed(position) => vec![runs[position % runs.len()]],
        }
    }

    /// A subject's share in a mean over the scope's evaluation samples.
    pub fn weight(self, scope: &Scope, subject: &Subject) -> f64 {
        let all = scope.subjects.iter();
        let groups = |subject: &Subject| count_groups(subject.samples.ranked(None));
        match self.nesting() {
            Nesting::Families => {
                let same_family = all.filter(|other| other.object.family == subject.object.family);
                1.0 / (families(scope).len() * same_family.count()) as f64
            }
            Nesting::Lineages => 1.0 / all.len() as f64,
            Nesting::Groups => {
                groups(subject) as f64 / all.copied().map(groups).sum::<usize>() as f64
            }
        }
    }
}

pub(super) fn families<'a>(scope: &Scope<'a>) -> Vec<&'a str> {
    scope.subjects.iter().map(|subject| subject.object.family.as_str()).unique().collect()
}

impl fmt::Display for ReportingView {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::AllSeeds(Nesting::Families) => f.write_str("as declared"),
            Self::AllSeeds(Nesting::Lineages) => f.write_str("lineages weighted equally"),
            Self::AllSeeds(Nesting::Groups) => f.write_str("groups weighted equally"),
            Self::Seed(position) => write!(f, "seed position {}", position + 1),
        }
    }
}
