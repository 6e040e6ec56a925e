//! Winner sets among some methods' trials: those of a leaderboard, or those of an analysis that asks
//! "what if?".

use itertools::Itertools;

use super::nesting::Nested;
use super::outcomes::Outcomes;
use super::picks::{Picks, SoundTests};
use super::sound::{Estimates, ExpectedSupport, PairTests, RISK, Shortfall};
use super::standing::{Comparison, Endpoint, Lead, Standing};
use crate::evidence::{Sample, Verdict};
use crate::study::{Bootstrap, Inference, Subject};
use crate::trial::Audited;

pub(crate) struct Contest<'a> {
    nested: Nested<'a>,
    seeds: Vec<usize>,
    /// By the id of a subject, then by run and claim.
    trials: Vec<Vec<Vec<&'a Audited<'a>>>>,
    pub(super) outcomes: Outcomes,
}

/// The standing of each method.
pub(crate) struct Decision {
    /// A method with a q that is not finite has none.
    pub q: Vec<Option<Standing>>,
    pub s: Vec<Standing>,
    pub comparison: Comparison,
}

/// What the sound tests find. In the decision, S has the interval that holds the radii fixed, and the
/// winners of expected support.
pub(super) struct SoundDecision<'a> {
    pub decision: Decision,
    pub expected: Vec<Standing>,
    tests: SoundTests<'a>,
}

impl<'a> Contest<'a> {
    /// `seeds` tells how many runs each method has. `trials` gives a subject's trials by run, with
    /// the runs of all methods counted in turn, and then by claim.
    pub fn new(
        nested: Nested<'a>,
        seeds: Vec<usize>,
        settings: Bootstrap,
        trials: impl Fn(&Subject) -> Vec<Vec<&'a Audited<'a>>>,
    ) -> Self {
        let mut by_id = vec![];
        for subject in nested.families.iter().flatten() {
            by_id.resize(by_id.len().max(subject.id + 1), vec![]);
            by_id[subject.id] = trials(subject);
        }
        let outcomes = Outcomes::new(&nested, seeds.clone(), settings, |subject, run, sample| {
            outcome(&by_id[subject.id][run], sample)
        });
        Self { nested, seeds, trials: by_id, outcomes }
    }

    /// By the inference that the study asks for.
    pub fn picks(&self) -> Picks {
        if let Some(tests) = self.reusable_tests() {
            return tests.picks(&self.everyone(), None);
        }
        let Decision { q, s, comparison } = self.decide_as_the_paper();
        let q = q.iter().positions(|q| q.is_some_and(|q| q.wins)).collect();
        Picks { q, s: s.iter().positions(|s| s.wins).collect(), comparison }
    }

