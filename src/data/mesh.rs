//! Reads a sample's mesh: a VTK file's own, or two datasets of points and simplices.

use common::{ReadError, ReadResult, Remedy, bail, ensure, file_error};
use engine::{CellType, Cells, MOST_ITEMS, Mesh, extend_indices};
use itertools::Itertools;
use lang::contract::Axis;
use store::{Dataset, Indices, Store, StoreFormat};

use super::contents::Contents;
use super::units::{FoundUnit, WantedUnit};

/// How many rows are read at once, so that no copy of a whole array is made.
const ROWS: usize = 1 << 16;

const GHOSTS: &str = "CellData/vtkGhostType";

/// A `.vtp` file counts its cells in this order.
const SECTIONS: [(&str, Option<CellType>); 5] = [
    ("Cells", None),
    ("Verts", Some(CellType::POLY_VERTEX)),
    ("Lines", Some(CellType::POLY_LINE)),
    ("Polys", Some(CellType::POLYGON)),
    ("Strips", Some(CellType::STRIP)),
];

/// The mesh of an axis, in one row of a store.
pub(super) struct StoredMesh<'a> {
    pub axis: &'a Axis,
    pub store: &'a dyn Store,
    pub contents: &'a Contents,
    pub row: usize,
    /// It is read before the store's samples are counted.
    pub is_first: bool,
}

/// A dataset with a row for each point or cell. It may have one such table for each sample.
struct Table {
    dataset: Dataset,
    sample: Option<usize>,
    rows: usize,
    width: usize,
}

impl Table {
    fn each_part(&self, mut take: impl FnMut(&[f64]) -> ReadResult<()>) -> ReadResult<()> {
        let mut values = vec![];
        for start in (0..self.rows).step_by(ROWS) {
            let rows = Indices::over(start..self.rows.min(start + ROWS));
            let mut region = Vec::from_iter(self.sample.map(|it| Indices::over(it..it + 1)));
            region.extend([rows, Indices::over(0..self.width)]);
            region.truncate(self.dataset.shape.len());
            values.resize(rows.count * self.width, 0.0);
            self.dataset.read(&region, &mut values)?;
            self.dataset.check_written(|| region.clone())?;
            take(&values)?;
        }
        Ok(())
    }

    fn indices(&self) -> ReadResult<Vec<u32>> {
        let (mut indices, what) = (vec![], format!("`{}`", self.dataset.path));
        indices.reserve_exact((self.rows * self.width).min(1 << 26));
        self.each_part(|values| extend_indices(&mut indices, values, &what)).map(|()| indices)
    }
}

