//! The mean q and W of each independent group, nested as Q and S average them.

use super::scope::Scope;
use crate::evidence::{Sample, Verdict};
use crate::study::{Role, Study, Subject};
use crate::trial::{Audited, Trial};

/// What counts equally in Q and S.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Nesting {
    /// Each family, as on a leaderboard.
    Families,
    Lineages,
    /// Each group, with the groups of all lineages pooled.
    Groups,
}

#[derive(Clone, Copy)]
pub(super) enum Endpoint {
    Q,
    S,
    /// S, with the luck of calibration in its draws. The panel has no column for it.
    Recalibrated,
}

impl Endpoint {
    pub const COUNT: usize = 3;
}

pub(super) struct OutcomePanel<'a> {
    /// Families and lineages go by name, so that the study's order has no effect on a draw.
    pub families: Vec<Vec<Lineage<'a>>>,
    /// How many runs each method has.
    pub seeds: Vec<usize>,
}

pub(super) struct Lineage<'a> {
    /// Its place among all lineages.
    pub index: usize,
    /// Its first group's place among those of all lineages.
    pub first: usize,
    pub groups: usize,
    /// A row for each group, holding q and W for each run in turn.
    pub values: Vec<f64>,
    /// Each run's trials, one for each claim.
    pub runs: Vec<Vec<&'a Trial<'a>>>,
    /// How many evaluation samples each of the subject's groups has.
    sizes: Vec<u32>,
}

impl<'a> OutcomePanel<'a> {
    pub fn new(study: &Study, scope: &Scope, trials: &[&'a Audited<'a>]) -> Self {
        let lineage = |subject: &Subject| {
            let runs = runs(subject, scope, trials);
            let outcome = |run: usize, sample: &Sample| outcome(&runs[run], sample);
            let trials =
                |claims: &Vec<&'a Audited>| claims.iter().map(|claim| &claim.trial).collect();
            Lineage {
                runs: runs.iter().map(trials).collect(),
                ..Lineage::new(subject, runs.len(), outcome)
            }
        };
        let seeds = scope.methods.iter().map(|&method| study.methods[method].seeds.len());
        Self::by_family(&scope.subjects, seeds.collect(), lineage)
    }

    pub fn of_outcomes(
        subjects: &[&Subject],
        seeds: Vec<usize>,
        outcome: impl Fn(&Subject, usize, &Sample) -> [f64; 2],
    ) -> Self {
        let runs = seeds.iter().sum();
        Self::by_family(subjects, seeds, |subject| {
            Lineage::new(subject, runs, |run, sample| outcome(subject, run, sample))
        })
    }

    fn by_family(
        subjects: &[&Subject],
        seeds: Vec<usize>,
        lineage: impl Fn(&Subject) -> Lineage<'a>,
    ) -> Self {
        let mut subjects = subjects.to_vec();
        subjects.sort_by_key(|subject| (&subject.object.family, &subject.object.name));
        let families = subjects.chunk_by(|a, b| a.object.family == b.object.family);
        let families =
            families.map(|family| family.iter().map(|subject| lineage(subject)).collect());
        Self::numbered(families.collect(), seeds)
    }

    fn numbered(mut families: Vec<Vec<Lineage<'a>>>, seeds: Vec<usize>) -> Self {
        let mut first = 0;
        for (index, lineage) in families.iter_mut().flatten().enumerate() {
            (lineage.index, lineage.first) = (index, first);
            first += lineage.groups;
        }
        Self { families, seeds }
    }

    /// Nests the groups otherwise. Pooling keeps no trials, so it is for a panel that has none.
    pub fn nested(self, nesting: Nesting) -> Self {
        let pooled = |mut all: Lineage<'a>, next: Lineage| {
            all.groups += next.groups;
            all.values.extend(next.values);
            all
        };
        let lineages = match nesting {
            Nesting::Families => return self,
            Nesting::Lineages => self.families.into_iter().flatten().collect(),
            Nesting::Groups => Vec::from_iter(self.families.into_iter().flatten().reduce(pooled)),
        };
        Self::numbered(vec![lineages], self.seeds)
    }

    pub fn width(&self) -> usize {
        2 * self.seeds.iter().sum::<usize>()
    }

    pub fn lineages(&self) -> impl Iterator<Item = &Lineage<'a>> {
        self.families.iter().flatten()
    }
}

/// A sample's q, and its W as a mean over these trials of one run.
pub(crate) fn outcome(claims: &[&Audited], sample: &Sample) -> [f64; 2] {
    let supported =
        claims.iter().filter(|claim| claim.trial.ruling(sample).verdict == Verdict::Supported);
    let q = claims[0].artifact.accuracy(sample.position).unwrap_or(f64::NAN);
    [q, supported.count() as f64 / claims.len() as f64]
}

/// The trials of each of a subject's runs that the scope ranks.
fn runs<'a>(
    subject: &Subject,
    scope: &Scope,
    trials: &[&'a Audited<'a>],
) -> Vec<Vec<&'a Audited<'a>>> {
    let ranked = subject.runs.iter().filter(|run| scope.methods.contains(&run.method));
    let of_subject =
        trials.iter().copied().filter(|audited| audited.trial.subject.id == subject.id);
    ranked
        .map(|run| of_subject.clone().filter(|audited| audited.trial.run.id == run.id).collect())
        .collect()
}

impl<'a> Lineage<'a> {
    /// Every evaluation sample counts, whatever its verdict.
    fn new(subject: &Subject, runs: usize, outcome: impl Fn(usize, &Sample) -> [f64; 2]) -> Self {
        let samples = subject.samples.of(Role::Evaluation);
        // Groups get their rows in the order in which they first appear.
        let mut groups = vec![];
        let mut row_of = vec![0; subject.samples.groups.len()];
        let mut sizes = vec![0; subject.samples.groups.len()];
        for sample in samples {
            if sizes[sample.group] == 0 {
                row_of[sample.group] = groups.len();
                groups.push(sample.group);
            }
            sizes[sample.group] += 1;
        }
        let width = 2 * runs;
        let mut values = vec![0.0; groups.len() * width];
        for run in 0..runs {
            for sample in samples {
                let cells = &mut values[row_of[sample.group] * width + 2 * run..];
                for (cell, value) in cells.iter_mut().zip(outcome(run, sample)) {
                    *cell += value;
                }
            }
        }
        for (row, &group) in values.chunks_mut(width).zip(&groups) {
            for value in row {
                *value /= f64::from(sizes[group]);
            }
        }
        Self { index: 0, first: 0, groups: groups.len(), values, runs: vec![], sizes }
    }

    /// An evaluation sample's share in the lineage's mean.
    pub fn weight(&self, sample: &Sample) -> f64 {
        1.0 / (f64::from(self.sizes[sample.group]) * self.groups as f64)
    }
}