    /// Tests that also serve any part of it, unless the study asks for the paper's bootstrap.
    pub fn reusable_tests(&self) -> Option<SoundTests<'a>> {
        (self.outcomes.settings.inference() == Inference::Sound).then(|| self.tests())
    }

    pub(super) fn decide_as_the_paper(&self) -> Decision {
        let draws = self.outcomes.draws();
        let q = self.by_accuracy(|methods| draws.standings(Endpoint::Q, methods));
        let s = draws.standings(Endpoint::S, &self.everyone());
        let comparison = Comparison::of_standings(q.iter().copied().zip(s.iter().copied()));
        Decision { q, s, comparison }
    }

    fn tests(&self) -> SoundTests<'a> {
        let is_random = |method| self.of_method(method).any(|it| it.trial.run.seed.is_some());
        let are_random = (0..self.seeds.len()).map(is_random).collect_vec();
        let accuracy =
            Estimates { are_random: are_random.clone(), ..self.outcomes.estimates(Endpoint::Q) };
        let mut all = self.trials.iter().flatten().flatten();
        let support = all.all(|it| it.trial.criterion.standard.fdr().is_none()).then(|| {
            let (seeds, settings) = (self.seeds.clone(), self.outcomes.settings.sound());
            let trials = |subject: &Subject| self.trials[subject.id].clone();
            ExpectedSupport::new(&self.nested, seeds, are_random, settings, trials)
        });
        let failures = |method| {
            let failed = self
                .of_method(method)
                .filter(|it| it.failures_on(self.nested.shift).next().is_some());
            failed.map(|it| it.trial.subject.id).collect()
        };
        SoundTests {
            accuracy: PairTests::new(accuracy),
            support: support.map(|(estimates, support)| (PairTests::new(estimates), support)),
            subjects: self.nested.families.iter().flatten().map(|subject| subject.id).collect(),
            failures: (0..self.seeds.len()).map(failures).collect(),
        }
    }

    pub(super) fn decide_soundly(&self) -> SoundDecision<'a> {
        let (everyone, tests) = (self.everyone(), self.tests());
        let picks = tests.picks(&everyone, None);
        let q = self.by_accuracy(|methods| tests.accuracy.estimates.standings(methods, &picks.q));
        let mut s = self.outcomes.estimates(Endpoint::S).standings(&everyone, &picks.s);
        // The paper's sums give the values, so that they are the same to the last bit under either inference.
        s.iter_mut().zip(self.outcomes.supports()).for_each(|(s, value)| s.value = value);
        let expected = match &tests.support {
            Some((support, _)) => support.estimates.standings(&everyone, &picks.s),
            None => s
                .iter()
                .map(|&s| Standing { lower: 0.0, upper: 1.0, degenerate: false, ..s })
                .collect(),
        };
        SoundDecision { decision: Decision { q, s, comparison: picks.comparison }, expected, tests }
    }

    fn of_method(&self, method: usize) -> impl Iterator<Item = &&'a Audited<'a>> {
        let first = self.seeds[..method].iter().sum();
        let runs = self
            .trials
            .iter()
            .flat_map(move |runs| runs.iter().skip(first).take(self.seeds[method]));
        runs.flatten()
    }

    fn everyone(&self) -> Vec<usize> {
        (0..self.seeds.len()).collect()
    }

    /// Has the methods that have a Q ranked.
    fn by_accuracy(&self, rank: impl FnOnce(&[usize]) -> Vec<Standing>) -> Vec<Option<Standing>> {
        let values = self.outcomes.values(Endpoint::Q);
        let mut standings =
            rank(&values.iter().positions(|q| q.is_finite()).collect_vec()).into_iter();
        let standing =
            |value: f64| Some(Standing { value, ..value.is_finite().then(|| standings.next())?? });
        values.into_iter().map(standing).collect()
    }
}

impl SoundDecision<'_> {
    pub fn accuracy_lead(&self, pair: [usize; 2]) -> Lead {
        self.tests.accuracy.estimates.lead(pair, false, RISK / 2.0)
    }

    /// A lead in expected support, and whether the swap test bears its sign out.
    pub fn expected_lead(&self, [a, b]: [usize; 2]) -> Option<(Lead, bool)> {
        let (PairTests { estimates, .. }, support) = self.tests.support.as_ref()?;
        let lead = estimates.lead([a, b], false, RISK / 2.0);
        Some((
            lead,
            support.swap_test(estimates, if lead.value > 0.0 { [a, b] } else { [b, a] })
                <= RISK / 2.0,
        ))
    }

    /// What would tell the two best winners apart: those by support if there are two, or else those by accuracy.
    pub fn shortfall(&self) -> Option<Shortfall> {
        let of = |estimates: &Estimates, winners: Vec<usize>| {
            let risk = RISK / (winners.len() * (estimates.seeds.len() - 1)) as f64;
            let mut best_first = winners
                .into_iter()
                .sorted_by(|&a, &b| estimates.value(b).total_cmp(&estimates.value(a)));
            estimates.shortfall(best_first.next_array()?, risk)
        };
        let by_support = self.expected.iter().positions(|s| s.wins).collect_vec();
        match by_support.len() {
            0 => None,
            1 => of(
                &self.tests.accuracy.estimates,
                self.decision.q.iter().positions(|q| q.is_some_and(|q| q.wins)).collect(),
            ),
            _ => of(&self.tests.support.as_ref()?.0.estimates, by_support),
        }
    }
}

/// A sample's q, and its W as a mean over these trials of one run.
pub(crate) fn outcome(claims: &[&Audited], sample: &Sample) -> [f64; 2] {
    let supported =
        claims.iter().filter(|claim| claim.trial.ruling(sample).verdict == Verdict::Supported);
    let q = claims[0].artifact.accuracy(sample.position).unwrap_or(f64::NAN);
    [q, supported.count() as f64 / claims.len() as f64]
}