impl StoredMesh<'_> {
    fn datasets(&self) -> Option<&[String; 2]> {
        self.axis.mesh.as_ref()?.datasets.as_ref()
    }

    fn table(&self, template: &str) -> ReadResult<Table> {
        let dataset = self.store.dataset(&self.contents.dataset_path(template, self.row))?;
        let (sample, rows, width) = match dataset.shape[..] {
            [rows] => (None, rows, 1),
            [rows, width] => (None, rows, width),
            [samples, rows, width]
                if samples == self.contents.rows
                    || self.row == 0 && samples > 0 && self.is_first =>
            {
                (Some(self.row), rows, width)
            }
            _ => return Err(misshapen(&dataset)),
        };
        let is_within_limit = rows.saturating_mul(width) <= MOST_ITEMS;
        ensure!(is_within_limit, "`{}` has over {MOST_ITEMS} values, the limit", dataset.path);
        Ok(Table { dataset, sample, rows, width })
    }

    /// Cells that are no simplices are listed as VTK lists them, with their types and ends beside them.
    fn types_of(&self, cells: &str) -> ReadResult<Option<String>> {
        let path = format!("{cells}.types");
        Ok(self.store.has(&self.contents.dataset_path(&path, self.row))?.then_some(path))
    }

    fn points(&self) -> ReadResult<Table> {
        let points = match self.datasets() {
            Some([points, _]) => self.table(points)?,
            None if self.store.format() == StoreFormat::Vtk => self.table("Points")?,
            None => bail!(
                "only a .vtu or .vtp file has a mesh of its own; name the datasets of `{}` with \
                 `mesh(\"POINTS\", \"CELLS\")`, or its file with `in NAME`",
                self.axis.name
            ),
        };
        if points.width > 3 { Err(misshapen(&points.dataset)) } else { Ok(points) }
    }

    /// How many items the axis has. No value is read.
    pub fn len(&self) -> ReadResult<usize> {
        let points = self.points()?;
        match self.datasets() {
            _ if self.axis.mesh.as_ref().is_some_and(|mesh| mesh.is_of_nodes) => Ok(points.rows),
            Some([_, cells]) => {
                Ok(self.table(&self.types_of(cells)?.unwrap_or(cells.clone()))?.rows)
            }
            None => SECTIONS.iter().map(|(section, _)| self.cells_in(section)).sum(),
        }
    }

    fn cells_in(&self, section: &str) -> ReadResult<usize> {
        let shape = self.store.shape(&format!("{section}/offsets"))?;
        Ok(shape.and_then(|shape| shape.first().copied()).unwrap_or(0))
    }

    /// Whether every row of the store has this same mesh.
    pub fn is_shared(&self) -> ReadResult<bool> {
        let is_shared = |path: &String| {
            Ok(self.contents.dataset_path(path, 0) == *path && self.table(path)?.sample.is_none())
        };
        self.datasets().into_iter().flatten().map(is_shared).fold_ok(true, |a, b| a && b)
    }

    pub fn read(&self) -> ReadResult<Mesh> {
        let (mut table, axis) = (self.points()?, self.axis);
        let (attribute, stated) = (table.dataset.unit.as_deref(), axis.stated_unit.as_deref());
        let found = FoundUnit { owner: &table.dataset.path, name: &axis.name, attribute, stated };
        let wanted = match axis.unit.is_plain() {
            true => WantedUnit::OfReference(None),
            false => WantedUnit::Declared(&axis.unit),
        };
        let conversion = found.convert_to(wanted)?;
        table.dataset.convert(conversion.linear);
        let mut points = Vec::with_capacity(table.rows.min(1 << 26));
        table.each_part(|values| {
            let padded = |point: &[f64]| std::array::from_fn(|at| *point.get(at).unwrap_or(&0.0));
            points.extend(values.chunks(table.width.max(1)).map(padded));
            Ok(())
        })?;
        let cells = match self.datasets() {
            Some([_, cells]) if let Some(types) = self.types_of(cells)? => {
                let indices = |path: &str| self.table(path)?.indices();
                let types = indices(&types)?.into_iter().map(CellType::numbered).collect();
                Cells {
                    corners: indices(cells)?,
                    ends: indices(&format!("{cells}.offsets"))?,
                    types,
                }
            }
            Some([_, cells]) => {
                let cells = self.table(cells)?;
                Cells::of_simplices(cells.indices()?, cells.width)?
            }
            None => self.own_cells()?,
        };
        Mesh::new(points, cells, table.dataset.scalar.width() < 8)
    }

    fn own_cells(&self) -> ReadResult<Cells> {
        if self.store.has(GHOSTS)? && self.table(GHOSTS)?.indices()?.iter().any(|&it| it != 0) {
            let why = "it has ghost cells, which would count twice; drop them with VTK's `RemoveGhostCells`";
            return Err(ReadError::of_sample(why));
        }
        let mut cells = Cells::default();
        for (section, kind) in SECTIONS {
            if self.cells_in(section)? == 0 {
                continue;
            }
            let indices = |name: &str| self.table(&format!("{section}/{name}"))?.indices();
            let (corners, ends) = (indices("connectivity")?, indices("offsets")?);
            let types = match kind {
                Some(kind) => vec![kind; ends.len()],
                None => indices("types")?.into_iter().map(CellType::numbered).collect(),
            };
            cells.append(Cells { corners, ends, types });
        }
        Ok(cells)
    }
}

fn misshapen(dataset: &Dataset) -> ReadError {
    let (path, shape) = (&dataset.path, dataset.shape.iter().join(", "));
    file_error!("`{path}` has the shape ({shape}), but a mesh needs a row for each point or cell")
        .with(Remedy::Layout)
}
