//! Spells out each reduction of the language as sums and extremes, with its mask and weights.

use std::sync::Arc;

use super::builder::{Builder, Picks, shape_of, sliced, whole};
use super::{Bits, Fold, Node, NodeId, Op, Pick};
use crate::contract::{AxisId, Binary, Extent, GridTable, Reduction, Term, Unary};

/// The points that one reduction visits.
pub(super) struct Domain<'e> {
    pub extent: &'e Extent,
    pub view: Picks,
    pub over: Vec<AxisId>,
}

impl<'e> Domain<'e> {
    /// All of the extent along `over`, at the points of `outer` along the other axes.
    pub fn new(extent: &'e Extent, over: &[AxisId], outer: &Picks) -> Self {
        let mut view = whole(extent);
        view.extend(outer.clone());
        Self { extent, view, over: over.to_vec() }
    }

    /// The view that is left after the reduction.
    pub fn rest(&self) -> Picks {
        self.view.clone().into_iter().filter(|(axis, _)| !self.over.contains(axis)).collect()
    }

    fn mask(&self) -> Option<GridTable> {
        self.extent.mask.as_ref().map(|mask| sliced(mask, &self.view))
    }

    /// These factors at its points. One that is the same throughout is left out, since it cancels.
    pub fn unequal(&self, weights: &[GridTable]) -> Vec<GridTable> {
        let weights = weights.iter().map(|table| sliced(table, &self.view));
        weights.filter(|table| table.uniform().is_none_or(|weight| weight == 0.0)).collect()
    }

    /// The sum of the product of some weights and the mask, over the reduced axes.
    pub fn total(&self, weights: &[GridTable]) -> GridTable {
        // Factors with no axis in common are summed apart, which spares a table of every point.
        let mut apart: Vec<GridTable> = vec![];
        for factor in weights.iter().cloned().chain(self.mask()) {
            let (linked, rest): (Vec<_>, _) =
                apart.into_iter().partition(|other| other.axes().any(|axis| factor.varies(axis)));
            apart = rest;
            apart.push(linked.iter().fold(factor, |product, other| product.times(other)));
        }
        let mut total = GridTable::scalar(1.0);
        for &axis in &self.over {
            match apart.iter_mut().find(|factor| factor.varies(axis)) {
                Some(factor) => *factor = factor.fold(axis, 0.0, |sum, weight| sum + weight),
                None => total = total.map(|total| total * self.view[&axis].indices().len() as f64),
            }
        }
        apart.iter().fold(total, |total, factor| total.times(factor))
    }
}

impl<'a> Builder<'a> {
    pub fn reduction(
        &mut self,
        how: Reduction,
        operand: &'a Arc<Term>,
        over: &[AxisId],
        outer: &Picks,
    ) -> NodeId {
        let domain = Domain::new(&operand.extent, over, outer);
        let values = self.lower(operand, &domain.view);
        match how {
            Reduction::Min => self.fold(Fold::Min, values, &domain),
            Reduction::Max => self.fold(Fold::Max, values, &domain),
            Reduction::Sum => self.fold(Fold::Sum, values, &domain),
            Reduction::Integral => self.integral(values, &domain),
            Reduction::Mean => self.mean(values, &self.cell_weights(&domain), &domain),
            Reduction::Fraction => self.fraction(values, &domain),
            Reduction::Rms => self.root_mean_square(values, &domain),
            Reduction::Std => {
                let deviation = self.deviation(values, &self.cell_weights(&domain), &domain);
                self.root_mean_square(deviation, &domain)
            }
            Reduction::Quantile(level) => self.quantile(values, level, &domain),
        }
    }

