//! NumPy's .npy and .npz files.

mod array;
mod header;
mod npz;

use array::Array;
use header::Header;
pub(super) use header::MARK;
pub(super) use npz::Npz;

use super::Fault;
use super::container::{Container, Dataset, Format};
use super::plain::Plain;

/// One array. It answers to the one name that it was opened under, so that it cannot pass for a
/// second field, or for a list of ids.
pub(super) struct Npy {
    name: String,
    header: Header,
    values: Plain,
}

impl Npy {
    pub fn open(mut file: Plain, name: &str) -> Result<Self, Fault> {
        let len = file.len;
        let header = Header::read(&mut file, len, "its array")?;
        Ok(Self { name: name.to_owned(), header, values: file })
    }

    fn array(&self, path: &str) -> Result<Array, Fault> {
        if path != self.name {
            return Err(format!(
                "an .npy file holds one array, and `{path}` would be a second; \
                 save them all by name with `np.savez`"
            ));
        }
        let values = self.values.clone();
        Ok(Array::new(self.header.clone(), move || Ok(values)))
    }
}

impl Container for Npy {
    fn format(&self) -> Format {
        Format::Npy
    }

    fn members(&self, group: &str) -> Result<Vec<String>, Fault> {
        if group.is_empty() && !self.name.contains('{') {
            return Ok(vec![self.name.clone()]);
        }
        Err("an .npy file has no groups; its layout needs a dimension `sample`".to_owned())
    }

    fn shape(&self, path: &str) -> Option<Vec<usize>> {
        (path == self.name).then(|| self.header.shape.clone())
    }

    fn dataset(&self, path: &str) -> Result<Dataset, Fault> {
        self.array(path)?.into_dataset(path)
    }

    fn list(&self, path: &str) -> Result<Vec<String>, Fault> {
        self.array(path)?.texts()
    }
}
