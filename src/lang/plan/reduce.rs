//! Spells out each reduction of the language as sums and extremes, with its mask and weights.

use std::sync::Arc;

use super::builder::{Builder, Picks, shape_of, sliced};
use super::weights::{Domain, Weights};
use super::{Bits, Fold, Node, NodeId, Op, Pick};
use crate::contract::{AxisId, Binary, GridTable, Reduction, Term, Unary};

impl Builder<'_> {
    pub fn reduction(
        &mut self,
        how: Reduction,
        operand: &Arc<Term>,
        over: &[AxisId],
        outer: &Picks,
    ) -> NodeId {
        let domain = Domain::new(&operand.extent, over, outer);
        let values = self.lower(operand, &domain.view);
        match how {
            Reduction::Min => self.extreme(Fold::Min, values, &domain),
            Reduction::Max => self.extreme(Fold::Max, values, &domain),
            Reduction::Sum => self.fold(Fold::Sum, values, &domain),
            Reduction::Integral => self.integral(values, &domain),
            Reduction::Mean => {
                let weights = self.cell_weights(&domain);
                self.mean(values, &weights, &domain)
            }
            Reduction::Fraction => self.fraction(values, &domain),
            Reduction::Rms => self.root_mean_square(values, &domain),
            Reduction::Std => {
                let weights = self.cell_weights(&domain);
                let deviation = self.deviation(values, &weights, &domain);
                self.root_mean_square(deviation, &domain)
            }
            Reduction::Quantile(level) => self.quantile(values, level, &domain),
        }
    }

    /// The earliest time is the least of the times at which the condition holds.
    pub fn first(&mut self, condition: &Arc<Term>, otherwise: &Arc<Term>, outer: &Picks) -> NodeId {
        let time = self.schema.time().expect("an event has a time axis");
        let domain = Domain::new(&condition.extent, &[time], outer);
        let holds = self.lower(condition, &domain.view);
        let times = self
            .table(&GridTable::along(time, self.schema.axes[time].points.clone()), &domain.view);
        let never = self.number(f64::INFINITY);
        let when = self.choose(holds, times, never);
        let earliest = self.fold(Fold::Min, when, &domain);
        let (came, otherwise) =
            (self.binary(Binary::Less, earliest, never), self.lower(otherwise, outer));
        self.choose(came, earliest, otherwise)
    }

    /// A masked cell is replaced, not multiplied by 0, since it may hold NaN.
    pub fn fold(&mut self, fold: Fold, mut of: NodeId, domain: &Domain) -> NodeId {
        if let Some(counts) = self.counts(domain.extent, &domain.view) {
            let neutral = self.number(fold.neutral());
            of = self.choose(counts, of, neutral);
        }
        if let Some(mask) = domain.mask() {
            let (mask, neutral) = (self.aligned_table(&mask), self.number(fold.neutral()));
            of = self.choose(mask, of, neutral);
        }
        self.reduce(fold, of, &domain.view, &domain.over)
    }

    /// It is NaN where the sample leaves no point.
    fn extreme(&mut self, fold: Fold, values: NodeId, domain: &Domain) -> NodeId {
        let extreme = self.fold(fold, values, domain);
        if domain.extent.conditions.is_empty() {
            return extreme;
        }
        let (points, nan) = (self.total(&Weights::default(), domain), self.number(f64::NAN));
        self.choose(points, extreme, nan)
    }

    /// A node whose values are kept whole, as an output's must be.
    pub fn keep(&mut self, node: NodeId, view: &Picks) -> NodeId {
        let Node { op, shape } = &self.nodes[node];
        if op.is_kept() && *shape == shape_of(view) {
            node
        } else {
            self.reduce(Fold::Sum, node, view, &[])
        }
    }

    fn reduce(&mut self, fold: Fold, of: NodeId, view: &Picks, over: &[AxisId]) -> NodeId {
        let lists = view.iter().filter_map(|(&axis, pick)| match pick {
            Pick::Points(points) => Some((axis, points.clone())),
            Pick::Point(_) => None,
        });
        let shape = shape_of(view).into_iter().filter(|(axis, _)| !over.contains(axis)).collect();
        self.add(Op::Reduce { fold, of, domain: lists.collect(), over: over.to_vec() }, shape)
    }

    pub fn mean(&mut self, values: NodeId, weights: &Weights, domain: &Domain) -> NodeId {
        let sum = self.weighted_sum(values, weights, domain);
        let total = self.total(weights, domain);
        self.binary(Binary::Divide, sum, total)
    }

    /// With weights it is a / (a + b), which is exactly 1 where the condition holds throughout.
    /// Over a total that was added up in another order, it could come out just above or below.
    fn fraction(&mut self, holds: NodeId, domain: &Domain) -> NodeId {
        let weights = self.cell_weights(domain);
        if weights.tables.is_empty() && weights.nodes.is_empty() {
            return self.mean(holds, &weights, domain);
        }
        let fails = self.unary(Unary::Not, holds);
        let [inside, outside] =
            [holds, fails].map(|part| self.weighted_sum(part, &weights, domain));
        let whole = self.binary(Binary::Add, inside, outside);
        self.binary(Binary::Divide, inside, whole)
    }

    /// Each value less the mean. This takes a second pass, and loses no digits.
    pub fn deviation(&mut self, values: NodeId, weights: &Weights, domain: &Domain) -> NodeId {
        let mean = self.mean(values, weights, domain);
        let mean = self.keep(mean, &domain.rest());
        self.binary(Binary::Subtract, values, mean)
    }

    fn root_mean_square(&mut self, values: NodeId, domain: &Domain) -> NodeId {
        let squares = self.unary(Unary::Square, values);
        let weights = self.cell_weights(domain);
        let mean = self.mean(squares, &weights, domain);
        self.unary(Unary::Sqrt, mean)
    }

    fn integral(&mut self, values: NodeId, domain: &Domain) -> NodeId {
        let schema = self.schema;
        let declared = schema.sizes_over(&domain.over).chain(schema.weight_over(&domain.over));
        let mut weights: Vec<_> = declared.map(|factor| factor.table.clone()).collect();
        let mut nodes = self.sample_weights(&schema.sample_weights(&domain.over), &domain.view);
        let mut cell = 1.0;
        for &id in domain.over.iter().filter(|&&id| !schema.has_size_along(id)) {
            let axis = &schema.axes[id];
            // Each point takes half of the interval to each neighbour that counts.
            if axis.integrates_by_trapezoid() && domain.extent.has_condition_along(id) {
                nodes.push(
                    self.steps_that_count(domain.extent, id, &domain.view, |it| it.abs() / 2.0),
                );
            } else if axis.integrates_by_trapezoid() {
                let [before, after] =
                    [0, 1].map(|side| domain.extent.step_to_neighbour(id, axis, side));
                weights.push(before.zip(&after, |a, b| a.abs() / 2.0 + b.abs() / 2.0));
            } else {
                cell *= axis.step(0).abs();
            }
        }
        let tables = weights.iter().map(|table| sliced(table, &domain.view)).collect();
        let weights = Weights { tables, nodes };
        let (sum, cell) = (self.weighted_sum(values, &weights, domain), self.number(cell));
        let integral = self.binary(Binary::Multiply, sum, cell);
        let is_on_mesh = domain.over.iter().any(|&id| schema.axes[id].mesh.is_some());
        if !is_on_mesh || domain.extent.conditions.is_empty() {
            return integral;
        }
        // A mesher's boundary lines have no size. Their integral is unknown, and not 0.
        let [size, items] = [&weights, &Weights::default()].map(|it| self.total(it, domain));
        let (zero, nan) = (self.number(0.0), self.number(f64::NAN));
        let has_no_size = self.binary(Binary::Equal, size, zero);
        let is_unknown = self.binary(Binary::Multiply, has_no_size, items);
        self.choose(is_unknown, nan, integral)
    }

    fn quantile(&mut self, values: NodeId, level: f64, domain: &Domain) -> NodeId {
        let Weights { tables, mut nodes } = self.cell_weights(domain);
        let table = tables.into_iter().chain(domain.mask()).reduce(|a, b| a.times(&b));
        nodes.extend(table.map(|table| self.aligned_table(&table)));
        let mut weights = nodes.into_iter().reduce(|a, b| self.binary(Binary::Multiply, a, b));
        if let Some(counts) = self.counts(domain.extent, &domain.view) {
            let zero = self.number(0.0);
            weights = Some(weights.map_or(counts, |weights| self.choose(counts, weights, zero)));
        }
        let weights = weights.map(|weights| self.keep(weights, &domain.view));
        let of = self.keep(values, &domain.view);
        let is_of_format_1 = self.schema.has_format_1_quantile;
        let op = Op::Quantile {
            of,
            weights,
            over: domain.over.clone(),
            level: Bits(level),
            is_of_format_1,
        };
        self.add(op, shape_of(&domain.rest()))
    }
}
