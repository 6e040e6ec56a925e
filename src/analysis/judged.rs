//! What every analysis starts from: one trial for each run on each contract, and the leaderboards.

use std::collections::HashMap;

use engine::{Measured, MeasurementTable};
use itertools::Itertools;
use lang::contract::Criterion;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::view::ReportingView;
use crate::ranking::{Comparison, Contest, Leaderboard, Nested, Nesting, Picks, Scope, scopes};
use crate::study::{Study, Subject};
use crate::trial::{Audited, audit_all};

pub(crate) struct JudgedStudy<'a> {
    pub study: &'a Study,
    /// The study's declared leaderboards of nominal methods, headlines included.
    pub(super) boards: Vec<(Scope<'a>, &'a Leaderboard)>,
    /// The trials under each claim's primary standard.
    pub(super) trials: TrialSet<'a>,
}

impl<'a> JudgedStudy<'a> {
    /// `measured` goes by subject, and `leaderboards` has all that the study ranks.
    pub fn new(
        study: &'a Study,
        measured: &'a [Measured],
        leaderboards: &'a [Leaderboard],
    ) -> Self {
        let boards = scopes(study).into_iter().zip(leaderboards);
        let boards = boards.filter(|(scope, _)| scope.is_primary()).collect();
        let by_run = audit_all(study, measured, |subject, run| {
            Some(&measured[subject.id].artifacts[run.id])
        })
        .into_iter()
        .filter(|audited| audited.trial.criterion.is_primary)
        .into_group_map_by(|audited| [audited.trial.subject.id, audited.trial.run.id]);
        Self { study, boards, trials: TrialSet { study, measured, by_run } }
    }
}

/// One trial for each run on each applicable contract.
pub(super) struct TrialSet<'a> {
    pub study: &'a Study,
    pub measured: &'a [Measured],
    /// A run's trials, under the ids of its subject and itself.
    by_run: HashMap<[usize; 2], Vec<Audited<'a>>>,
}

/// Whom accuracy and support pick among some methods.
#[derive(Serialize, Deserialize)]
pub(crate) struct WinnerSets {
    pub methods: Vec<String>,
    pub q_winners: Vec<String>,
    pub s_winners: Vec<String>,
    pub comparison: Comparison,
}

impl<'a> TrialSet<'a> {
    /// A run's trials, by applicable contract.
    pub fn of_run(&self, subject: &Subject, run: usize) -> &[Audited<'a>] {
        self.by_run.get(&[subject.id, run]).map_or(&[], Vec::as_slice)
    }

    /// The trials of a method's seeds on the applicable contract in this place.
    pub fn of_method(&self, subject: &Subject, method: usize, claim: usize) -> Vec<&Audited<'a>> {
        let runs = subject.runs.iter().filter(|run| run.method == method);
        runs.map(|run| &self.of_run(subject, run.id)[claim]).collect()
    }

    /// A run's trials on the claims that the scope ranks.
    pub fn ranked(&self, scope: &Scope, subject: &Subject, run: usize) -> Vec<&Audited<'a>> {
        let trials = self.of_run(subject, run).iter();
        trials.filter(|audited| scope.board.ranks(audited.trial.contract)).collect()
    }

    /// Calibrates and judges a trial's run afresh, with every radius multiplied by `widening`.
    pub fn again(
        &self,
        original: &Audited<'a>,
        criterion: Criterion<'a>,
        artifact: &'a MeasurementTable,
        widening: f64,
    ) -> Audited<'a> {
        let reference = &self.measured[original.trial.subject.id].reference;
        let mut trial = original.trial.again(criterion, artifact, reference);
        trial.verdicts.widen(widening);
        Audited { failures: original.failures.clone(), ..Audited::new(trial, artifact, reference) }
    }

    pub fn map(&self, replace: impl Fn(&Audited<'a>) -> Audited<'a> + Sync) -> Self {
        let runs = self.by_run.par_iter();
        let by_run = runs.map(|(&ids, trials)| (ids, trials.iter().map(&replace).collect()));
        Self { by_run: by_run.collect(), ..*self }
    }

    /// With the declared trials, scope and view, these are the leaderboard's winner sets.
    pub fn winners(&self, scope: &Scope, view: ReportingView) -> WinnerSets {
        self.named(scope, &scope.methods, self.contest(scope, view).picks())
    }

    /// Those of each part of a scope, which has only some of its methods or subjects.
    pub fn winners_of_parts(&self, scope: &Scope, parts: &[&Scope]) -> Vec<WinnerSets> {
        let tests = self.contest(scope, ReportingView::DECLARED).reusable_tests();
        let of_part = |part: &&Scope| {
            let Some(tests) = &tests else { return self.winners(part, ReportingView::DECLARED) };
            let methods =
                scope.methods.iter().positions(|it| part.methods.contains(it)).collect_vec();
            let has_fewer = part.subjects.len() < scope.subjects.len();
            let nested = has_fewer.then(|| Nested::new(&part.subjects, Nesting::Families));
            self.named(scope, &part.methods, tests.picks(&methods, nested.as_ref()))
        };
        parts.par_iter().map(of_part).collect()
    }

    fn named(&self, scope: &Scope, methods: &[usize], picks: Picks) -> WinnerSets {
        let name = |method: usize| self.study.methods[method].name.clone();
        let names =
            |places: Vec<usize>| places.into_iter().map(|at| name(scope.methods[at])).collect();
        WinnerSets {
            methods: methods.iter().copied().map(name).collect(),
            q_winners: names(picks.q),
            s_winners: names(picks.s),
            comparison: picks.comparison,
        }
    }

    fn contest<'s>(&'s self, scope: &Scope<'s>, view: ReportingView) -> Contest<'s> {
        let study = self.study;
        let mut runs = vec![vec![]; study.subjects.len()];
        for subject in &scope.subjects {
            let seen = scope.methods.iter().flat_map(|&method| view.runs(subject, method));
            runs[subject.id] = seen.map(|run| self.ranked(scope, subject, run)).collect();
        }
        let seeds = scope.methods.iter().map(|&method| view.runs(scope.subjects[0], method).len());
        let nested = Nested::new(&scope.subjects, view.nesting());
        Contest::new(nested, seeds.collect(), study.bootstrap, |subject| runs[subject.id].clone())
    }
}

/// The outcomes that a table has columns for: `unavailable` only if it occurs.
pub(super) fn outcome_columns(occurs: impl Fn(Comparison) -> bool) -> Vec<Comparison> {
    let is_shown = |&outcome: &Comparison| outcome != Comparison::Unavailable || occurs(outcome);
    Comparison::ALL.into_iter().filter(is_shown).collect()
}
