//! Linear interpolation between the nodes of a mesh.
//!
//! A cell that is no simplex is split about its centre and those of its faces, where a field has
//! the mean of the corners' values. Neighbours then meet without gaps, however they are numbered.

use common::ReadResult;
use itertools::Itertools;

use super::shape::Shape;
use super::stored::StoredMesh;
use super::vector::{Vector, cross, difference, dot, squared_distance, sum};

/// Nodes with their weights. There are none for a place outside the mesh.
pub(super) type Shares = Vec<(usize, f64)>;

/// Each corner is the mean of some nodes.
type Simplex = Vec<Vec<u32>>;

pub(super) fn shares(mesh: &StoredMesh, place: Vector) -> ReadResult<Shares> {
    // A place on the boundary may lie outside the stored one by rounding.
    let (reach, mut best) = (mesh.rounding(), None::<(f64, Shares)>);
    for cell in 0..mesh.cells.len() {
        let corners = mesh.cells.of(cell);
        let is_within = |along: usize| {
            let mut all = corners.iter().map(|&it| mesh.points[it as usize][along] - place[along]);
            all.clone().any(|gap| gap <= reach) && all.any(|gap| gap >= -reach)
        };
        if !(0..3).all(is_within) {
            continue;
        }
        let mut room = [0; 8];
        let corners = mesh.cells.types[cell].in_order(corners, &mut room);
        for simplex in mesh.shape(cell)?.map_or(vec![], |shape| split(shape, corners)) {
            let points = simplex.iter().map(|it| mesh.mean(it.iter().copied())).collect_vec();
            let Some((distance, weights)) = weights(&points, place) else { continue };
            if distance <= reach && best.as_ref().is_none_or(|(least, _)| distance < *least) {
                let shares = simplex.iter().zip(weights).filter(|(_, weight)| *weight > 0.0);
                let shares = shares.flat_map(|(nodes, weight)| {
                    nodes.iter().map(move |&node| (node as usize, weight / nodes.len() as f64))
                });
                best = Some((distance, shares.collect()));
            }
        }
    }
    Ok(best.unwrap_or_default().1)
}

fn split(shape: Shape, corners: &[u32]) -> Vec<Simplex> {
    let whole = |nodes: &[u32]| vec![nodes.iter().map(|&node| vec![node]).collect_vec()];
    let fan = |nodes: &[u32]| match nodes.len() {
        3 => whole(nodes),
        len => {
            let triangle =
                |at: usize| vec![vec![nodes[at]], vec![nodes[(at + 1) % len]], nodes.to_vec()];
            (0..len).map(triangle).collect()
        }
    };
    match shape {
        Shape::Point => vec![],
        Shape::Polygon => fan(corners),
        Shape::Solid(faces) if corners.len() > 4 => {
            let faces = faces.iter().map(|face| face.iter().map(|&at| corners[at]).collect_vec());
            let triangles = faces.flat_map(|face| fan(&face));
            triangles.map(|triangle| [triangle, vec![corners.to_vec()]].concat()).collect()
        }
        _ => whole(corners),
    }
}

/// Barycentric weights with none below 0, and how far the point that they give is from the place.
/// Nothing if the simplex has no size.
fn weights(points: &[Vector], place: Vector) -> Option<(f64, Vec<f64>)> {
    let mut edges = points[1..].iter().map(|&point| difference(point, points[0])).collect_vec();
    // Edges at right angles to a segment or a triangle take up what lies off it.
    if let [edge] = edges[..] {
        let across = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]].map(|unit| cross(edge, unit));
        edges.push(std::cmp::max_by(across[0], across[1], |a, b| {
            dot(*a, *a).total_cmp(&dot(*b, *b))
        }));
    }
    if let [a, b] = edges[..] {
        edges.push(cross(a, b));
    }
    let (offset, volume) = (difference(place, points[0]), dot(edges[0], cross(edges[1], edges[2])));
    let along = |at: usize| dot(offset, cross(edges[(at + 1) % 3], edges[(at + 2) % 3])) / volume;
    let mut weights = (0..points.len() - 1).map(along).collect_vec();
    weights.insert(0, 1.0 - weights.iter().sum::<f64>());
    if !weights.iter().all(|weight| weight.is_finite()) {
        return None;
    }
    let total: f64 = weights.iter().map(|weight| weight.max(0.0)).sum();
    weights.iter_mut().for_each(|weight| *weight = weight.max(0.0) / total);
    let parts = edges.iter().zip(&weights[1..]).map(|(edge, weight)| edge.map(|it| it * weight));
    Some((squared_distance(parts.fold([0.0; 3], sum), offset).sqrt(), weights))
}
