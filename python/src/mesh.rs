//! A mesh from NumPy's arrays.

use std::sync::Arc;

use common::{ReadResult, bail, ensure};
use engine::{CellType, Cells, extend_indices};
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::caller::unsuited;

/// Cells of one type by meshio's name for it, or else simplices, with a row for each.
type Block<'py> = (Option<String>, PyReadonlyArray2<'py, f64>);

/// Connectivity, ends and types, as VTK has them.
type Listed<'py> = [PyReadonlyArray1<'py, f64>; 3];

#[pyclass(frozen, module = "claimc._core")]
pub(super) struct Mesh(pub Arc<engine::Mesh>);

#[pymethods]
impl Mesh {
    #[new]
    fn new(
        python: Python,
        owner: &str,
        points: PyReadonlyArray2<f64>,
        is_single: bool,
        blocks: Vec<Block>,
        listed: Option<Listed>,
    ) -> PyResult<Self> {
        let build = || {
            let points = points.as_array();
            ensure!(points.ncols() <= 3, "it needs a row for each point, with up to 3 coordinates");
            let points = points.rows().into_iter();
            let points = points.map(|it| std::array::from_fn(|at| *it.get(at).unwrap_or(&0.0)));
            engine::Mesh::new(points.collect(), cells(&blocks, listed)?, is_single)
        };
        let named = |error: common::ReadError| error.reworded(|why| format!("{owner}: {why}"));
        build().map(|mesh| Self(mesh.into())).map_err(|error| unsuited(python, named(error)))
    }

    /// Its points, and its cells' corners, ends and types.
    fn arrays<'py>(
        &self,
        python: Python<'py>,
    ) -> (Bound<'py, PyArray1<f64>>, [Bound<'py, PyArray1<u32>>; 3]) {
        let Cells { corners, ends, types } = self.0.cells();
        let types = Vec::from_iter(types.iter().map(|it| u32::from(it.number())));
        let points = PyArray1::from_slice(python, self.0.points().as_flattened());
        (points, [corners, ends, &types].map(|it| PyArray1::from_slice(python, it)))
    }

    #[getter]
    fn is_single(&self) -> bool {
        self.0.is_single()
    }
}

fn indices<'a>(numbers: impl IntoIterator<Item = &'a f64>) -> ReadResult<Vec<u32>> {
    let mut indices = vec![];
    extend_indices(&mut indices, &Vec::from_iter(numbers.into_iter().copied()), "it")?;
    Ok(indices)
}

fn cells(blocks: &[Block], listed: Option<Listed>) -> ReadResult<Cells> {
    let mut cells = Cells::default();
    if let Some(listed) = listed {
        let [corners, ends, types] = listed.each_ref().map(|array| indices(array.as_array()));
        let types = types?.into_iter().map(CellType::numbered).collect();
        cells.append(Cells { corners: corners?, ends: ends?, types });
    }
    for (name, table) in blocks {
        let (corners, width) = (indices(table.as_array())?, table.as_array().ncols());
        cells.append(match name.as_deref().map(|name| (name, CellType::named(name))) {
            None => Cells::of_simplices(corners, width)?,
            Some((_, Some(kind))) => Cells::of_type(corners, width, kind),
            Some((name, None)) => {
                bail!("it has cells of the type {name}, which claimc does not know")
            }
        });
    }
    Ok(cells)
}
