//! Audited verdicts to two rankings: by accuracy (Q) and by support (S).

mod bootstrap;
mod contest;
mod draw;
mod gain;
mod luck;
mod panel;
mod scope;
mod tally;
mod winners;

pub(crate) use contest::{Contest, Nesting};
use itertools::Itertools;
use lang::contract::{Metric, Standard};
use luck::Luck;
pub(crate) use panel::outcome;
use panel::{Endpoint, Panel};
pub(crate) use scope::{Scope, scopes};
pub(crate) use tally::Tally;
pub(crate) use winners::{Comparison, Lead, Reading, Standing};

use crate::study::{Budget, Contrast, Method, Resample, Study};
use crate::trial::Audited;

pub(crate) struct Leaderboard {
    pub name: String,
    pub metric: Metric,
    pub is_secondary: bool,
    /// Whether it counts in the tally.
    pub is_record: bool,
    pub objects: Vec<String>,
    pub claims: Vec<String>,
    pub families: usize,
    pub resample: Resample,
    /// The distinct standards of its verdicts.
    pub evidence: Vec<Standard>,
    pub entries: Vec<Entry>,
    pub comparison: Comparison,
    pub contrasts: Vec<Contrasted>,
}

/// The lead of the first method over the second.
pub(crate) struct Contrasted {
    pub methods: [String; 2],
    pub q_band: f64,
    pub least_s: f64,
    pub q: Option<Lead>,
    /// Neither method has a verdict to compare, as when calibration gave no region.
    pub is_void: bool,
    pub s: Lead,
    pub s_recalibrated: Lead,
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
    /// On the native track: its lead in correct resolution over the common wrapper.
    pub gain: Option<Lead>,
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
pub(crate) fn rank(study: &Study, scope: &Scope, all: &[Audited]) -> Leaderboard {
    let trials = all.iter().filter(|audited| scope.admits(&audited.trial));
    let trials = trials.sorted_by_key(|audited| &audited.trial.subject.object.name).collect_vec();
    let of_method = |method: usize| {
        trials.iter().copied().filter(move |audited| audited.trial.run.method == method)
    };

    let panel = Panel::new(study, scope, &trials);
    let estimates = bootstrap::estimate(&panel);
    let draws = bootstrap::draw(&panel, &Luck::new(&panel, study.bootstrap), study.bootstrap);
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
            gain: scope.is_native().then(|| gain::gain(study, scope, method, all)),
        });
    }
    let standards = trials.iter().map(|audited| audited.trial.criterion.standard);
    Leaderboard {
        name: scope.name.clone(),
        is_secondary: scope.is_secondary,
        is_record: scope.is_primary() && !scope.board.is_headline,
        metric: scope.board.metric,
        claims: trials
            .iter()
            .map(|own| own.trial.contract.claim.clone())
            .sorted()
            .dedup()
            .collect(),
        objects: scope.subjects.iter().map(|subject| subject.object.name.clone()).collect(),
        families: panel.families.len(),
        resample: study.bootstrap.resample,
        evidence: standards.unique_by(ToString::to_string).cloned().collect(),
        comparison: Comparison::of_standings(
            entries.iter().map(|own| (own.q.as_ref().ok(), &own.s)),
        ),
        contrasts: contrasts(study, scope, &entries, &estimates, &draws),
        entries,
    }
}

fn contrasts(
    study: &Study,
    scope: &Scope,
    entries: &[Entry],
    estimates: &[f64],
    draws: &[f64],
) -> Vec<Contrasted> {
    let contrasted = |contrast: &Contrast| {
        let [a, b] = contrast.methods.map(|own| scope.methods.iter().position(|&m| m == own));
        let pair = [a?, b?];
        let lead = |endpoint| winners::lead(endpoint, pair, estimates, draws);
        let (s, luck) = (lead(Endpoint::S), lead(Endpoint::Recalibrated));
        Some(Contrasted {
            methods: pair.map(|own| entries[own].method.clone()),
            q_band: contrast.q_band,
            least_s: contrast.least_s,
            q: pair.iter().all(|&own| entries[own].q.is_ok()).then(|| lead(Endpoint::Q)),
            is_void: pair.iter().all(|&own| entries[own].tally.is_void()),
            s,
            s_recalibrated: Lead {
                lower: luck.lower.min(s.lower),
                upper: luck.upper.max(s.upper),
                ..s
            },
        })
    };
    let own = study.comparisons.contrasts.iter().filter(|own| own.leaderboard == scope.name);
    own.filter_map(contrasted).collect()
}

/// Names the first evaluation sample with no finite q. Q is never taken over the rest.
fn lacks_accuracy(audited: &Audited) -> Option<String> {
    let trial = &audited.trial;
    let mut positions = trial.samples().iter().map(|sample| sample.position);
    let position = positions.find(|&position| audited.artifact.accuracy(position).is_none())?;
    let cause = audited.artifact.fault(position).map_or(
        "its relative error is not finite, as when the reference is 0 throughout a frame",
        common::ReadError::message,
    );
    let seed = trial.run.seed.map_or(String::new(), |seed| format!(", seed {seed},"));
    Some(format!(
        "sample {} of {}{seed} has no accuracy: {cause}",
        trial.subject.reference.ids[position], trial.subject.object.name
    ))
}
