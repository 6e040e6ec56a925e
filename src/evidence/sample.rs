//! Samples, the independent groups that they form, and the strata that the groups fall into.

use common::Sparse;

#[derive(Clone, Copy)]
pub(crate) struct Sample {
    /// Its row in every column, which in a study is its place in the reference.
    pub position: usize,
    pub group: usize,
}

/// Numbers groups from 0, in the order in which they first appear.
#[derive(Default)]
pub(crate) struct GroupNumbers {
    pub groups: Vec<usize>,
    numbers: Sparse<Option<u32>>,
}

impl GroupNumbers {
    pub fn of(&mut self, group: usize) -> usize {
        *self.numbers[group].get_or_insert_with(|| {
            self.groups.push(group);
            self.groups.len() as u32 - 1
        }) as usize
    }
}

pub(crate) fn count_groups(samples: &[Sample]) -> usize {
    let mut numbers = GroupNumbers::default();
    samples.iter().for_each(|sample| _ = numbers.of(sample.group));
    numbers.groups.len()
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
    let (mut numbers, mut groups) = (GroupNumbers::default(), vec![]);
    for (group, value) in samples {
        match groups.get_mut(numbers.of(group)) {
            Some((_, worst)) => *worst = value.max(*worst),
            None => groups.push((group, value)),
        }
    }
    groups
}
