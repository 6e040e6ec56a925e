//! Which points count in a reduction and by how much, whether the grid or the sample decides it.

use std::sync::Arc;

use super::builder::{Builder, Picks, sliced, whole};
use super::{Fold, NodeId, Pick};
use crate::contract::{AxisId, Binary, Extent, GridTable, Term, TermKind};

/// The points that one reduction visits.
pub(super) struct Domain<'e> {
    pub extent: &'e Extent,
    pub view: Picks,
    pub over: Vec<AxisId>,
}

/// Factors on the points of a domain.
#[derive(Default)]
pub(super) struct Weights {
    pub tables: Vec<GridTable>,
    /// Those that differ from sample to sample.
    pub nodes: Vec<NodeId>,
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

    pub fn mask(&self) -> Option<GridTable> {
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

impl Builder<'_> {
    /// 1 where all that the sample decides lets a point count. Nothing if it decides nothing.
    pub fn counts(&mut self, extent: &Extent, view: &Picks) -> Option<NodeId> {
        let all = Vec::from_iter(extent.conditions.iter().map(|it| self.lower(&it.term, view)));
        all.into_iter().reduce(|a, b| self.binary(Binary::And, a, b))
    }

    /// Whether the number or the weights of a domain's points differ from sample to sample.
    pub fn varies(&self, weights: &Weights, domain: &Domain) -> bool {
        !weights.nodes.is_empty()
            || !domain.extent.conditions.is_empty()
            || domain.over.iter().any(|&axis| self.schema.axes[axis].is_items())
    }

    /// Weights that a sample gives. A negative one is NaN.
    pub fn sample_weights(&mut self, terms: &[Arc<Term>], view: &Picks) -> Vec<NodeId> {
        let checked = |term: &Arc<Term>| {
            let weight = self.lower(term, view);
            if matches!(term.kind, TermKind::Geometry(..)) {
                return weight;
            }
            let [zero, nan] = [0.0, f64::NAN].map(|value| self.number(value));
            let is_sound = self.binary(Binary::LessOrEqual, zero, weight);
            self.choose(is_sound, weight, nan)
        };
        terms.iter().map(checked).collect()
    }

    /// How much each point counts in a mean.
    pub fn cell_weights(&mut self, domain: &Domain) -> Weights {
        let tables = domain.unequal(&self.schema.mean_weights(&domain.over));
        let terms = self.schema.sample_weights(&domain.over);
        Weights { tables, nodes: self.sample_weights(&terms, &domain.view) }
    }

    pub fn accuracy_weights(&mut self, domain: &Domain) -> Weights {
        let (tables, terms) = self.schema.accuracy_weights(domain.extent);
        Weights {
            tables: domain.unequal(&tables),
            nodes: self.sample_weights(&terms, &domain.view),
        }
    }

    pub fn weighted(&mut self, values: NodeId, weights: &Weights) -> NodeId {
        let values = weights.tables.iter().fold(values, |values, table| {
            let table = self.aligned_table(table);
            self.binary(Binary::Multiply, values, table)
        });
        weights.nodes.iter().fold(values, |values, &node| match self.is_one(values) {
            true => node,
            false => self.binary(Binary::Multiply, values, node),
        })
    }

    pub fn weighted_sum(&mut self, values: NodeId, weights: &Weights, domain: &Domain) -> NodeId {
        let weighted = self.weighted(values, weights);
        self.fold(Fold::Sum, weighted, domain)
    }

    /// The sum of the weights of the points that count.
    pub fn total(&mut self, weights: &Weights, domain: &Domain) -> NodeId {
        if !self.varies(weights, domain) {
            return self.aligned_table(&domain.total(&weights.tables));
        }
        let one = self.number(1.0);
        self.weighted_sum(one, weights, domain)
    }

    /// The view moved to each point's neighbour on one side. A point that has none stays.
    pub fn moved(&self, extent: &Extent, id: AxisId, side: usize, view: &Picks) -> Picks {
        let next = |&i: &usize| extent.neighbour(id, &self.schema.axes[id], i, side).unwrap_or(i);
        let moved = match &view[&id] {
            Pick::Point(index) => Pick::Point(next(index)),
            Pick::Points(points) => Pick::Points(points.iter().map(next).collect()),
        };
        view.clone().into_iter().chain([(id, moved)]).collect()
    }

    /// The sum of `of(step)` over the steps to both neighbours, as far as the sample lets those count.
    pub fn steps_that_count(
        &mut self,
        extent: &Extent,
        id: AxisId,
        view: &Picks,
        of: fn(f64) -> f64,
    ) -> NodeId {
        let [before, after] = [0, 1].map(|side| {
            let steps = extent.step_to_neighbour(id, &self.schema.axes[id], side).map(of);
            let steps = self.table(&steps, view);
            let counts = self.counts(extent, &self.moved(extent, id, side, view));
            counts.map_or(steps, |counts| self.binary(Binary::Multiply, steps, counts))
        });
        self.binary(Binary::Add, before, after)
    }
}
