//! Samples, the independent groups that they form, and the strata that the groups fall into.

use std::collections::HashMap;

use itertools::Itertools;

#[derive(Clone, Copy)]
pub(crate) struct Sample {
    /// Its row in every column, which in a study is its place in the reference.
    pub position: usize,
    pub group: usize,
}

pub(crate) fn count_groups(samples: &[Sample]) -> usize {
    samples.iter().unique_by(|sample| sample.group).count()
}

/// A division of the groups.
#[derive(Clone, Debug)]
pub(crate) struct Strata {
    /// The default stratum's name is empty.
    pub names: Vec<String>,
    pub of_group: Vec<usize>,
}

impl Strata {
    /// The default stratum alone, with all the groups in it.
    pub fn single(groups: usize) -> Self {
        Self { names: vec![String::new()], of_group: vec![0; groups] }
    }

    pub fn of(&self, sample: &Sample) -> usize {
        self.of_group[sample.group]
    }

    /// The samples of each stratum.
    pub fn divide(&self, samples: &[Sample]) -> Vec<Vec<Sample>> {
        let mut members = vec![vec![]; self.names.len()];
        for sample in samples {
            members[self.of(sample)].push(*sample);
        }
        members
    }
}

/// Each group with the largest of its samples' values, in the order in which the groups first appear.
pub(crate) fn worst_by_group(samples: impl IntoIterator<Item = (usize, f64)>) -> Vec<(usize, f64)> {
    let (mut places, mut groups) = (HashMap::new(), vec![]);
    for (group, value) in samples {
        let place = *places.entry(group).or_insert(groups.len());
        match groups.get_mut(place) {
            Some((_, worst)) => *worst = value.max(*worst),
            None => groups.push((group, value)),
        }
    }
    groups
}
