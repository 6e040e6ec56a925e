//! A record ranked again with something changed: its verdicts, its methods, its objects or the way
//! in which they are averaged. With nothing changed, it has the record's own winner sets.

mod amendment;
mod frontier;
mod gaps;
mod view;

pub(crate) use amendment::{Amendment, Change};
pub(crate) use frontier::affordable;
pub(crate) use gaps::Gaps;
use itertools::Itertools;
use serde_json::{Value, json};
pub(crate) use view::{View, families};

use crate::ranking::{Comparison, Contest, Scope, outcome};
use crate::results::text::line;
use crate::study::{Study, Subject};
use crate::trial::Audited;

/// One trial for each run on each contract.
pub(crate) struct Docket<'a> {
    pub study: &'a Study,
    /// By subject, run and applicable contract.
    trials: Vec<Vec<Vec<Audited<'a>>>>,
}

/// Whom accuracy and support pick.
#[derive(Clone)]
pub(crate) struct Picks {
    pub methods: Vec<String>,
    pub q_winners: Vec<String>,
    pub s_winners: Vec<String>,
    pub comparison: Comparison,
}

impl<'a> Docket<'a> {
    /// By the places of its subject, run and applicable contract.
    pub fn trial(&self, subject: usize, run: usize, claim: usize) -> &Audited<'a> {
        &self.trials[subject][run][claim]
    }

    /// The places of each subject and contract, with those of each method's runs in turn.
    pub fn by_contract_and_method(&self) -> Vec<(usize, usize, Vec<usize>)> {
        let mut all = vec![];
        for (index, subject) in self.study.subjects.iter().enumerate() {
            let methods = subject.runs.iter().map(|run| run.method).dedup().collect_vec();
            for (claim, method) in
                (0..subject.object.applicable().count()).cartesian_product(methods)
            {
                all.push((index, claim, View::DECLARED.runs(subject, method)));
            }
        }
        all
    }

    /// A run's trials on the claims that the scope ranks.
    pub fn claims(&self, scope: &Scope, subject: &Subject, run: usize) -> Vec<&Audited<'a>> {
        let trials = &self.trials[place(self.study, subject)][run];
        trials.iter().filter(|own| scope.board.ranks(own.trial.contract)).collect()
    }

    pub fn rank(&self, scope: &Scope, view: View) -> Picks {
        let study = self.study;
        let mut runs = vec![vec![]; study.subjects.len()];
        for subject in &scope.subjects {
            let seen = scope.methods.iter().flat_map(|&method| view.runs(subject, method));
            runs[place(study, subject)] =
                seen.map(|run| self.claims(scope, subject, run)).collect();
        }
        let seeds = scope.methods.iter().map(|&method| view.runs(scope.subjects[0], method).len());
        let contest = Contest::new(
            &scope.subjects,
            seeds.collect(),
            view.nesting(),
            study.bootstrap,
            |subject, run, sample| outcome(&runs[place(study, subject)][run], sample),
        );
        let decision = contest.decide();
        let names = |wins: &dyn Fn(usize) -> bool| {
            let winners = (0..scope.methods.len()).filter(|&own| wins(own));
            winners.map(|own| study.methods[scope.methods[own]].name.clone()).collect_vec()
        };
        Picks {
            methods: names(&|_| true),
            q_winners: names(&|own| decision.q[own].is_some_and(|q| q.wins)),
            s_winners: names(&|own| decision.s[own].wins),
            comparison: decision.comparison,
        }
    }
}

impl Picks {
    /// The keys of `object`, and then these.
    pub fn added_to(&self, mut object: Value) -> Value {
        object["methods"] = json!(self.methods);
        object["q_winners"] = json!(self.q_winners);
        object["s_winners"] = json!(self.s_winners);
        object["comparison"] = json!(self.comparison);
        object
    }
}

/// A subject's place in the study.
pub(crate) fn place(study: &Study, subject: &Subject) -> usize {
    let found = study.subjects.iter().position(|own| own.id == subject.id);
    found.expect("a scope holds the study's own subjects")
}

/// The outcomes that a table shows: `unavailable` only if it occurs.
pub(crate) fn outcome_columns(occurs: impl Fn(Comparison) -> bool) -> Vec<Comparison> {
    let is_shown = |&outcome: &Comparison| outcome != Comparison::Unavailable || occurs(outcome);
    Comparison::ALL.into_iter().filter(is_shown).collect()
}

pub(crate) fn paragraph(sentences: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    sentences.into_iter().map(|own| line(own.as_ref())).collect()
}
