//! Audited verdicts to two rankings: by accuracy (Q) and by support (S).

mod bootstrap;
mod panel;
mod tally;
mod winners;

use itertools::Itertools;

use crate::audit::Audited;
use crate::contract::Metric;
use crate::study::{Study, Subject};
use panel::{Endpoint, Panel};
pub(crate) use tally::Tally;
pub(crate) use winners::{Comparison, Standing};

pub(crate) struct Leaderboard {
    pub name: String,
    pub metric: Metric,
    pub objects: Vec<String>,
    pub entries: Vec<Entry>,
    pub comparison: Comparison,
}

pub(crate) struct Entry {
    pub method: String,
    /// Or why there is no Q.
    pub q: Result<Standing, String>,
    pub s: Standing,
    pub tally: Tally,
}

impl Leaderboard {
    pub fn q_winners(&self) -> Vec<&str> {
        self.entries
            .iter()
            .filter(|entry| entry.q.as_ref().is_ok_and(|q| q.wins))
            .map(|entry| entry.method.as_str())
            .collect()
    }

    pub fn s_winners(&self) -> Vec<&str> {
        self.entries
            .iter()
            .filter(|entry| entry.s.wins)
            .map(|entry| entry.method.as_str())
            .collect()
    }
}

/// Who is ranked on what.
pub(crate) struct Scope<'a> {
    pub name: &'static str,
    pub metric: Metric,
    pub methods: Vec<usize>,
    /// Those that all the methods are entered for.
    pub subjects: Vec<&'a Subject>,
}

/// One leaderboard, or one per accuracy metric: errors of different kinds are never averaged.
pub(crate) fn scopes(study: &Study) -> Vec<Scope<'_>> {
    let metrics = Metric::ALL.into_iter().filter(|&metric| {
        study.subjects.iter().any(|subject| subject.object.accuracy.metric == metric)
    });
    let metrics = metrics.collect_vec();
    let scope = |&metric: &Metric| {
        let mut subjects = study
            .subjects
            .iter()
            .filter(|subject| subject.object.accuracy.metric == metric)
            .collect_vec();
        let methods = subjects
            .iter()
            .flat_map(|subject| &subject.runs)
            .map(|run| run.method)
            .sorted()
            .dedup()
            .collect_vec();
        subjects.retain(|subject| {
            methods.iter().all(|&method| subject.runs.iter().any(|run| run.method == method))
        });
        Scope {
            name: if metrics.len() == 1 { "all" } else { metric.name() },
            metric,
            methods,
            subjects,
        }
    };
    metrics.iter().map(scope).filter(|scope| !scope.methods.is_empty()).collect()
}

/// `scope` has at least one subject.
pub(crate) fn rank(study: &Study, scope: &Scope, trials: &[Audited]) -> Leaderboard {
    let in_scope = |audited: &&Audited| {
        scope.subjects.iter().any(|subject| std::ptr::eq(*subject, audited.trial.subject))
    };
    let trials = trials.iter().filter(in_scope).collect_vec();
    let of_method = |method: usize| {
        trials.iter().copied().filter(move |audited| audited.trial.run.method == method)
    };

    let panel = Panel::new(study, scope, &trials);
    let (estimates, draws) =
        (bootstrap::estimate(&panel), bootstrap::draw(&panel, study.bootstrap));
    let reasons = scope
        .methods
        .iter()
        .map(|&method| of_method(method).find_map(lacks_accuracy))
        .collect_vec();
    let everyone = (0..scope.methods.len()).collect_vec();
    let accurate =
        everyone.iter().copied().filter(|&method| reasons[method].is_none()).collect_vec();
    let (q, s) = rayon::join(
        || winners::standings(Endpoint::Q, &accurate, &estimates, &draws),
        || winners::standings(Endpoint::S, &everyone, &estimates, &draws),
    );
    let mut q = q.into_iter();

    let entries = itertools::izip!(&scope.methods, reasons, s).map(|(&method, reason, s)| Entry {
        method: study.methods[method].name.clone(),
        q: reason.map_or_else(|| Ok(q.next().expect("each method with a Q has a standing")), Err),
        s,
        tally: Tally::of(of_method(method)),
    });
    let entries = entries.collect_vec();
    let wins = entries
        .iter()
        .map(|entry| Some((entry.q.as_ref().ok()?.wins, entry.s.wins)))
        .collect::<Option<Vec<_>>>();
    Leaderboard {
        name: scope.name.to_owned(),
        metric: scope.metric,
        objects: scope.subjects.iter().map(|subject| subject.object.name.clone()).collect(),
        comparison: wins.map_or(Comparison::Unavailable, |wins| Comparison::of(&wins)),
        entries,
    }
}

/// Names the first evaluation sample with no finite q. Q is never taken over the rest.
fn lacks_accuracy(audited: &Audited) -> Option<String> {
    let trial = &audited.trial;
    let position = trial
        .samples()
        .iter()
        .map(|sample| sample.position)
        .find(|&position| audited.artifact.accuracy(position).is_none())?;
    let cause = audited.artifact.fault(position).unwrap_or(
        "its relative error is not finite, as when the reference is 0 throughout a frame",
    );
    let seed = trial.run.seed.map_or(String::new(), |seed| format!(", seed {seed},"));
    Some(format!(
        "sample {} of {}{seed} has no accuracy: {cause}",
        trial.subject.reference.ids[position], trial.subject.object.name
    ))
}
