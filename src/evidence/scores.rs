//! How far each prediction is from its truth, as the radius that it would take to cover it.

use engine::{Column, MeasurementTable};
use lang::contract::{Criterion, Object};

use super::prediction::Predictions;

/// The scores of one artifact's samples under one standard.
pub(crate) struct Scores<'a> {
    /// The predictions and the truths of the claim that is judged.
    pub(super) claim: (Predictions<'a>, Column<'a>),
    /// Those columns for every claim that shares its joint region.
    joined: Vec<(Predictions<'a>, Column<'a>)>,
}

impl<'a> Scores<'a> {
    pub fn new(
        object: &Object,
        criterion: Criterion,
        artifact: &'a MeasurementTable,
        reference: &'a MeasurementTable,
    ) -> Self {
        let columns = |member: Criterion| {
            (Predictions::of(member, artifact), reference.column(member.coordinate_column))
        };
        let joined = criterion.standard.joint().into_iter().flat_map(|name| object.joined_as(name));
        Self { claim: columns(criterion), joined: joined.map(columns).collect() }
    }

    /// The scores of a claim that shares its region with no other.
    pub fn of_claim(predictions: Predictions<'a>, truths: Column<'a>) -> Self {
        Self { claim: (predictions, truths), joined: vec![] }
    }

    /// The least radius that covers all the claims. It is infinite if one of them is invalid.
    pub fn get(&self, sample: usize) -> f64 {
        let score = |(predictions, truths): &(Predictions, Column)| {
            predictions.score(sample, truths.truth(sample))
        };
        self.joined.iter().map(score).fold(score(&self.claim), f64::max)
    }
}
