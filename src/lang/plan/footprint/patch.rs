//! A set of grid points, held as a product of small tables so that none covers a whole sample.

use itertools::Itertools;

use crate::contract::{Axis, AxisId, Extent, GridRegion, GridTable, truth};

/// The points at which every factor is 1. The default has every point.
#[derive(Clone, Default, PartialEq)]
pub(in crate::plan) struct Patch {
    pub factors: Vec<GridTable>,
}

impl Patch {
    /// Its points at which a table of 0 and 1 is 1.
    pub fn and(mut self, table: GridTable) -> Self {
        let covers = |factor: &&mut GridTable| table.axes().all(|axis| factor.varies(axis));
        match self.factors.iter_mut().find(covers) {
            _ if table.uniform() == Some(1.0) => {}
            Some(factor) => *factor = factor.times(&table),
            None => self.factors.push(table),
        }
        self
    }

    /// Its points with one of these indices along an axis.
    pub fn at(self, id: AxisId, axis: &Axis, indices: &[usize]) -> Self {
        let mut values = vec![0.0; axis.len()];
        indices.iter().for_each(|&index| values[index] = 1.0);
        self.and(GridTable::along(id, values.into()))
    }

    /// The points of an extent that lie behind it, whatever their place on the other axes.
    pub fn within(mut self, extent: &Extent, axes: &[Axis]) -> Self {
        for (id, axis) in axes.iter().enumerate() {
            self = match extent.points.get(&id) {
                Some(points) => self.at(id, axis, points),
                None => self.changed_along(id, |table| table.fold(id, 0.0, f64::max)),
            };
        }
        extent.mask.iter().cloned().fold(self, Self::and)
    }

    /// What a derivative at its points reads: each neighbour, and the point where one is lacking.
    pub fn stencil(self, id: AxisId, axis: &Axis, extent: &Extent) -> Self {
        self.changed_along(id, |wanted| {
            let has = [0, 1].map(|side| extent.has_neighbour(id, axis, side));
            let mut read = wanted.times(&has[0].zip(&has[1], |before, after| 1.0 - before * after));
            for (side, has) in has.iter().enumerate() {
                // A point is read from this side by its neighbour on the other.
                let readers = (0..axis.len()).map(|i| axis.neighbours(i)[1 - side]).collect_vec();
                let exists = readers.iter().map(|reader| truth(reader.is_some())).collect();
                let readers = readers.iter().map(|reader| reader.unwrap_or(0)).collect_vec();
                let reached =
                    wanted.times(has).pick(id, &readers).times(&GridTable::along(id, exists));
                read = read.zip(&reached, f64::max);
            }
            read
        })
    }

    /// What windows of so many frames read, that end at its points.
    pub fn reaching_back(self, id: AxisId, axis: &Axis, frames: usize) -> Self {
        self.changed_along(id, |ends| {
            (1..frames).fold(ends.clone(), |read, back| {
                let later = (0..axis.len()).map(|i| (i + back).min(axis.len() - 1)).collect_vec();
                read.zip(&ends.pick(id, &later), f64::max)
            })
        })
    }

    /// Replaces the product of the factors that vary along an axis.
    fn changed_along(self, id: AxisId, change: impl FnOnce(GridTable) -> GridTable) -> Self {
        let (along, factors): (Vec<_>, _) =
            self.factors.into_iter().partition(|factor| factor.varies(id));
        Self { factors }.and(change(product(&along)))
    }

    /// 1 at its points in a region. Absent if some factor rules them all out.
    pub fn over(&self, region: &GridRegion) -> Option<GridTable> {
        let factors = self.factors.iter().map(|factor| cropped(factor, region)).collect_vec();
        factors.iter().all(|factor| factor.uniform() != Some(0.0)).then(|| product(&factors))
    }
}

/// A table's values in a region, as one number if they are all the same.
fn cropped(table: &GridTable, region: &GridRegion) -> GridTable {
    let crop = |cut: GridTable, axis: AxisId| cut.pick(axis, &region[axis].clone().collect_vec());
    let cut = table.axes().fold(table.clone(), crop);
    cut.uniform().map_or(cut, GridTable::scalar)
}

fn product(tables: &[GridTable]) -> GridTable {
    tables.iter().fold(GridTable::scalar(1.0), |product, table| product.times(table))
}
