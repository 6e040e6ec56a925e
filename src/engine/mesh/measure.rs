//! The size and the normal of every cell, and which way a closed surface faces.

use common::{ReadError, ReadResult};

use super::shape::Shape;
use super::stored::StoredMesh;
use super::vector::{Vector, cross, difference, dot, sum};

pub(super) struct CellMeasures {
    pub sizes: Vec<f64>,
    /// By coordinate. They are empty unless the mesh has normals, and 0 for a cell with no size.
    pub normals: [Vec<f64>; 3],
    /// Present for a closed surface whose cells are all ordered alike.
    pub is_outward: Option<bool>,
    /// It is a closed surface whose cells are not.
    pub is_mixed: bool,
}

impl StoredMesh {
    /// A cell's shape, if it is among the highest.
    pub(super) fn shape(&self, cell: usize) -> ReadResult<Option<Shape>> {
        let kind = self.cells.types[cell];
        match kind.shape() {
            _ if kind.dimension() < self.dimension => Ok(None),
            None => Err(ReadError::of_sample(format!(
                "cell {cell} of the mesh is a {}, which claimc cannot measure; \
                 split it into linear cells, or read the sizes as an `input`",
                kind.name()
            ))),
            shape => Ok(shape),
        }
    }

    /// A polygon's normal times its size. For a warped polygon this is the one
    /// vector on which a uniform pressure gives the right force.
    #[inline]
    fn area(&self, corners: impl Iterator<Item = u32>) -> Vector {
        let mut points = corners.map(|corner| self.points[corner as usize]);
        let (first, second) =
            (points.next().unwrap_or_default(), points.next().unwrap_or_default());
        let (mut twice, mut last) = ([0.0; 3], difference(second, first));
        for next in points.map(|point| difference(point, first)) {
            (twice, last) = (sum(twice, cross(last, next)), next);
        }
        twice.map(|it| it / 2.0)
    }

    /// By Gauss's theorem. With each face taken at its centre it is exact for a trilinear cell.
    fn volume(&self, corners: &[u32], faces: &[&[usize]]) -> f64 {
        let flux = |face: &&[usize]| {
            let face = face.iter().map(|&at| corners[at]);
            let centre = difference(self.mean(face.clone()), self.points[corners[0] as usize]);
            dot(centre, self.area(face))
        };
        faces.iter().map(flux).sum::<f64>().abs() / 3.0
    }
}

impl CellMeasures {
    pub fn of(mesh: &StoredMesh) -> ReadResult<Self> {
        let (len, has_normals) = (mesh.cells.len(), mesh.has_normals());
        let mut sizes = vec![0.0; len];
        let mut normals = [(); 3].map(|()| vec![0.0; if has_normals { len } else { 0 }]);
        let mut surface = has_normals.then(|| Surface::new(mesh));
        for (cell, size) in sizes.iter_mut().enumerate() {
            let mut room = [0; 8];
            let corners = mesh.cells.types[cell].in_order(mesh.cells.of(cell), &mut room);
            let point = |at: usize| mesh.points[corners[at] as usize];
            let area = match mesh.shape(cell)? {
                None | Some(Shape::Point) => continue,
                Some(Shape::Solid(faces)) => {
                    *size = mesh.volume(corners, faces);
                    continue;
                }
                Some(Shape::Polygon) => mesh.area(corners.iter().copied()),
                Some(Shape::Segment) => {
                    let [dx, dy, dz] = difference(point(1), point(0));
                    [dy, -dx, if has_normals { 0.0 } else { dz }]
                }
            };
            *size = dot(area, area).sqrt();
            if let Some(surface) = &mut surface {
                surface.add(corners, point(0), area);
                let scale = if *size > 0.0 { 1.0 / *size } else { 0.0 };
                normals.iter_mut().zip(area).for_each(|(normal, it)| normal[cell] = it * scale);
            }
        }
        let closed = surface.filter(|surface| surface.unpaired == 0);
        let is_mixed = closed.as_ref().is_some_and(|surface| surface.unopposed != 0);
        let is_outward = closed.filter(|_| !is_mixed).and_then(|surface| surface.is_outward());
        Ok(Self { sizes, normals, is_outward, is_mixed })
    }
}

/// Tells in one pass whether a surface is closed: then each border between cells is met twice, and
/// their hashes cancel. Points go by their coordinates, since a file may repeat them for each cell.
struct Surface {
    hashes: Vec<u64>,
    origin: Vector,
    unpaired: u64,
    /// It is 0 if each border is also met once in each direction.
    unopposed: u64,
    /// The flux of the position through the surface, and that of its magnitude.
    flux: [f64; 2],
}

/// The finishing step of SplitMix64.
#[inline]
fn mix(bits: u64) -> u64 {
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

impl Surface {
    fn new(mesh: &StoredMesh) -> Self {
        let hash =
            |point: &Vector| point.iter().fold(1, |hash, it| mix(hash ^ (it + 0.0).to_bits()));
        let hashes = mesh.points.iter().map(hash).collect();
        Self { hashes, origin: mesh.bounds[0], unpaired: 0, unopposed: 0, flux: [0.0; 2] }
    }

    #[inline]
    fn add(&mut self, corners: &[u32], place: Vector, area: Vector) {
        let mut meet = |border: u64, is_forwards: bool| {
            self.unpaired ^= border;
            let signed = if is_forwards { border } else { border.wrapping_neg() };
            self.unopposed = self.unopposed.wrapping_add(signed);
        };
        let mut from = self.hashes[corners[corners.len() - 1] as usize];
        for (at, to) in corners.iter().map(|&corner| self.hashes[corner as usize]).enumerate() {
            if corners.len() == 2 {
                meet(to, at == 0);
            } else if from != to {
                meet(mix(from.wrapping_add(to)), from < to);
            }
            from = to;
        }
        let flux = dot(difference(place, self.origin), area);
        self.flux = [self.flux[0] + flux, self.flux[1] + flux.abs()];
    }

    /// Nothing if it encloses no volume, as the two sides of a baffle do.
    fn is_outward(&self) -> Option<bool> {
        (self.flux[0].abs() > 1e-9 * self.flux[1]).then_some(self.flux[0] > 0.0)
    }
}
