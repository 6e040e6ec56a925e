//! The size and the normal of every cell, and which way a surface faces.

use common::{ReadError, ReadResult};

use super::shape::Shape;
use super::stored::StoredMesh;
use super::vector::{Vector, cross, difference, dot, sum};

pub(super) struct CellMeasures {
    pub sizes: Vec<f64>,
    /// By coordinate. They are empty unless the mesh has normals, and 0 for a cell with no size.
    pub normals: [Vec<f64>; 3],
    /// Present for a surface that is closed, or nearly so.
    pub is_outward: Option<bool>,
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
        let (mut flux, mut net, mut whole) = (0.0, [0.0; 3], 0.0);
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
            if has_normals {
                flux += dot(difference(point(0), mesh.bounds[0]), area);
                (net, whole) = (sum(net, area), whole + *size);
                let scale = if *size > 0.0 { 1.0 / *size } else { 0.0 };
                normals.iter_mut().zip(area).for_each(|(normal, it)| normal[cell] = it * scale);
            }
        }
        // The flux of the position is a multiple of the volume inside. Holes can add only so much.
        let doubt = (2.0 * dot(net, net).sqrt() + 1e-9 * whole) * mesh.diagonal();
        Ok(Self { sizes, normals, is_outward: (flux.abs() > doubt).then_some(flux > 0.0) })
    }
}
