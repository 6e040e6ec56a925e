//! How far each prediction is from its truth, as the radius that it would take to cover it, or
//! under `decision` to keep it from a wrong verdict.

use engine::{Column, MeasurementTable};
use lang::contract::{Criterion, Object, Sets};

use super::prediction::{Prediction, Predictions};
use super::weights::weight;

/// The scores of one artifact's samples under one standard.
pub(crate) struct Scores<'a> {
    /// The predictions and the truths of the claim that is judged.
    pub(super) claim: (Predictions<'a>, Column<'a>),
    /// Those columns for every claim that shares its joint region.
    joined: Vec<(Predictions<'a>, Column<'a>)>,
    /// The sets that are decided between, under `decision`.
    decided: Option<&'a Sets>,
    /// They are the reference's, since an invalid prediction has none.
    weights: Option<Column<'a>>,
}

impl<'a> Scores<'a> {
    pub fn new(
        object: &Object,
        criterion: Criterion<'a>,
        artifact: &'a MeasurementTable,
        reference: &'a MeasurementTable,
    ) -> Self {
        let columns = |member: Criterion| {
            (Predictions::of(member, artifact), reference.column(member.coordinate_column))
        };
        let joined = criterion.standard.joint().into_iter().flat_map(|name| object.joined_as(name));
        Self {
            claim: columns(criterion),
            joined: joined.map(columns).collect(),
            decided: criterion.standard.is_decision().then(|| criterion.contract.resolved_sets()),
            weights: criterion.weight_column.map(|column| reference.column(column)),
        }
    }

    /// The scores of a plain region that one claim has alone.
    pub fn of_claim(predictions: Predictions<'a>, truths: Column<'a>) -> Self {
        Self { claim: (predictions, truths), joined: vec![], decided: None, weights: None }
    }

    /// The least radius that covers all the claims. It is infinite if one of them is invalid.
    pub fn get(&self, sample: usize) -> f64 {
        let score = |(predictions, truths): &(Predictions, Column)| {
            let of_valid = |prediction: Prediction| match self.decided {
                Some(sets) => prediction.decision_score(truths.truth(sample), sets),
                None => prediction.score(truths.truth(sample)),
            };
            predictions.get(sample).map_or(f64::INFINITY, of_valid)
        };
        self.joined.iter().map(score).fold(score(&self.claim), f64::max)
    }

    /// It is 1 under a standard with no weights, and for a shifted sample that has none.
    pub fn weight(&self, sample: usize) -> f64 {
        self.weights.and_then(|weights| weight(weights, sample)).unwrap_or(1.0)
    }
}
