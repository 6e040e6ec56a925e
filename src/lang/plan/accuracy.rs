//! Validity and accuracy. They are nodes like any others, so they share the claims' pass.

use itertools::Itertools;
use serde::Serialize;

use super::builder::{Builder, Picks, whole};
use super::reduce::Domain;
use super::{Fold, NodeId, Origin};
use crate::contract::{Accuracy, Binary, Extent, FieldId, GridTable, Metric, Unary};

/// The Well's constant. The other metrics have none.
const VRMSE_EPSILON: f64 = 1e-7;

/// One entry per compared field. Each node has a value per frame.
#[derive(Debug, Serialize)]
pub struct PlannedAccuracy {
    pub metric: Metric,
    /// The sums of an artifact's squared errors.
    pub errors: Vec<NodeId>,
    /// What the errors are divided by. It depends on the reference alone, so all methods share it.
    pub scales: Vec<NodeId>,
    /// Under `rmse`, the sums of the reference's own squares.
    pub sizes: Vec<NodeId>,
}

impl<'a> Builder<'a> {
    pub fn validity(&mut self, field: FieldId) -> NodeId {
        let extent = self.schema.field_extent(field);
        let domain = Domain::new(&extent, &extent.axes().collect_vec(), &Picks::new());
        let values = self.read(Origin::Answer, field, &domain.view);
        let bad = self.unary(Unary::NotFinite, values);
        self.fold(Fold::Sum, bad, &domain)
    }

    /// The number of a field's values that are there, among the cells that the mask takes for missing.
    pub fn unexpected_values(&mut self, field: FieldId, missing: &GridTable) -> NodeId {
        let extent = Extent { mask: Some(missing.clone()), ..self.schema.field_extent(field) };
        let domain = Domain::new(&extent, &extent.axes().collect_vec(), &Picks::new());
        let values = self.read(Origin::Answer, field, &domain.view);
        let missing = self.unary(Unary::Missing, values);
        let present = self.unary(Unary::Not, missing);
        self.fold(Fold::Sum, present, &domain)
    }

    pub fn accuracy(&mut self, accuracy: &'a Accuracy) -> PlannedAccuracy {
        let mut planned = PlannedAccuracy {
            metric: accuracy.metric,
            errors: vec![],
            scales: vec![],
            sizes: vec![],
        };
        for term in &accuracy.of {
            let per_frame = self.schema.time().filter(|_| !accuracy.metric.pools_fields());
            let over = term.extent.axes().filter(|&axis| Some(axis) != per_frame).collect_vec();
            let domain = Domain::new(&term.extent, &over, &Picks::new());
            let [reference, answer] = [Origin::Reference, Origin::Answer].map(|origin| {
                self.answer = origin;
                self.lower(term, &whole(&term.extent))
            });
            let difference = self.binary(Binary::Subtract, answer, reference);
            let mut weights = domain.unequal(&self.schema.accuracy_weights(&term.extent));
            // Fields on other axes are pooled with this one, so the weight's own scale must not count.
            if let (true, Some(cells), Some(total)) = (
                accuracy.metric.pools_fields(),
                domain.total(&[]).uniform(),
                domain.total(&weights).uniform(),
            ) && let Some(first) = weights.first_mut()
            {
                *first = first.map(|weight| weight * (cells / total));
            }
            let weights = &weights;
            let error = self.sum_of_squares(difference, weights, &domain);
            let scale = match accuracy.metric {
                Metric::Nrmse | Metric::RelativeL2 => self.sum_of_squares(answer, weights, &domain),
                Metric::Vrmse => self.variance_scale(answer, weights, &domain),
                Metric::Rmse => {
                    planned.sizes.push(self.sum_of_squares(answer, weights, &domain));
                    let total = self.aligned_table(&domain.total(weights));
                    self.keep(total, &domain.rest())
                }
            };
            planned.errors.push(error);
            planned.scales.push(scale);
        }
        planned
    }

    fn sum_of_squares(&mut self, values: NodeId, weights: &[GridTable], domain: &Domain) -> NodeId {
        let squares = self.unary(Unary::Square, values);
        self.weighted_sum(squares, weights, domain)
    }

    /// w (s² + ε), with s² the variance with divisor n - 1. The total weight w matches the error's being
    /// a sum.
    fn variance_scale(&mut self, values: NodeId, weights: &[GridTable], domain: &Domain) -> NodeId {
        let cells = domain.total(&[]);
        let deviation = self.deviation(values, weights, domain);
        let squares = self.sum_of_squares(deviation, weights, domain);
        let [factor, floor] =
            [cells.map(|n| n / (n - 1.0)), domain.total(weights).map(|w| w * VRMSE_EPSILON)]
                .map(|table| self.aligned_table(&table));
        let scaled = self.binary(Binary::Multiply, squares, factor);
        let scale = self.binary(Binary::Add, scaled, floor);
        self.keep(scale, &domain.rest())
    }
}
