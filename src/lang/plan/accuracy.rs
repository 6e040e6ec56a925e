//! Validity and accuracy. They are nodes like any others, so they share the claims' pass.

use itertools::Itertools;
use serde::Serialize;

use super::builder::{Builder, Picks, whole};
use super::weights::{Domain, Weights};
use super::{Fold, NodeId, Origin};
use crate::contract::{Accuracy, Binary, Extent, FieldId, GridTable, Metric, TermKind, Unary};

/// The Well's constant. The other metrics have none.
const VRMSE_EPSILON: f64 = 1e-7;

/// One entry per compared field. Each node has a value per frame.
#[derive(Clone, Debug, Serialize)]
pub struct PlannedAccuracy {
    pub metric: Metric,
    /// The sums of an artifact's squared errors.
    pub errors: Vec<NodeId>,
    /// What the errors are divided by. It depends on the reference alone, so all methods share it.
    pub scales: Vec<NodeId>,
    /// Under `rmse`, the sums of the reference's own squares.
    pub sizes: Vec<NodeId>,
    /// What each entry compares, for messages.
    #[serde(skip)]
    pub names: Vec<String>,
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
        let extent = Extent {
            mask: Some(missing.clone()),
            conditions: vec![],
            ..self.schema.field_extent(field)
        };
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
            names: vec![],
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
            let mut weights = self.accuracy_weights(&domain);
            if accuracy.metric.pools_fields() {
                self.scale_to_mean_one(&mut weights, &domain);
            }
            let weights = &weights;
            let error = self.sum_of_squares(difference, weights, &domain);
            let scale = match accuracy.metric {
                Metric::Nrmse | Metric::RelativeL2 => self.sum_of_squares(answer, weights, &domain),
                Metric::Vrmse => self.variance_scale(answer, weights, &domain),
                Metric::Rmse => {
                    planned.sizes.push(self.sum_of_squares(answer, weights, &domain));
                    let total = self.total(weights, &domain);
                    self.keep(total, &domain.rest())
                }
            };
            planned.names.push(match term.kind {
                TermKind::Answer(field) => format!("`{}`", self.schema.fields[field].name),
                _ => "what `accuracy` compares".to_owned(),
            });
            planned.errors.push(error);
            planned.scales.push(scale);
        }
        planned
    }

    /// Fields on other axes are pooled with this one, so the weight's own scale must not count.
    fn scale_to_mean_one(&mut self, weights: &mut Weights, domain: &Domain) {
        if weights.tables.is_empty() && weights.nodes.is_empty() {
            return;
        }
        if self.varies(weights, domain) {
            let [cells, total] = [&Weights::default(), &*weights].map(|it| self.total(it, domain));
            weights.nodes.push(self.binary(Binary::Divide, cells, total));
        } else if let Some((cells, total)) =
            domain.total(&[]).uniform().zip(domain.total(&weights.tables).uniform())
        {
            weights.tables[0] = weights.tables[0].map(|weight| weight * (cells / total));
        }
    }

    fn sum_of_squares(&mut self, values: NodeId, weights: &Weights, domain: &Domain) -> NodeId {
        let squares = self.unary(Unary::Square, values);
        self.weighted_sum(squares, weights, domain)
    }

    /// w (s² + ε), with s² the variance with divisor n - 1. The total weight w matches the error's being
    /// a sum.
    fn variance_scale(&mut self, values: NodeId, weights: &Weights, domain: &Domain) -> NodeId {
        let deviation = self.deviation(values, weights, domain);
        let squares = self.sum_of_squares(deviation, weights, domain);
        let [factor, floor] = if self.varies(weights, domain) {
            let [cells, total] = [&Weights::default(), weights].map(|it| self.total(it, domain));
            let [one, epsilon] = [1.0, VRMSE_EPSILON].map(|value| self.number(value));
            let fewer = self.binary(Binary::Subtract, cells, one);
            [
                self.binary(Binary::Divide, cells, fewer),
                self.binary(Binary::Multiply, total, epsilon),
            ]
        } else {
            let (cells, total) = (domain.total(&[]), domain.total(&weights.tables));
            [cells.map(|n| n / (n - 1.0)), total.map(|w| w * VRMSE_EPSILON)]
                .map(|table| self.aligned_table(&table))
        };
        let scaled = self.binary(Binary::Multiply, squares, factor);
        let scale = self.binary(Binary::Add, scaled, floor);
        self.keep(scale, &domain.rest())
    }
}
