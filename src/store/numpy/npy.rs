//! One nameless array. It answers to the one name that it was opened under, so that it cannot pass
//! for a second field, or for a list of ids.

use common::{ReadResult, ensure};

use super::array::NpyArray;
use super::header::ArrayHeader;
use crate::shared_file::SharedFile;
use crate::store::list_of_one;
use crate::{Dataset, Store, StoreFormat};

pub struct Npy {
    name: String,
    header: ArrayHeader,
    file: SharedFile,
}

impl Npy {
    pub fn open(file: SharedFile, name: &str) -> ReadResult<Self> {
        let header = ArrayHeader::read(&mut file.at(0), file.len, "its array")?;
        Ok(Self { name: name.to_owned(), header, file })
    }

    fn array(&self, path: &str) -> ReadResult<NpyArray> {
        ensure!(
            path == self.name,
            "an .npy file holds one array, and `{path}` would be a second; \
             save them all by name with `np.savez`"
        );
        let values = self.file.at(self.header.len as u64);
        Ok(NpyArray::new(self.header.clone(), move || Ok(values)))
    }
}

impl Store for Npy {
    fn format(&self) -> StoreFormat {
        StoreFormat::Npy
    }

    fn list(&self, group: &str) -> ReadResult<Vec<String>> {
        list_of_one(&self.name, group, "an .npy file")
    }

    fn shape(&self, path: &str) -> ReadResult<Option<Vec<usize>>> {
        Ok((path == self.name).then(|| self.header.shape.clone()))
    }

    fn dataset(&self, path: &str) -> ReadResult<Dataset> {
        self.array(path)?.into_dataset(path)
    }

    fn texts(&self, path: &str) -> ReadResult<Vec<String>> {
        self.array(path)?.texts()
    }
}
