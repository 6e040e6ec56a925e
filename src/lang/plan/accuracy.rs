//! Validity and accuracy. They are nodes like any others, so they share the claims' pass.

use itertools::Itertools;
use serde::Serialize;

use super::builder::{Builder, Picks, whole};
use super::reduce::Domain;
use super::{Fold, NodeId, Origin};
use crate::contract::{Accuracy, Binary, FieldId, Metric, Unary};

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
}

impl<'a> Builder<'a> {
    pub fn validity(&mut self, field: FieldId) -> NodeId {
        let extent = self.schema.field_extent(field);
        let domain = Domain::new(&extent, &extent.axes().collect_vec(), &Picks::new());
        let values = self.read(Origin::Answer, field, &domain.view);
        let bad = self.unary(Unary::NotFinite, values);
        self.fold(Fold::Sum, bad, &domain)
    }

    /// As in the benchmarks, every cell weighs the same. Masked cells are left out.
    pub fn accuracy(&mut self, accuracy: &'a Accuracy) -> PlannedAccuracy {
        let mut planned =
            PlannedAccuracy { metric: accuracy.metric, errors: vec![], scales: vec![] };
        for term in &accuracy.of {
            let per_frame = self.schema.time().filter(|_| accuracy.metric != Metric::RelativeL2);
            let over = term.extent.axes().filter(|&axis| Some(axis) != per_frame).collect_vec();
            let domain = Domain::new(&term.extent, &over, &Picks::new());
            let [reference, answer] = [Origin::Reference, Origin::Answer].map(|origin| {
                self.answer = origin;
                self.lower(term, &whole(&term.extent))
            });
            let difference = self.binary(Binary::Subtract, answer, reference);
            let error = self.sum_of_squares(difference, &domain);
            let scale = match accuracy.metric {
                Metric::Nrmse | Metric::RelativeL2 => self.sum_of_squares(answer, &domain),
                Metric::Vrmse => self.variance_scale(answer, &domain),
            };
            planned.errors.push(error);
            planned.scales.push(scale);
        }
        planned
    }

    fn sum_of_squares(&mut self, values: NodeId, domain: &Domain) -> NodeId {
        let squares = self.unary(Unary::Square, values);
        self.fold(Fold::Sum, squares, domain)
    }

    /// n (s² + ε), with s² the variance with divisor n - 1. The n matches the error's being a sum.
    fn variance_scale(&mut self, values: NodeId, domain: &Domain) -> NodeId {
        let cells = domain.total(&[]);
        let deviation = self.deviation(values, &[], domain);
        let squares = self.sum_of_squares(deviation, domain);
        let [factor, floor] = [cells.map(|n| n / (n - 1.0)), cells.map(|n| n * VRMSE_EPSILON)]
            .map(|table| self.aligned_table(&table));
        let scaled = self.binary(Binary::Multiply, squares, factor);
        let scale = self.binary(Binary::Add, scaled, floor);
        self.keep(scale, &domain.rest())
    }
}
