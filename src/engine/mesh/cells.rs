//! Which points each cell of a mesh has.

use common::{ReadError, ReadResult};

use super::shape::CellType;

/// Cells as VTK lists them.
#[derive(Default)]
pub struct Cells {
    /// The indices of each cell's points, one cell after another.
    pub corners: Vec<u32>,
    /// Where each cell's corners end.
    pub ends: Vec<u32>,
    pub types: Vec<CellType>,
}

pub(super) fn fault<T>(why: String) -> ReadResult<T> {
    Err(ReadError::of_sample(why))
}

/// Adds numbers to a list of indices. `what` names them in an error.
pub fn extend_indices(indices: &mut Vec<u32>, numbers: &[f64], what: &str) -> ReadResult<()> {
    let is_index = |number: f64| f64::from(number as u32) == number;
    let mut are_whole = true;
    indices.extend(numbers.iter().map(|&number| {
        are_whole &= is_index(number);
        number as u32
    }));
    match (!are_whole).then(|| numbers.iter().find(|it| !is_index(**it))).flatten() {
        Some(bad) => fault(format!("{what} has {bad}, which is no index")),
        None => Ok(()),
    }
}

/// Says that an index is too large for `len` things.
pub(crate) fn out_of_range(what: &str, index: usize, len: usize, things: &str) -> ReadError {
    let hint = if index == len { "; they are counted from 0" } else { "" };
    ReadError::of_sample(format!(
        "{what} has the index {index}, but there are {len} {things}{hint}"
    ))
}

impl Cells {
    /// Segments, triangles or tetrahedra, with `width` corners each.
    pub fn of_simplices(corners: Vec<u32>, width: usize) -> ReadResult<Self> {
        let Some(kind) = CellType::of_simplex(width) else {
            return fault(format!(
                "its cells have {width} corners each, and a simplex has 2, 3 or 4; \
                 store a row for each cell, or save a mesh of other cells as .vtu"
            ));
        };
        if corners.len() > 2 * width
            && corners.iter().step_by(width.max(1)).all(|&it| it as usize + 1 == width)
        {
            return fault(
                "each of its cells starts with its number of corners, as in VTK; drop that column"
                    .into(),
            );
        }
        // In a solid, a cell has a neighbour across a face. On a surface it has only some across edges.
        let shared = |cell: &[u32]| cell.iter().filter(|it| corners[..4].contains(it)).count();
        if width == 4 && corners.chunks(4).skip(1).map(shared).max() == Some(2) {
            let why = "its cells of 4 corners share no faces, as tetrahedra would; \
                       save a mesh of quadrilaterals as .vtu, or cut each in two";
            return fault(why.into());
        }
        Ok(Self::of_type(corners, width, kind))
    }

    pub fn of_type(corners: Vec<u32>, width: usize, kind: CellType) -> Self {
        let len = corners.len() / width.max(1);
        let ends = (1..=len).map(|cell| (cell * width) as u32).collect();
        Self { corners, ends, types: vec![kind; len] }
    }

    /// Adds cells whose ends count from their own first corner.
    pub fn append(&mut self, mut more: Cells) {
        // VTK's poly data have no types, and call a segment a line of two points.
        let mut start = 0;
        for (kind, &end) in more.types.iter_mut().zip(&more.ends) {
            if *kind == CellType::POLY_LINE && end.wrapping_sub(start) == 2 {
                *kind = CellType::LINE;
            }
            start = end;
        }
        if self.ends.is_empty() {
            return *self = more;
        }
        let before = self.corners.len() as u32;
        self.ends.extend(more.ends.iter().map(|end| end.saturating_add(before)));
        self.corners.extend(more.corners);
        self.types.extend(more.types);
    }

    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(super) fn of(&self, cell: usize) -> &[u32] {
        let start = cell.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.corners[start as usize..self.ends[cell] as usize]
    }

    pub(super) fn check(&self, points: usize) -> ReadResult<()> {
        let last = self.ends.last().map_or(0, |&end| end as usize);
        if self.types.len() != self.len() || !self.ends.is_sorted() || last != self.corners.len() {
            return fault("the mesh's offsets and types do not fit its connectivity".into());
        }
        if let Some(index) = self.corners.iter().copied().max().filter(|&it| it as usize >= points)
        {
            return Err(out_of_range("the mesh", index as usize, points, "points"));
        }
        let misfit = (0..self.len()).find(|&cell| !self.types[cell].fits(self.of(cell).len()));
        misfit.map_or(Ok(()), |cell| {
            let (name, corners) = (self.types[cell].name(), self.of(cell).len());
            fault(format!("cell {cell} of the mesh is a {name} with {corners} corners"))
        })
    }
}
