//! Audited verdicts to two rankings: by accuracy (Q) and by support (S).

mod bootstrap;
mod draw;
mod luck;
mod panel;
mod scope;
mod tally;
mod winners;

use itertools::Itertools;

use crate::audit::Audited;
use crate::contract::{Metric, Standard};
use crate::study::{Budget, Method, Resample, Study};
use panel::{Endpoint, Panel};
pub(crate) use scope::{Scope, scopes};
pub(crate) use tally::Tally;
pub(crate) use winners::{Comparison, Standing};

pub(crate) struct Leaderboard {
    pub name: String,
    pub metric: Metric,
    pub is_secondary: bool,
    pub objects: Vec<String>,
    pub families: usize,
    pub resample: Resample,
    /// The distinct standards of its verdicts.
    pub evidence: Vec<Standard>,
    pub entries: Vec<Entry>,
    pub comparison: Comparison,
}

pub(crate) struct Entry {
    pub method: String,
    pub is_secondary: bool,
    pub budget: Budget,
    /// Or why there is no Q.
    pub q: Result<Standing, String>,
    pub s: Standing,
    /// The same S, judged with the luck of calibration allowed for.
    pub s_recalibrated: Standing,
    pub tally: Tally,
}

impl Leaderboard {
    pub fn q_winners(&self) -> Vec<&str> {
        self.methods_where(|entry| entry.q.as_ref().is_ok_and(|q| q.wins))
    }

    pub fn s_winners(&self) -> Vec<&str> {
        self.methods_where(|entry| entry.s.wins)
    }

    pub fn s_winners_recalibrated(&self) -> Vec<&str> {
        self.methods_where(|entry| entry.s_recalibrated.wins)
    }

    fn methods_where(&self, test: impl Fn(&Entry) -> bool) -> Vec<&str> {
        self.entries.iter().filter(|entry| test(entry)).map(|entry| entry.method.as_str()).collect()
    }
}

/// `scope` has at least one subject.
pub(crate) fn rank(study: &Study, scope: &Scope, trials: &[Audited]) -> Leaderboard {
    let trials = trials.iter().filter(|audited| scope.admits(&audited.trial));
    let trials = trials.sorted_by_key(|audited| &audited.trial.subject.object.name).collect_vec();
    let of_method = |method: usize| {
        trials.iter().copied().filter(move |audited| audited.trial.run.method == method)
    };

    let panel = Panel::new(study, scope, &trials);
    let estimates = bootstrap::estimate(&panel);
    let draws = bootstrap::draw(&panel, study.bootstrap);
    let reasons = scope
        .methods
        .iter()
        .map(|&method| of_method(method).find_map(lacks_accuracy))
        .collect_vec();
    let everyone = (0..scope.methods.len()).collect_vec();
    let accurate = reasons.iter().positions(Option::is_none).collect_vec();
    let standings = |endpoint, methods| winners::standings(endpoint, methods, &estimates, &draws);
    let ((q, s), recalibrated) = rayon::join(
        || rayon::join(|| standings(Endpoint::Q, &accurate), || standings(Endpoint::S, &everyone)),
        || standings(Endpoint::Recalibrated, &everyone),
    );

    let mut q_standings = q.into_iter();
    let mut entries = vec![];
    for (&method, reason, s, recalibrated) in
        itertools::izip!(&scope.methods, reasons, s, recalibrated)
    {
        let q = match reason {
            Some(reason) => Err(reason),
            None => Ok(q_standings.next().expect("each method with a Q has a standing")),
        };
        let tally = Tally::of(of_method(method));
        let Method { name, is_secondary, budget, .. } = &study.methods[method];
        entries.push(Entry {
            method: name.clone(),
            is_secondary: *is_secondary,
            budget: budget.clone(),
            q,
            s,
            s_recalibrated: recalibrated.widened_to(s),
            tally,
        });
    }
    let standards = trials.iter().map(|audited| audited.trial.criterion.standard);
    Leaderboard {
        name: scope.name.clone(),
        is_secondary: scope.is_secondary,
        metric: scope.metric,
        objects: scope.subjects.iter().map(|subject| subject.object.name.clone()).collect(),
        families: panel.families.len(),
        resample: study.bootstrap.resample,
        evidence: standards.unique_by(ToString::to_string).cloned().collect(),
        comparison: compare(&entries),
        entries,
    }
}

fn compare(entries: &[Entry]) -> Comparison {
    let mut wins = vec![];
    for entry in entries {
        let Ok(q) = &entry.q else { return Comparison::Unavailable };
        wins.push((q.wins, entry.s.wins));
    }
    Comparison::of(&wins)
}

/// Names the first evaluation sample with no finite q. Q is never taken over the rest.
fn lacks_accuracy(audited: &Audited) -> Option<String> {
    let trial = &audited.trial;
    let mut positions = trial.samples().iter().map(|sample| sample.position);
    let position = positions.find(|&position| audited.artifact.accuracy(position).is_none())?;
    let cause = audited.artifact.fault(position).unwrap_or(
        "its relative error is not finite, as when the reference is 0 throughout a frame",
    );
    let seed = trial.run.seed.map_or(String::new(), |seed| format!(", seed {seed},"));
    Some(format!(
        "sample {} of {}{seed} has no accuracy: {cause}",
        trial.subject.reference.ids[position], trial.subject.object.name
    ))
}
