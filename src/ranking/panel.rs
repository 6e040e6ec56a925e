//! The mean q and W of each evaluation group, nested as Q and S average them. Where groups depend
//! on each other, a block of them stands in for a group.

use super::nesting::{Nested, Nesting};
use crate::evidence::Sample;
use crate::study::Subject;

pub(super) struct OutcomePanel {
    pub families: Vec<Vec<Lineage>>,
    /// How many runs each method has.
    pub seeds: Vec<usize>,
}

pub(super) struct Lineage {
    /// Its place among all lineages.
    pub index: usize,
    /// Its first group's place among those of all lineages.
    pub first: usize,
    pub groups: usize,
    /// How many groups there are before they are joined into blocks.
    pub members: usize,
    /// A row for each group, holding q and W for each run in turn.
    pub values: Vec<f64>,
}

impl OutcomePanel {
    pub fn new(
        nested: &Nested,
        seeds: Vec<usize>,
        outcome: impl Fn(&Subject, usize, &Sample) -> [f64; 2],
    ) -> Self {
        let lineage = |subject: &&Subject| {
            Lineage::new(subject, nested.samples(subject), seeds.iter().sum(), |run, sample| {
                outcome(subject, run, sample)
            })
        };
        let pooled = |mut all: Lineage, next: Lineage| {
            all.groups += next.groups;
            all.members += next.members;
            all.values.extend(next.values);
            all
        };
        let family = |subjects: &Vec<&Subject>| match nested.nesting {
            Nesting::Groups => Vec::from_iter(subjects.iter().map(lineage).reduce(pooled)),
            Nesting::Families | Nesting::Lineages => subjects.iter().map(lineage).collect(),
        };
        let mut families: Vec<_> = nested.families.iter().map(family).collect();
        let mut first = 0;
        for (index, lineage) in families.iter_mut().flatten().enumerate() {
            (lineage.index, lineage.first) = (index, first);
            first += lineage.groups;
        }
        Self { families, seeds }
    }

    pub fn width(&self) -> usize {
        2 * self.seeds.iter().sum::<usize>()
    }

    pub fn lineages(&self) -> impl Iterator<Item = &Lineage> {
        self.families.iter().flatten()
    }
}

impl Lineage {
    /// Every sample counts, whatever its verdict.
    fn new(
        subject: &Subject,
        samples: &[Sample],
        runs: usize,
        outcome: impl Fn(usize, &Sample) -> [f64; 2],
    ) -> Self {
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
        if let Some(blocks) = subject.samples.blocks(&[samples]) {
            values = by_block(&values, width, groups.iter().map(|&it| blocks.of(it)), blocks.count);
        }
        Self { index: 0, first: 0, groups: values.len() / width, members: groups.len(), values }
    }
}

/// A row for each block. They have the mean of the groups' rows, and their spread gives its variance.
fn by_block(
    rows: &[f64],
    width: usize,
    blocks: impl Iterator<Item = usize>,
    count: usize,
) -> Vec<f64> {
    let groups = (rows.len() / width) as f64;
    let mean = |column| rows.iter().skip(column).step_by(width).sum::<f64>() / groups;
    let means: Vec<_> = (0..width).map(mean).collect();
    let mut values = means.repeat(count);
    for (row, block) in rows.chunks(width).zip(blocks) {
        for (sum, value, mean) in itertools::izip!(&mut values[block * width..], row, &means) {
            *sum += (value - mean) * (count as f64 / groups);
        }
    }
    values
}