    /// The earliest time is the least of the times at which the condition holds.
    pub fn first(
        &mut self,
        condition: &'a Arc<Term>,
        otherwise: &'a Arc<Term>,
        outer: &Picks,
    ) -> NodeId {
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
        if let Some(mask) = domain.mask() {
            let (mask, neutral) = (self.aligned_table(&mask), self.number(fold.neutral()));
            of = self.choose(mask, of, neutral);
        }
        self.reduce(fold, of, &domain.view, &domain.over)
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

    /// How much each point counts in a mean.
    fn cell_weights(&self, domain: &Domain) -> Vec<GridTable> {
        domain.unequal(&self.schema.mean_weights(&domain.over))
    }

    pub fn weighted_sum(
        &mut self,
        values: NodeId,
        weights: &[GridTable],
        domain: &Domain,
    ) -> NodeId {
        let weighted = self.weighted(values, weights);
        self.fold(Fold::Sum, weighted, domain)
    }

    pub fn weighted(&mut self, values: NodeId, weights: &[GridTable]) -> NodeId {
        weights.iter().fold(values, |values, weights| {
            let weights = self.aligned_table(weights);
            self.binary(Binary::Multiply, values, weights)
        })
    }

    pub fn mean(&mut self, values: NodeId, weights: &[GridTable], domain: &Domain) -> NodeId {
        let sum = self.weighted_sum(values, weights, domain);
        let total = self.aligned_table(&domain.total(weights));
        self.binary(Binary::Divide, sum, total)
    }

    /// With weights it is a / (a + b), which is exactly 1 where the condition holds throughout.
    /// Over a total that was added up in another order, it could come out just above or below.
    fn fraction(&mut self, holds: NodeId, domain: &Domain) -> NodeId {
        let weights = self.cell_weights(domain);
        if weights.is_empty() {
            return self.mean(holds, &weights, domain);
        }
        let fails = self.unary(Unary::Not, holds);
        let [inside, outside] =
            [holds, fails].map(|part| self.weighted_sum(part, &weights, domain));
        let whole = self.binary(Binary::Add, inside, outside);
        self.binary(Binary::Divide, inside, whole)
    }

    /// Each value less the mean. This takes a second pass, and loses no digits.
    pub fn deviation(&mut self, values: NodeId, weights: &[GridTable], domain: &Domain) -> NodeId {
        let mean = self.mean(values, weights, domain);
        let mean = self.keep(mean, &domain.rest());
        self.binary(Binary::Subtract, values, mean)
    }

    fn root_mean_square(&mut self, values: NodeId, domain: &Domain) -> NodeId {
        let squares = self.unary(Unary::Square, values);
        let mean = self.mean(squares, &self.cell_weights(domain), domain);
        self.unary(Unary::Sqrt, mean)
    }

    fn integral(&mut self, values: NodeId, domain: &Domain) -> NodeId {
        let schema = self.schema;
        let declared = schema.sizes_over(&domain.over).chain(schema.weight_over(&domain.over));
        let mut weights: Vec<_> = declared.map(|factor| factor.table.clone()).collect();
        let mut cell = 1.0;
        for &id in domain.over.iter().filter(|&&id| !schema.has_size_along(id)) {
            let axis = &schema.axes[id];
            if axis.integrates_by_trapezoid() {
                // Each point takes half of the interval to each neighbour that counts.
                let [before, after] =
                    [0, 1].map(|side| domain.extent.step_to_neighbour(id, axis, side));
                weights.push(before.zip(&after, |a, b| a.abs() / 2.0 + b.abs() / 2.0));
            } else {
                cell *= axis.step(0).abs();
            }
        }
        let weights: Vec<_> = weights.iter().map(|table| sliced(table, &domain.view)).collect();
        let (sum, cell) = (self.weighted_sum(values, &weights, domain), self.number(cell));
        self.binary(Binary::Multiply, sum, cell)
    }

    fn quantile(&mut self, values: NodeId, level: f64, domain: &Domain) -> NodeId {
        let weights =
            self.cell_weights(domain).into_iter().chain(domain.mask()).reduce(|a, b| a.times(&b));
        let weights = weights.map(|weights| {
            let weights = self.aligned_table(&weights);
            self.keep(weights, &domain.view)
        });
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
