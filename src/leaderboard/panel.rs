//! The mean q and W of each independent group, nested as Q and S average them.

use itertools::Itertools;

use super::Scope;
use crate::audit::Audited;
use crate::study::{Role, Study, Subject};
use crate::verdict::Verdict;

#[derive(Clone, Copy)]
pub(super) enum Endpoint {
    Q,
    S,
}

pub(super) struct Panel {
    pub families: Vec<Vec<Lineage>>,
    /// How many runs each method has.
    pub seeds: Vec<usize>,
}

pub(super) struct Lineage {
    /// Its first group's place among those of all lineages.
    pub first: usize,
    pub groups: usize,
    /// A row for each group, holding q and W for each run in turn.
    pub values: Vec<f64>,
}

impl Panel {
    pub fn new(study: &Study, scope: &Scope, trials: &[&Audited]) -> Self {
        let names = scope.subjects.iter().map(|subject| &subject.object.family).unique();
        let mut first = 0;
        let mut families = vec![];
        for name in names {
            let mut family = vec![];
            for subject in scope.subjects.iter().filter(|subject| subject.object.family == *name) {
                let lineage = Lineage::new(subject, trials, first);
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
}

impl Lineage {
    /// Every evaluation sample counts, whatever its verdict.
    fn new(subject: &Subject, trials: &[&Audited], first: usize) -> Self {
        let samples = subject.samples.of(Role::Evaluation);
        // Groups get their rows in the order in which they first appear.
        const UNSEEN: usize = usize::MAX;
        let mut row_of = vec![UNSEEN; subject.samples.groups.len()];
        let mut sizes: Vec<f64> = vec![];
        for sample in samples {
            if row_of[sample.group] == UNSEEN {
                row_of[sample.group] = sizes.len();
                sizes.push(0.0);
            }
            sizes[row_of[sample.group]] += 1.0;
        }
        let width = 2 * subject.runs.len();
        let mut values = vec![0.0; sizes.len() * width];
        for (column, run) in subject.runs.iter().enumerate() {
            let claims =
                trials.iter().filter(|audited| std::ptr::eq(audited.trial.run, run)).collect_vec();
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
        for (row, size) in values.chunks_mut(width).zip(&sizes) {
            for value in row {
                *value /= size;
            }
        }
        Self { first, groups: sizes.len(), values }
    }
}
