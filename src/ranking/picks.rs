//! Whom accuracy and support pick by the sound tests, among all of a contest or a part of it.

use itertools::Itertools;

use super::nesting::Nested;
use super::sound::{ExpectedSupport, PairTests};
use super::standing::Comparison;

/// Methods go by their places in the contest.
pub(crate) struct Picks {
    pub q: Vec<usize>,
    pub s: Vec<usize>,
    pub comparison: Comparison,
}

pub(crate) struct SoundTests<'a> {
    pub(super) accuracy: PairTests,
    /// Absent under `selection`, for which no sound test is known.
    pub(super) support: Option<(PairTests, ExpectedSupport<'a>)>,
    /// The id of each lineage's subject.
    pub(super) subjects: Vec<usize>,
    /// For each method, the subjects on which its guarantee has failed.
    pub(super) failures: Vec<Vec<usize>>,
}

impl SoundTests<'_> {
    /// Among some `methods`, on a `part` of the subjects or else on all.
    pub fn picks(&self, methods: &[usize], part: Option<&Nested>) -> Picks {
        let weighted = part.map(|part| {
            let place = |id: usize| self.subjects.iter().position(|&known| known == id);
            let all = part.weighted().into_iter();
            all.filter_map(|(it, family, weight)| Some((place(it.id)?, family, weight)))
                .collect_vec()
        });
        let narrowed =
            |all: &PairTests| Some(PairTests::new(all.estimates.of_part(weighted.as_ref()?)));
        let accuracy = narrowed(&self.accuracy);
        let accuracy = accuracy.as_ref().unwrap_or(&self.accuracy);
        let have_q = methods.iter().copied().filter(|&it| accuracy.estimates.value(it).is_finite());
        let have_q = have_q.collect_vec();
        let q = accuracy.winners(&have_q, |_| 0.0);

        let counts =
            |id: &usize| part.is_none_or(|it| it.families.iter().flatten().any(|it| it.id == *id));
        let eligible = methods.iter().copied().filter(|&it| !self.failures[it].iter().any(counts));
        let s = self.support.as_ref().map_or(vec![], |(all, support)| {
            let tests = narrowed(all);
            let tests = tests.as_ref().unwrap_or(all);
            tests.winners(&eligible.collect_vec(), |pair| support.swap_test(&tests.estimates, pair))
        });
        let wins = methods.iter().map(|it| (q.contains(it), s.contains(it))).collect_vec();
        let comparison = match Comparison::of(&wins) {
            _ if s.is_empty() || have_q.len() < methods.len() => Comparison::Unavailable,
            // Two rankings that tell no method from another do not agree on anything.
            Comparison::Match if s.len() == methods.len() => Comparison::Unresolved,
            comparison => comparison,
        };
        Picks { q, s, comparison }
    }
}
