//! What a manipulation does to Q and S on one leaderboard, by the leaderboard's own bootstrap.

use std::collections::HashMap;

use itertools::Itertools;

use super::bench::{Case, Change, Changes};
use super::manipulation::Manipulation;
use crate::evidence::Sample;
use crate::ranking::{Contest, Lead, Nesting, Reading, Scope};
use crate::study::{Role, Study, Subject};

/// One manipulation on one leaderboard.
pub(super) struct Experiment<'a> {
    pub manipulation: Manipulation,
    /// The objects and claims to which it applies.
    pub contracts: Vec<[&'a str; 2]>,
    /// The others, each with the reason.
    pub left_out: Vec<([&'a str; 2], &'static str)>,
    /// By method. Empty if it applies to nothing.
    pub effects: Vec<Effect>,
    /// Over the methods for which it is valid, if there are any.
    pub overall: Option<Effect>,
}

/// After less before, as a mean over some methods.
pub(super) struct Effect {
    pub methods: Vec<usize>,
    /// Before the manipulation, on the contracts to which it applies.
    pub s: f64,
    /// Absent if an altered sample has no accuracy.
    pub delta_q: Option<Lead>,
    /// Absent if the manipulation is invalid.
    pub delta_s: Option<Lead>,
    pub infeasible: usize,
}

impl<'a> Experiment<'a> {
    pub fn new(
        study: &Study,
        scope: &Scope,
        manipulation: Manipulation,
        cases: &[Case<'a>],
    ) -> Self {
        let (mut contracts, mut left_out) = (vec![], vec![]);
        let mut panel = Panel { study, subjects: vec![], runs: HashMap::new() };
        for Case { original, result, .. } in cases
            .iter()
            .filter(|case| case.manipulation == manipulation && scope.admits(&case.original.trial))
        {
            let trial = &original.trial;
            let names = [trial.subject.object.name.as_str(), trial.contract.claim.as_str()];
            match result {
                Ok(changes) => {
                    contracts.push(names);
                    panel.subjects.push(trial.subject);
                    let run = (names[0], trial.run.method, trial.run.seed);
                    panel.runs.entry(run).or_default().push(changes);
                }
                Err(reason) => left_out.push((names, *reason)),
            }
        }
        panel.subjects.dedup_by_key(|subject| &subject.object.name);

        let effects = panel.effects(scope.methods.iter().map(|&method| vec![method]).collect());
        let valid = effects.iter().filter(|effect| effect.delta_s.is_some());
        let valid = valid.map(|effect| effect.methods[0]).collect_vec();
        let overall = if valid.is_empty() { None } else { panel.effects(vec![valid]).pop() };
        Self {
            manipulation,
            contracts: contracts.into_iter().unique().collect(),
            left_out: left_out.into_iter().unique().collect(),
            effects,
            overall,
        }
    }
}

/// The changes that count in an experiment.
struct Panel<'a> {
    study: &'a Study,
    subjects: Vec<&'a Subject>,
    /// By object, method and seed, with an entry for each claim.
    runs: HashMap<(&'a str, usize, Option<u64>), Vec<&'a Changes>>,
}

/// Which side of a manipulation a competitor stands for.
#[derive(Clone, Copy)]
enum Side {
    Before,
    After,
}

impl Panel<'_> {
    /// The effect on each team of methods. A team enters the contest twice: before, and after.
    fn effects(&self, teams: Vec<Vec<usize>>) -> Vec<Effect> {
        if self.subjects.is_empty() {
            return vec![];
        }
        let (mut seeds, mut runs) = (vec![], vec![]);
        for (team, side) in teams.iter().cartesian_product([Side::Before, Side::After]) {
            let counts = team.iter().map(|&method| self.study.methods[method].seeds.len());
            let count = counts.max().unwrap_or(1);
            seeds.push(count);
            runs.extend((0..count).map(|position| (team, side, position, count)));
        }
        let outcome = |subject: &Subject, run: usize, sample: &Sample| {
            let (team, side, position, count) = runs[run];
            mean(team.iter().map(|&method| {
                // A method with fewer seeds than its team stands at its mean in every position.
                let own = &self.study.methods[method].seeds;
                let seeds = if own.len() == count { &own[position..=position] } else { own };
                mean(seeds.iter().map(|&seed| self.outcome(subject, method, seed, side, sample)))
            }))
        };
        let settings = self.study.bootstrap;
        let contest = Contest::new(&self.subjects, seeds, Nesting::Families, settings, outcome);

        let (standings, band) = (contest.decide().s, self.study.comparisons.analysis.q_band.0);
        let effect = |(index, methods): (usize, Vec<usize>)| {
            let (delta_q, delta_s) = contest.leads([2 * index + 1, 2 * index]);
            let is_valid = delta_q.is_some_and(|lead| lead.against(band) == Reading::Within);
            let own = self.runs.iter().filter(|((_, method, _), _)| methods.contains(method));
            let infeasible = own.flat_map(|(_, claims)| claims).map(|own| own.infeasible).sum();
            let (s, delta_s) = (standings[2 * index].value, is_valid.then_some(delta_s));
            Effect { methods, s, delta_q, delta_s, infeasible }
        };
        teams.into_iter().enumerate().map(effect).collect()
    }

    /// A sample's q, counted from what it was before, and its W. Both are means over the claims.
    fn outcome(
        &self,
        subject: &Subject,
        method: usize,
        seed: Option<u64>,
        side: Side,
        sample: &Sample,
    ) -> [f64; 2] {
        let samples = subject.samples.of(Role::Evaluation);
        let place = samples.partition_point(|other| other.position < sample.position);
        let claims = &self.runs[&(subject.object.name.as_str(), method, seed)];
        mean(claims.iter().map(|changes| {
            let Change { delta_q, supported: [before, after] } = changes.samples[place];
            match side {
                Side::Before => [0.0, f64::from(before)],
                Side::After => [delta_q, f64::from(after)],
            }
        }))
    }
}

fn mean(outcomes: impl ExactSizeIterator<Item = [f64; 2]>) -> [f64; 2] {
    let count = outcomes.len() as f64;
    outcomes.fold([0.0; 2], |[q, w], own| [q + own[0], w + own[1]]).map(|sum| sum / count)
}
