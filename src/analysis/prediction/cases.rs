//! The cases: each pair of methods that a leaderboard ranks, compared on one claim of one lineage.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use common::diagnostic::{count, listing};
use itertools::Itertools;
use rayon::iter::Either::{Left, Right};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::features::{Features, Model, Preview, RunPreview};
use crate::analysis::judged::JudgedStudy;
use crate::analysis::measurements::ExtraMeasurements;
use crate::evidence::{Predictions, count_groups, judge};
use crate::ranking::{Comparison, Contest, Nested, Nesting};
use crate::study::{Role, Run};

#[derive(Serialize, Deserialize)]
pub(crate) struct PairCase {
    #[serde(skip)]
    pub family: String,
    pub object: String,
    pub claim: String,
    /// The more accurate on the validation role comes first.
    pub methods: [String; 2],
    pub comparison: Comparison,
    pub features: Features,
    /// What each model predicted while the case's family was held out.
    pub probabilities: BTreeMap<Model, BTreeMap<Comparison, f64>>,
}

/// Places among the study's subjects, a subject's applicable contracts, and the study's methods.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct MethodPair {
    pub subject: usize,
    claim: usize,
    methods: [usize; 2],
}

/// Each method meets so many that follow it in a circle. Up to 13 methods, that gives every pair.
const RIVALS: usize = 6;

/// Each pair once, however many leaderboards hold it.
pub(super) fn method_pairs(judged: &JudgedStudy) -> BTreeSet<MethodPair> {
    let mut all = BTreeSet::new();
    for (scope, _) in &judged.boards {
        for subject in &scope.subjects {
            for claim in subject.object.applicable().positions(|claim| scope.board.ranks(claim)) {
                let len = scope.methods.len();
                let places = (0..len).cartesian_product(1..len.min(RIVALS + 1));
                let pairs = places.map(|(at, step)| [at, (at + step) % len]);
                let pairs = pairs.map(|[a, b]| [a.min(b), a.max(b)].map(|at| scope.methods[at]));
                all.extend(pairs.map(|methods| MethodPair { subject: subject.id, claim, methods }));
            }
        }
    }
    all
}

/// The cases in the order of their names, and a sentence for each reason why some were left out.
pub(super) fn gather(
    judged: &JudgedStudy,
    extras: &[ExtraMeasurements],
) -> (Vec<PairCase>, Vec<String>) {
    let (mut cases, mut unseen) = (vec![], vec![]);
    let pairs = method_pairs(judged).into_iter().collect_vec();
    for alike in pairs.chunk_by(|a, b| (a.subject, a.claim) == (b.subject, b.claim)) {
        let preview = alike[0].preview(judged, extras);
        let case = |&pair: &MethodPair| {
            let unseen = || Right((pair, pair.methods.map(|it| preview.has_predictions(it))));
            pair.case(judged, &preview).map_or_else(unseen, Left)
        };
        let (found, lacking): (Vec<_>, Vec<_>) = alike.par_iter().partition_map(case);
        cases.extend(found);
        unseen.extend(lacking);
    }
    let mut missing = without_validation(judged, &unseen);
    let unavailable =
        cases.extract_if(.., |case| case.comparison == Comparison::Unavailable).count();
    if unavailable > 0 {
        missing.push(format!(
            "Left out: {} in which a method has no Q, or support can pick no method.",
            count(unavailable, "case")
        ));
    }
    cases.sort_by_cached_key(|case| {
        ([&case.family, &case.object, &case.claim].map(String::clone), case.methods.clone())
    });
    (cases, missing)
}

impl MethodPair {
    /// Absent if no validation sample has a prediction from both methods.
    fn case(self, judged: &JudgedStudy, preview: &Preview) -> Option<PairCase> {
        let (study, subject) = (judged.study, &judged.study.subjects[self.subject]);
        let (methods, features) = preview.features(self.methods)?;

        // The comparison is that of a leaderboard of this lineage, claim and pair alone.
        let runs = self.methods.map(|method| judged.trials.of_method(subject, method, self.claim));
        let (seeds, runs) = (runs.iter().map(Vec::len).collect(), runs.concat());
        let trials = |_: &_| runs.iter().map(|&audited| vec![audited]).collect();
        let contest = Contest::new(
            Nested::new(&[subject], Nesting::Families),
            seeds,
            study.bootstrap,
            trials,
        );
        Some(PairCase {
            family: subject.object.family.clone(),
            object: subject.object.name.clone(),
            claim: runs[0].trial.contract.claim.clone(),
            methods: methods.map(|method| study.methods[method].name.clone()),
            comparison: contest.picks().comparison,
            features,
            probabilities: BTreeMap::new(),
        })
    }

    /// Of each trial, only the rule and the calibrations are taken.
    fn preview<'a>(self, judged: &'a JudgedStudy, extras: &'a [ExtraMeasurements]) -> Preview<'a> {
        let subject = &judged.study.subjects[self.subject];
        let ExtraMeasurements { validation, localities } = &extras[self.subject];
        let samples = subject.samples.of(Role::Validation);
        let preview = |run: &Run| {
            let trial = &judged.trials.of_run(subject, run.id)[self.claim].trial;
            let (table, calibrations) =
                (&validation.artifacts[run.id], &trial.verdicts.calibrations);
            let predictions = Predictions::of(trial.criterion, table);
            let verdicts =
                judge(trial.verdicts.rule, predictions, calibrations.clone(), &[samples]);
            let locality = localities[run.id][self.claim];
            RunPreview { method: run.method, table, verdicts, locality }
        };
        let runs = subject.runs.iter().filter(|run| !judged.study.methods[run.method].is_secondary);
        Preview {
            difficulty: OnceLock::new(),
            samples,
            truths: validation.reference.column(self.claim),
            focal: &judged.trials.of_run(subject, 0)[self.claim].trial.sets.focal,
            runs: runs.map(preview).collect(),
            calibration_groups: count_groups(subject.samples.of(Role::Calibration)),
            evaluation_groups: count_groups(subject.samples.ranked(None)),
        }
    }
}

/// Each pair comes with whether each of its methods has any prediction.
fn without_validation(judged: &JudgedStudy, unseen: &[(MethodPair, [bool; 2])]) -> Vec<String> {
    if unseen.is_empty() {
        return vec![];
    }
    let [mut roleless, mut methods, mut objects]: [BTreeSet<String>; 3] = Default::default();
    for (pair, have_predictions) in unseen {
        let subject = &judged.study.subjects[pair.subject];
        let object = format!("`{}`", subject.object.name);
        if subject.samples.of(Role::Validation).is_empty() {
            roleless.insert(object);
            continue;
        }
        for (method, _) in pair.methods.into_iter().zip(have_predictions).filter(|(_, has)| !**has)
        {
            methods.insert(format!("`{}`", judged.study.methods[method].name));
            objects.insert(object.clone());
        }
    }
    let mut sentences = vec![format!(
        "Left out: {} without validation samples that both methods predict.",
        count(unseen.len(), "case")
    )];
    if !roleless.is_empty() {
        sentences.push(format!("Give the validation role to samples of {}.", listing(roleless)));
    }
    if !methods.is_empty() {
        sentences.push(format!(
            "Add the validation samples to the artifacts of {}. They are absent or invalid for {}.",
            listing(methods),
            listing(objects)
        ));
    }
    sentences
}
