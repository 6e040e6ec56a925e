//! The cases: each pair of methods that a leaderboard ranks, compared on one claim of one lineage.

use std::collections::BTreeSet;

use common::diagnostic::{count, listing};
use itertools::Itertools;
use rayon::prelude::*;

use super::CLASSES;
use super::features::{self, Features, Preview};
use crate::analysis::Judged;
use crate::ranking::{Comparison, Contest, Nesting, outcome};
use crate::trial::Audited;

pub(super) struct Case<'a> {
    pub family: &'a str,
    pub object: &'a str,
    pub claim: &'a str,
    /// The more accurate on the validation role comes first.
    pub methods: [&'a str; 2],
    pub features: Features,
    pub class: usize,
}

/// Places among the study's subjects, a subject's applicable contracts, and the study's methods.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Pairing {
    pub subject: usize,
    contract: usize,
    methods: [usize; 2],
}

/// Each once, however many leaderboards hold it.
pub(super) fn pairings(judged: &Judged) -> Vec<Pairing> {
    let mut all = BTreeSet::new();
    for (subject, own) in judged.study.subjects.iter().enumerate() {
        for (scope, _) in &judged.boards {
            if !scope.board.objects.contains(&own.object.name) {
                continue;
            }
            for contract in own.object.applicable().positions(|own| scope.board.ranks(own)) {
                let pairs = scope.methods.iter().copied().array_combinations();
                all.extend(pairs.map(|methods| Pairing { subject, contract, methods }));
            }
        }
    }
    all.into_iter().collect()
}

/// The cases by name, and a sentence for each reason why some were left out.
pub(super) fn gather<'a>(
    judged: &Judged<'a>,
    previews: &[Preview],
) -> (Vec<Case<'a>>, Vec<String>) {
    let study = judged.study;
    let (mut cases, mut unseen, mut unavailable) = (vec![], vec![], 0);
    let describe = |pairing: Pairing| {
        let found =
            features::of_pair(&previews[pairing.subject], pairing.contract, pairing.methods);
        (pairing, found.map(|found| (found, compare(judged, pairing))))
    };
    let described: Vec<_> = pairings(judged).into_par_iter().map(describe).collect();
    for (pairing, found) in described {
        let object = &study.subjects[pairing.subject].object;
        let Some(((methods, features), comparison)) = found else {
            unseen.push(pairing);
            continue;
        };
        let Some(class) = CLASSES.iter().position(|&class| class == comparison) else {
            unavailable += 1;
            continue;
        };
        cases.push(Case {
            family: &object.family,
            object: &object.name,
            claim: &object.applicable().collect_vec()[pairing.contract].claim,
            methods: methods.map(|method| study.methods[method].name.as_str()),
            features,
            class,
        });
    }
    cases.sort_by_key(|case| (case.family, case.object, case.claim, case.methods));

    let mut missing = without_validation(judged, previews, &unseen);
    if unavailable > 0 {
        missing.push(format!(
            "Left out: {} in which a method has no Q, because an evaluation sample is invalid.",
            count(unavailable, "case")
        ));
    }
    (cases, missing)
}

/// As a leaderboard of this lineage, claim and pair alone would.
fn compare(judged: &Judged, pairing: Pairing) -> Comparison {
    let subject = &judged.study.subjects[pairing.subject];
    let is_meant = |audited: &&Audited| {
        let trial = &audited.trial;
        trial.subject.id == subject.id
            && trial.criterion.is_primary
            && trial.criterion.coordinate_column == pairing.contract
            && pairing.methods.contains(&trial.run.method)
    };
    let runs = judged.audited.iter().filter(is_meant);
    let runs = runs.sorted_by_key(|audited| audited.trial.run.method).collect_vec();
    let seeds = pairing.methods.map(|method| judged.study.methods[method].seeds.len()).to_vec();
    let settings = judged.study.bootstrap;
    let contest = Contest::new(&[subject], seeds, Nesting::Families, settings, |_, run, sample| {
        outcome(&runs[run..=run], sample)
    });
    contest.decide().comparison
}

fn without_validation(judged: &Judged, previews: &[Preview], unseen: &[Pairing]) -> Vec<String> {
    if unseen.is_empty() {
        return vec![];
    }
    let (mut roleless, mut unpredicted) = (BTreeSet::new(), BTreeSet::new());
    for pairing in unseen {
        let preview = &previews[pairing.subject];
        let object = format!("`{}`", judged.study.subjects[pairing.subject].object.name);
        if preview.samples.is_empty() {
            roleless.insert(object);
            continue;
        }
        for method in pairing.methods.into_iter().filter(|&method| !preview.shows(method)) {
            unpredicted
                .insert((format!("`{}`", judged.study.methods[method].name), object.clone()));
        }
    }
    let mut sentences = vec![format!(
        "Left out: {} without validation samples that both methods predict.",
        count(unseen.len(), "case")
    )];
    if !roleless.is_empty() {
        sentences.push(format!("Give the validation role to samples of {}.", listing(roleless)));
    }
    if !unpredicted.is_empty() {
        let (methods, objects): (BTreeSet<_>, BTreeSet<_>) = unpredicted.into_iter().unzip();
        sentences.push(format!(
            "Add the validation samples to the artifacts of {}. They are absent or invalid for {}.",
            listing(methods),
            listing(objects)
        ));
    }
    sentences
}
