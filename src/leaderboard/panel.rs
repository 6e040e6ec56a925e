//! The mean q and W of each independent group, nested as Q and S average them.

use itertools::Itertools;

use super::Scope;
use crate::audit::Audited;
use crate::study::{Role, Sample, Study, Subject};
use crate::verdict::{Trial, Verdict};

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

pub(super) struct Panel<'a> {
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

impl<'a> Panel<'a> {
    pub fn new(study: &Study, scope: &Scope, trials: &[&'a Audited<'a>]) -> Self {
        let mut subjects = scope.subjects.clone();
        subjects.sort_by_key(|subject| (&subject.object.family, &subject.object.name));
        let (mut index, mut first) = (0, 0);
        let mut families = vec![];
        for subjects in subjects.chunk_by(|a, b| a.object.family == b.object.family) {
            let mut family = vec![];
            for subject in subjects {
                let lineage = Lineage::new(subject, &runs(subject, scope, trials), index, first);
                index += 1;
                first += lineage.groups;
                family.push(lineage);
            }
            families.push(family);
        }
        Self {
            families,
            seeds: scope.methods.iter().map(|&method| study.methods[method].seeds.len()).collect(),
        }
    }

    pub fn width(&self) -> usize {
        2 * self.seeds.iter().sum::<usize>()
    }

    pub fn lineages(&self) -> impl Iterator<Item = &Lineage<'a>> {
        self.families.iter().flatten()
    }
}

/// The trials of each of a subject's runs that the scope ranks.
fn runs<'a>(
    subject: &Subject,
    scope: &Scope,
    trials: &[&'a Audited<'a>],
) -> Vec<Vec<&'a Audited<'a>>> {
    let ranked = subject.runs.iter().filter(|run| scope.methods.contains(&run.method));
    let of_run = |run| trials.iter().copied().filter(move |own| std::ptr::eq(own.trial.run, run));
    ranked.map(|run| of_run(run).collect()).collect()
}

impl<'a> Lineage<'a> {
    /// Every evaluation sample counts, whatever its verdict.
    fn new(subject: &Subject, runs: &[Vec<&'a Audited<'a>>], index: usize, first: usize) -> Self {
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
        let width = 2 * runs.len();
        let mut values = vec![0.0; groups.len() * width];
        for (column, claims) in runs.iter().enumerate() {
            for sample in samples {
                let supported = claims
                    .iter()
                    .filter(|audited| audited.trial.rule(sample).verdict == Verdict::Supported)
                    .count();
                let cells = &mut values[row_of[sample.group] * width + 2 * column..];
                cells[Endpoint::Q as usize] +=
                    claims[0].artifact.accuracy(sample.position).unwrap_or(f64::NAN);
                cells[Endpoint::S as usize] += supported as f64 / claims.len() as f64;
            }
        }
        for (row, &group) in values.chunks_mut(width).zip(&groups) {
            for value in row {
                *value /= f64::from(sizes[group]);
            }
        }
        let trials = |claims: &Vec<&'a Audited>| claims.iter().map(|own| &own.trial).collect();
        let runs = runs.iter().map(trials).collect_vec();
        Self { index, first, groups: groups.len(), values, runs, sizes }
    }

    /// An evaluation sample's share in the lineage's mean.
    pub fn weight(&self, sample: &Sample) -> f64 {
        1.0 / (f64::from(self.sizes[sample.group]) * self.groups as f64)
    }
}
