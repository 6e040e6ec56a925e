//! A mesh, and the sizes, places and normals that follow from it.

mod cells;
mod measure;
mod order;
mod probe;
mod shape;
mod stored;
mod vector;

use std::ops::{Deref, Range};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use cells::fault;
pub(crate) use cells::out_of_range;
pub use cells::{Cells, extend_indices};
use common::ReadResult;
use lang::contract::{Geometry, MeshKind};
use measure::CellMeasures;
use probe::Shares;
pub use shape::CellType;
use stored::StoredMesh;

/// Indices are held in 32 bits.
pub const MOST_ITEMS: usize = u32::MAX as usize;

/// What has been worked out of it is kept, for every claim and every sample that shares it.
pub struct Mesh {
    stored: StoredMesh,
    measures: OnceLock<ReadResult<CellMeasures>>,
    is_mixed: OnceLock<bool>,
    node_sizes: OnceLock<Vec<f64>>,
    probes: Mutex<Vec<(Vec<f64>, Arc<Shares>)>>,
}

impl Deref for Mesh {
    type Target = StoredMesh;

    fn deref(&self) -> &StoredMesh {
        &self.stored
    }
}

impl Mesh {
    /// The points have 0 for a coordinate that they lack, and were `is_single` in precision.
    pub fn new(points: Vec<[f64; 3]>, cells: Cells, is_single: bool) -> ReadResult<Self> {
        let (measures, is_mixed, node_sizes, probes) = Default::default();
        let stored = StoredMesh::new(points, cells, is_single)?;
        Ok(Self { stored, measures, is_mixed, node_sizes, probes })
    }

    /// A fault that keeps it from having normals is left for the claim that needs them.
    pub fn kind(&self) -> MeshKind {
        let measures = self.has_normals().then(|| self.measures().ok()).flatten();
        MeshKind { dimension: self.dimension, is_outward: measures.and_then(|it| it.is_outward) }
    }

    fn measures(&self) -> ReadResult<&CellMeasures> {
        self.measures.get_or_init(|| CellMeasures::of(self)).as_ref().map_err(Clone::clone)
    }

    /// Fills `out` with a part of its geometry at some `items`. It must be of the first sample's `kind`.
    pub(crate) fn fill(
        &self,
        part: &Geometry,
        (of_nodes, kind): (bool, MeshKind),
        items: Range<usize>,
        out: &mut [f64],
    ) -> ReadResult<()> {
        let place = |item: usize| self.place(of_nodes, item);
        let mut fill = |value: &dyn Fn(usize) -> f64| {
            out.iter_mut().zip(items.clone()).for_each(|(out, item)| *out = value(item))
        };
        match part {
            Geometry::Index => fill(&|item| item as f64),
            Geometry::Place(along) => fill(&|item| place(item)[*along]),
            Geometry::Distance(target) => {
                let target = self.completed(target)?;
                let [low, high] = self.bounds;
                let closest = vector::zip(vector::zip(target, low, f64::max), high, f64::min);
                if vector::squared_distance(closest, target).sqrt() > self.diagonal() {
                    return fault(format!(
                        "a probe lies far outside the mesh, which runs from {low:?} to {high:?}"
                    ));
                }
                fill(&|item| vector::squared_distance(place(item), target))
            }
            Geometry::Share(target) => {
                let shares = self.shares(target)?;
                out.fill(if shares.is_empty() { f64::NAN } else { 0.0 });
                for &(node, share) in shares.iter().filter(|(node, _)| items.contains(node)) {
                    out[node - items.start] += share;
                }
            }
            Geometry::Size => out.copy_from_slice(&self.sizes(of_nodes, kind)?[items]),
            Geometry::Normal(along) => out.copy_from_slice(&self.normals(*along, kind)?[items]),
        }
        Ok(())
    }

    fn shares(&self, place: &[f64]) -> ReadResult<Arc<Shares>> {
        let mut probes = self.probes.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, shares)) = probes.iter().find(|(known, _)| known == place) {
            return Ok(shares.clone());
        }
        let shares = Arc::new(probe::shares(self, self.completed(place)?)?);
        probes.push((place.to_vec(), shares.clone()));
        Ok(shares)
    }

    pub fn sizes(&self, of_nodes: bool, kind: MeshKind) -> ReadResult<&[f64]> {
        let sizes = &self.measures()?.sizes;
        if self.dimension == 0 {
            return fault("the mesh is points alone, which have no size; declare a `size`".into());
        } else if self.dimension != kind.dimension {
            let [ours, first] = [self.dimension, kind.dimension];
            return fault(format!(
                "its cells have {ours} dimensions, and the first sample's {first}"
            ));
        } else if !of_nodes {
            return Ok(sizes);
        }
        Ok(self.node_sizes.get_or_init(|| {
            let mut of_nodes = vec![0.0; self.points.len()];
            for (cell, size) in sizes.iter().enumerate() {
                let corners = self.cells.of(cell);
                corners.iter().for_each(|&it| of_nodes[it as usize] += size / corners.len() as f64);
            }
            of_nodes
        }))
    }

    /// One coordinate of each cell's normal. A closed surface must face as the first sample's `kind` does.
    pub fn normals(&self, along: usize, kind: MeshKind) -> ReadResult<&[f64]> {
        let measures = self.measures()?;
        let side = |is_outward| if is_outward { "out" } else { "in" };
        match (measures.is_outward, kind.is_outward) {
            _ if !self.has_normals() => fault(format!(
                "the mesh has no normals, since its cells have {} of its {} dimensions",
                self.dimension,
                self.space()
            )),
            _ if *self.is_mixed.get_or_init(|| order::is_mixed(self)) => fault(
                "neighbouring cells of the mesh face opposite ways; \
                 order all cells alike, or read stored normals as an `input`"
                    .into(),
            ),
            (Some(ours), Some(first)) if ours != first => fault(format!(
                "the normals of its closed surface point {}, but those of the first sample point \
                 {}; reverse the order of each cell's corners",
                side(ours),
                side(first)
            )),
            _ => Ok(&measures.normals[along]),
        }
    }
}

impl std::fmt::Debug for Mesh {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "a mesh of {} points and {} cells", self.points.len(), self.cells.len())
    }
}
