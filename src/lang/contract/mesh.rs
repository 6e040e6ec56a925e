//! What a schema says of a mesh, and the numbers that a claim can take from one.

use serde::Serialize;

pub const COORDINATES: [&str; 3] = ["x", "y", "z"];

/// The mesh whose nodes or cells are an axis's items.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct MeshAxis {
    pub is_of_nodes: bool,
    /// The datasets of its points and of its cells, unless it is the file's own mesh.
    pub datasets: Option<[String; 2]>,
    pub kind: MeshKind,
}

/// What all samples' meshes have in common with the first's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct MeshKind {
    /// 1 for segments, 2 for polygons and 3 for solids. It decides the unit of a size.
    pub dimension: usize,
    /// Whether the normals point out, if it is a closed surface.
    pub is_outward: Option<bool>,
}

impl MeshKind {
    /// As a seal stores it.
    pub fn to_numbers(self) -> [f64; 2] {
        [self.dimension as f64, self.is_outward.map_or(0.0, |out| if out { 1.0 } else { -1.0 })]
    }

    pub fn of_numbers([dimension, side]: [f64; 2]) -> Self {
        Self { dimension: dimension as usize, is_outward: (side != 0.0).then_some(side > 0.0) }
    }
}

/// One number for each item of a mesh.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Geometry {
    Size,
    Place(usize),
    Normal(usize),
    /// Its position in the stored order.
    Index,
    /// Its squared distance from a place.
    Distance(Vec<f64>),
    /// Its share in the linear interpolation at a place. All are NaN if that is outside the mesh.
    Share(Vec<f64>),
}

impl Geometry {
    /// As in `face.nx`. Locks hold these, so they never change.
    pub fn name(&self, axis: &str) -> String {
        match self {
            Self::Size => format!("{axis}.size"),
            Self::Place(along) => format!("{axis}.{}", COORDINATES[*along]),
            Self::Normal(along) => format!("{axis}.n{}", COORDINATES[*along]),
            Self::Index => format!("{axis}.index"),
            Self::Distance(place) => format!("{axis}.distance{place:?}"),
            Self::Share(place) => format!("{axis}.share{place:?}"),
        }
    }
}
