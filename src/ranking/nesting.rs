//! What weighs how much in Q and S.

use itertools::Itertools;

use crate::evidence::{Sample, count_groups};
use crate::study::Subject;

/// What counts equally.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Nesting {
    /// Each family, as on a leaderboard.
    Families,
    Lineages,
    /// Each group, with the groups of all lineages pooled.
    Groups,
}

/// The subjects of a ranking. They go by name, so that the study's order has no effect on a draw.
pub(crate) struct Nested<'a> {
    pub(super) families: Vec<Vec<&'a Subject>>,
    pub(super) nesting: Nesting,
    /// The entry of `shifted` whose samples are ranked in place of the usual ones.
    pub(super) shift: Option<&'a str>,
}

impl<'a> Nested<'a> {
    pub fn new(subjects: &[&'a Subject], nesting: Nesting) -> Self {
        let subjects = subjects
            .iter()
            .copied()
            .sorted_by_key(|subject| (&subject.object.family, &subject.object.name));
        let together = |a: &&Subject, b: &&Subject| {
            nesting != Nesting::Families || a.object.family == b.object.family
        };
        Self {
            families: subjects.collect_vec().chunk_by(together).map(<[_]>::to_vec).collect(),
            nesting,
            shift: None,
        }
    }

    pub(super) fn samples<'s>(&self, subject: &'s Subject) -> &'s [Sample] {
        subject.samples.ranked(self.shift)
    }

    /// Each subject, with its family's place and its share of the whole.
    pub(super) fn weighted(&self) -> Vec<(&'a Subject, usize, f64)> {
        let size = |subject: &Subject| match self.nesting {
            Nesting::Groups => count_groups(self.samples(subject)) as f64,
            Nesting::Families | Nesting::Lineages => 1.0,
        };
        let mut weighted = vec![];
        for (place, family) in self.families.iter().enumerate() {
            let whole = self.families.len() as f64
                * family.iter().map(|subject| size(subject)).sum::<f64>();
            weighted.extend(family.iter().map(|&subject| (subject, place, size(subject) / whole)));
        }
        weighted
    }
}
