//! The score of a sample, and of a group.

use std::collections::HashMap;
use std::hash::Hash;

use engine::{Column, Table};
use lang::contract::{Criterion, Object};

use super::Predictions;

/// The scores of one artifact's samples under one standard.
pub(crate) struct Scores<'a> {
    /// With their truths. There are several for a joint region.
    claims: Vec<(Predictions<'a>, Column<'a>)>,
}

impl<'a> Scores<'a> {
    pub fn new(
        object: &Object,
        criterion: Criterion,
        artifact: &'a Table,
        reference: &'a Table,
    ) -> Self {
        let claim = |own: Criterion| {
            (Predictions::of(own, artifact), reference.column(own.coordinate_column))
        };
        let members = match criterion.standard.joint() {
            Some(name) => object.joined_as(name),
            None => vec![criterion],
        };
        Self { claims: members.into_iter().map(claim).collect() }
    }

    /// The least radius that covers all the claims. It is infinite if one of them is invalid.
    pub fn get(&self, sample: usize) -> f64 {
        let scores =
            self.claims.iter().map(|(own, truths)| own.score(sample, truths.truth(sample)));
        scores.fold(f64::NEG_INFINITY, f64::max)
    }
}

/// Each group with the largest of its samples' values, in the order in which they first appear.
pub(crate) fn worst_by_group<G: Hash + Eq + Copy>(
    samples: impl IntoIterator<Item = (G, f64)>,
) -> Vec<(G, f64)> {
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
