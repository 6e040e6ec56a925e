//! VTK's XML files of unstructured meshes: `.vtu` and `.vtp`.
//!
//! An array's path is its element's and its own name, as in `PointData/p` or `Cells/offsets`. The
//! points are `Points`, and an array of data also answers to its name alone. Opening a file only
//! finds its arrays, and a binary one is then read by region.

mod array;
mod outline;

use common::{ReadResult, bail};
use itertools::Itertools;
pub use outline::{is_vtk, outline};

use crate::store::absent;
use crate::{Dataset, Store, StoreFormat};

const OF_DATA: [&str; 3] = ["PointData", "CellData", "FieldData"];

pub struct Vtk(Vec<array::DataArray>);

impl Vtk {
    fn find(&self, path: &str) -> impl Iterator<Item = &array::DataArray> {
        let path = path.trim_start_matches('/');
        self.0.iter().filter(move |array| {
            array.path() == path || array.name == path && OF_DATA.contains(&&*array.section)
        })
    }

    fn only(&self, path: &str) -> ReadResult<&array::DataArray> {
        match self.find(path).collect_vec()[..] {
            [] => Err(absent(self, "array", path)),
            [array] => Ok(array),
            [a, b, ..] => bail!("`{path}` could be `{}` or `{}`; write which", a.path(), b.path()),
        }
    }
}

impl Store for Vtk {
    fn format(&self) -> StoreFormat {
        StoreFormat::Vtk
    }

    fn list(&self, group: &str) -> ReadResult<Vec<String>> {
        let is_in =
            |section: &str| section == group || group.is_empty() && OF_DATA.contains(&section);
        let arrays = self.0.iter().filter(|array| is_in(&array.section));
        Ok(arrays.map(|array| array.name.clone()).sorted().dedup().collect())
    }

    fn shape(&self, path: &str) -> ReadResult<Option<Vec<usize>>> {
        self.find(path).next().map(array::DataArray::shape).transpose()
    }

    fn dataset(&self, path: &str) -> ReadResult<Dataset> {
        self.only(path)?.dataset()
    }

    fn texts(&self, path: &str) -> ReadResult<Vec<String>> {
        let dataset = self.dataset(path)?;
        let values = dataset.values(&crate::Indices::whole(&dataset.shape))?;
        Ok(values.iter().map(f64::to_string).collect())
    }

    /// The file's field data are its attributes.
    fn attribute_of(&self, owner: &str, name: &str) -> ReadResult<Option<Vec<String>>> {
        let path = format!("FieldData/{name}");
        (owner.is_empty() && self.has(&path)?).then(|| self.texts(&path)).transpose()
    }
}
