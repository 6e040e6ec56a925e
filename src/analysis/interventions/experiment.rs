//! What a manipulation does to Q and S on one leaderboard, by that leaderboard's inference.

use std::collections::HashMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::manipulation::Manipulation;
use super::manipulator::{ManipulatedTrial, SampleChange, TrialChanges};
use crate::evidence::Sample;
use crate::ranking::{Lead, Nested, Nesting, Outcomes, Reading, Scope};
use crate::study::{Study, Subject};

/// One manipulation on one leaderboard.
#[derive(Serialize, Deserialize)]
pub(crate) struct Experiment {
    pub name: Manipulation,
    /// The contracts to which it applies.
    pub contracts: Vec<ManipulatedContract>,
    pub not_applicable: Vec<ManipulatedContract>,
    /// The effect on each method. It is empty if the manipulation applies to nothing.
    pub methods: Vec<ManipulationEffect>,
    /// The mean effect over the methods for which it is valid, if there are any.
    pub overall: Option<ManipulationEffect>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct ManipulatedContract {
    pub object: String,
    pub claim: String,
    /// Why the manipulation does not apply, if it does not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// The change in Q and S: after the manipulation, less before.
#[derive(Serialize, Deserialize)]
pub(crate) struct ManipulationEffect {
    #[serde(flatten)]
    pub of: Affected,
    /// S before the manipulation, on the contracts to which it applies.
    pub s: f64,
    /// Absent if an altered sample has no accuracy.
    pub delta_q: Option<Lead>,
    /// Absent if the manipulation is invalid.
    pub delta_s: Option<Lead>,
    pub reading: EffectReading,
    pub infeasible: usize,
}

/// Whose effect it is: one method's, or the mean of several.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Affected {
    Method(String),
    Methods(Vec<String>),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum EffectReading {
    Invalid,
    Negligible,
    Lowers,
    Raises,
    Unresolved,
}

impl Experiment {
    pub(super) fn new(
        study: &Study,
        scope: &Scope,
        name: Manipulation,
        all: &[ManipulatedTrial],
    ) -> Self {
        let mut contracts = vec![];
        let mut counted = CountedChanges { study, subjects: vec![], by_run: HashMap::new() };
        for ManipulatedTrial { original, manipulation, changes } in all {
            if *manipulation != name || !scope.admits(original) {
                continue;
            }
            contracts.push(ManipulatedContract {
                object: original.subject.object.name.clone(),
                claim: original.contract.claim.clone(),
                reason: changes.as_ref().err().map(ToString::to_string),
            });
            if let Ok(changes) = changes {
                counted.subjects.push(original.subject);
                let run = (original.subject.id, original.run.method, original.run.seed);
                counted.by_run.entry(run).or_default().push(changes);
            }
        }
        counted.subjects.dedup_by_key(|subject| subject.id);
        let (contracts, not_applicable) =
            contracts.into_iter().unique().partition(|contract| contract.reason.is_none());

        let name_of = |&method: &usize| study.methods[method].name.clone();
        let alone = scope.methods.chunks(1).map(|team| (team, Affected::Method(name_of(&team[0]))));
        let methods = counted.effects(alone.collect());
        let valid = methods.iter().positions(|effect| effect.delta_s.is_some());
        let valid = valid.map(|place| scope.methods[place]).collect_vec();
        let together = (&valid[..], Affected::Methods(valid.iter().map(name_of).collect()));
        let overall = if valid.is_empty() { None } else { counted.effects(vec![together]).pop() };
        Self { name, contracts, not_applicable, methods, overall }
    }
}

/// The changes that count in an experiment.
struct CountedChanges<'a> {
    study: &'a Study,
    subjects: Vec<&'a Subject>,
    /// The changes on each claim, by subject, method and seed.
    by_run: HashMap<(usize, usize, Option<u64>), Vec<&'a TrialChanges>>,
}

impl CountedChanges<'_> {
    /// The effect on each team of methods. A team is entered twice: before, and after.
    fn effects(&self, teams: Vec<(&[usize], Affected)>) -> Vec<ManipulationEffect> {
        if self.subjects.is_empty() {
            return vec![];
        }
        let (study, mut seeds, mut runs) = (self.study, vec![], vec![]);
        for (&(team, _), is_after) in teams.iter().cartesian_product([false, true]) {
            let counts = team.iter().map(|&method| study.methods[method].seeds.len());
            let count = counts.max().unwrap_or(1);
            seeds.push(count);
            runs.extend((0..count).map(|position| (team, is_after, position, count)));
        }
        let outcome = |subject: &Subject, run: usize, sample: &Sample| {
            let (team, is_after, position, count) = runs[run];
            let samples = subject.samples.ranked(None);
            let place = samples.partition_point(|other| other.position < sample.position);
            // q is counted from what it was before.
            let of_claim = |changes: &&TrialChanges| {
                let SampleChange { delta_q, supported: [before, after] } = changes.samples[place];
                if is_after { [delta_q, f64::from(after)] } else { [0.0, f64::from(before)] }
            };
            mean(team.iter().map(|&method| {
                // A method with fewer seeds than its team stands at its mean in every position.
                let all = &study.methods[method].seeds;
                let seeds = if all.len() == count { &all[position..=position] } else { all };
                let claims = |&seed| self.by_run[&(subject.id, method, seed)].iter();
                mean(seeds.iter().map(|seed| mean(claims(seed).map(of_claim))))
            }))
        };
        let nested = Nested::new(&self.subjects, Nesting::Families);
        let outcomes = Outcomes::new(&nested, seeds, study.bootstrap, outcome);

        let (support, settings) = (outcomes.supports(), &study.comparisons.analysis);
        let effect = |(index, (team, of)): (usize, (&[usize], Affected))| {
            let (delta_q, delta_s) = outcomes.paired_leads([2 * index + 1, 2 * index]);
            let is_valid =
                delta_q.is_some_and(|lead| lead.against(settings.q_band.0) == Reading::Within);
            let reading = match delta_s.against(settings.least_s.0) {
                _ if !is_valid => EffectReading::Invalid,
                Reading::Within => EffectReading::Negligible,
                Reading::Beyond if delta_s.value < 0.0 => EffectReading::Lowers,
                Reading::Beyond => EffectReading::Raises,
                Reading::Unresolved => EffectReading::Unresolved,
            };
            let runs = self.by_run.iter().filter(|((_, method, _), _)| team.contains(method));
            let infeasible =
                runs.flat_map(|(_, claims)| claims).map(|claim| claim.infeasible).sum();
            let (s, delta_s) = (support[2 * index], is_valid.then_some(delta_s));
            ManipulationEffect { of, s, delta_q, delta_s, reading, infeasible }
        };
        teams.into_iter().enumerate().map(effect).collect()
    }
}

fn mean(outcomes: impl ExactSizeIterator<Item = [f64; 2]>) -> [f64; 2] {
    let count = outcomes.len() as f64;
    outcomes.fold([0.0; 2], |sum, [q, w]| [sum[0] + q, sum[1] + w]).map(|sum| sum / count)
}
