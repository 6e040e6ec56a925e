//! The types of cell, by VTK's numbers for them.

/// A cell whose size can be worked out.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    Point,
    Segment,
    Polygon,
    /// Its faces, whose corners all run the same way round as seen from outside.
    Solid(&'static [&'static [usize]]),
}

const TETRAHEDRON: Shape = Shape::Solid(&[&[0, 2, 1], &[0, 1, 3], &[1, 2, 3], &[2, 0, 3]]);
const PYRAMID: Shape =
    Shape::Solid(&[&[0, 3, 2, 1], &[0, 1, 4], &[1, 2, 4], &[2, 3, 4], &[3, 0, 4]]);
const WEDGE: Shape =
    Shape::Solid(&[&[0, 2, 1], &[3, 4, 5], &[0, 1, 4, 3], &[1, 2, 5, 4], &[2, 0, 3, 5]]);
#[rustfmt::skip]
const HEXAHEDRON: Shape = Shape::Solid(&[
    &[0, 3, 2, 1], &[4, 5, 6, 7], &[0, 1, 5, 4], &[1, 2, 6, 5], &[2, 3, 7, 6], &[3, 0, 4, 7],
]);

#[derive(Clone, Copy, PartialEq)]
pub struct CellType(u8);

impl CellType {
    pub const POLY_VERTEX: Self = Self(2);
    pub(super) const LINE: Self = Self(3);
    pub const POLY_LINE: Self = Self(4);
    pub const STRIP: Self = Self(6);
    pub const POLYGON: Self = Self(7);
    const PIXEL: Self = Self(8);
    const VOXEL: Self = Self(11);

    pub(super) fn of_simplex(corners: usize) -> Option<Self> {
        [3, 5, 10].get(corners.checked_sub(2)?).copied().map(Self)
    }

    pub fn number(self) -> u8 {
        self.0
    }

    pub fn numbered(number: u32) -> Self {
        Self(number.try_into().unwrap_or(u8::MAX))
    }

    /// meshio's names for them.
    pub fn named(name: &str) -> Option<Self> {
        let number = match name {
            "vertex" => 1,
            "line" => 3,
            "triangle" => 5,
            "polygon" => 7,
            "quad" => 9,
            "tetra" => 10,
            "hexahedron" => 12,
            "wedge" => 13,
            "pyramid" => 14,
            "line3" => 21,
            "triangle6" => 22,
            "quad8" => 23,
            "tetra10" => 24,
            "hexahedron20" => 25,
            "wedge15" => 26,
            "pyramid13" => 27,
            "quad9" => 28,
            "hexahedron27" => 29,
            _ => return None,
        };
        Some(Self(number))
    }

    pub(super) fn name(self) -> String {
        let name = match self.0 {
            0 => "empty cell",
            1 | 2 => "vertex",
            3 => "segment",
            4 => "poly-line",
            5 => "triangle",
            6 => "triangle strip",
            7 => "polygon",
            8 | 9 => "quadrilateral",
            10 => "tetrahedron",
            11 | 12 => "hexahedron",
            13 => "wedge",
            14 => "pyramid",
            15 => "pentagonal prism",
            16 => "hexagonal prism",
            21 => "quadratic edge",
            22 => "quadratic triangle",
            23 => "quadratic quadrilateral",
            24 => "quadratic tetrahedron",
            25 => "quadratic hexahedron",
            26 => "quadratic wedge",
            27 => "quadratic pyramid",
            28 => "biquadratic quadrilateral",
            29 => "triquadratic hexahedron",
            42 => "polyhedron",
            68..=74 => "Lagrange cell",
            75..=81 => "Bézier cell",
            other => return format!("cell of VTK's type {other}"),
        };
        name.to_owned()
    }

    #[inline]
    pub(super) fn dimension(self) -> usize {
        match self.0 {
            0..=2 => 0,
            3 | 4 | 21 | 35 | 68 | 75 => 1,
            5..=9 | 22 | 23 | 28 | 30 | 34 | 36 | 69 | 70 | 76 | 77 => 2,
            _ => 3,
        }
    }

    #[inline]
    pub(super) fn shape(self) -> Option<Shape> {
        Some(match self.0 {
            0..=2 => Shape::Point,
            3 => Shape::Segment,
            5 | 7..=9 => Shape::Polygon,
            10 => TETRAHEDRON,
            11 | 12 => HEXAHEDRON,
            13 => WEDGE,
            14 => PYRAMID,
            _ => return None,
        })
    }

    /// Whether it can have so many corners.
    #[inline]
    pub(super) fn fits(self, corners: usize) -> bool {
        match self.0 {
            3 => corners == 2,
            5 => corners == 3,
            7 => corners >= 3,
            8..=10 => corners == 4,
            11 | 12 => corners == 8,
            13 => corners == 6,
            14 => corners == 5,
            _ => true,
        }
    }

    /// Pixels and voxels list their corners row by row, where the others go round.
    #[inline]
    pub(super) fn in_order<'a>(self, corners: &'a [u32], room: &'a mut [u32; 8]) -> &'a [u32] {
        if self != Self::PIXEL && self != Self::VOXEL {
            return corners;
        }
        let room = &mut room[..corners.len()];
        room.copy_from_slice(corners);
        room.chunks_mut(4).for_each(|face| face.swap(2, 3));
        room
    }
}
