//! The points and cells of a mesh, as they were read.

use common::ReadResult;
use lang::contract::COORDINATES;

use super::cells::{Cells, fault};
use super::vector::{self, Vector};

pub struct StoredMesh {
    pub(super) points: Vec<Vector>,
    pub(super) cells: Cells,
    /// That of its highest cells. Lower ones, such as a mesher's boundary lines, have no size.
    pub(super) dimension: usize,
    /// The least and the greatest of each coordinate.
    pub(super) bounds: [Vector; 2],
    is_single: bool,
}

impl StoredMesh {
    pub(super) fn new(points: Vec<[f64; 3]>, cells: Cells, is_single: bool) -> ReadResult<Self> {
        cells.check(points.len())?;
        let mut bounds = [[f64::INFINITY; 3], [f64::NEG_INFINITY; 3]];
        for (index, point) in points.iter().enumerate() {
            if !point.iter().all(|it| it.is_finite()) {
                return fault(format!("point {index} of the mesh is not finite"));
            }
            bounds[0] = vector::zip(bounds[0], *point, f64::min);
            bounds[1] = vector::zip(bounds[1], *point, f64::max);
        }
        let dimension = cells.types.iter().map(|kind| kind.dimension()).max().unwrap_or(0);
        Ok(Self { points, cells, dimension, bounds, is_single })
    }

    pub fn points(&self) -> &[[f64; 3]] {
        &self.points
    }

    pub fn cells(&self) -> &Cells {
        &self.cells
    }

    pub fn bounds(&self) -> [[f64; 3]; 2] {
        self.bounds
    }

    pub fn len(&self, of_nodes: bool) -> usize {
        if of_nodes { self.points.len() } else { self.cells.len() }
    }

    pub fn is_single(&self) -> bool {
        self.is_single
    }

    /// The points of a segment or polygon of its highest dimension, in their order round it.
    pub fn outline(&self, cell: usize) -> Option<Vec<usize>> {
        let (kind, corners) = (self.cells.types[cell], self.cells.of(cell));
        let mut room = [0; 8];
        let is_drawn = kind.dimension() == self.dimension && self.dimension < 3;
        let corners =
            kind.shape().filter(|_| is_drawn).map(|_| kind.in_order(corners, &mut room))?;
        Some(corners.iter().map(|&corner| corner as usize).collect())
    }

    fn largest(&self) -> f64 {
        self.bounds.as_flattened().iter().fold(0.0, |most, it| it.abs().max(most))
    }

    /// How far storing may have moved a coordinate.
    pub(super) fn rounding(&self) -> f64 {
        self.largest() * if self.is_single { 2.0 * f64::from(f32::EPSILON) } else { 1e-12 }
    }

    pub fn is_flat_along(&self, along: usize) -> bool {
        self.bounds[1][along] - self.bounds[0][along] <= self.rounding()
    }

    /// How many coordinates a place has. A z that is the same throughout is dropped.
    pub(super) fn space(&self) -> usize {
        if self.is_flat_along(2) { 2 } else { 3 }
    }

    pub(super) fn has_normals(&self) -> bool {
        self.dimension + 1 == self.space()
    }

    pub(super) fn diagonal(&self) -> f64 {
        vector::squared_distance(self.bounds[0], self.bounds[1]).sqrt()
    }

    pub(super) fn place(&self, of_nodes: bool, item: usize) -> Vector {
        if of_nodes { self.points[item] } else { self.mean(self.cells.of(item).iter().copied()) }
    }

    /// The first item that lies elsewhere in another mesh of as many, beyond the digits of a text file.
    pub(crate) fn first_moved(&self, other: &Self, of_nodes: bool) -> Option<usize> {
        let reach = 1e-5 * (self.diagonal() + self.largest());
        let moved = |item| {
            vector::squared_distance(self.place(of_nodes, item), other.place(of_nodes, item))
        };
        (0..self.len(of_nodes)).find(|&item| moved(item) > reach * reach)
    }

    pub(super) fn mean(&self, nodes: impl ExactSizeIterator<Item = u32>) -> Vector {
        let len = nodes.len() as f64;
        nodes.map(|node| self.points[node as usize]).fold([0.0; 3], vector::sum).map(|it| it / len)
    }

    /// A place with the coordinates that it leaves out, along which the mesh must be flat.
    pub(super) fn completed(&self, place: &[f64]) -> ReadResult<Vector> {
        match (place.len()..3).find(|&along| !self.is_flat_along(along)) {
            Some(along) => fault(format!(
                "a probe gives no {0}, but the mesh extends along {0}",
                COORDINATES[along]
            )),
            None => Ok(std::array::from_fn(|at| *place.get(at).unwrap_or(&self.bounds[0][at]))),
        }
    }
}
