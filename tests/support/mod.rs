//! A scratch folder in which a test writes a study and runs the real binary.

pub mod codes;
pub mod dice;

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Command;

pub use codes::must_raise;
use hdf5::H5Type;
use hdf5::types::VarLenUnicode;
use ndarray::{Array, Dimension};
use tempfile::TempDir;

pub struct Lab(TempDir);

pub struct Output {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// A row of a CSV file, by column.
pub type Row = HashMap<String, String>;

impl Lab {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A path in the lab, whose folder exists.
    pub fn path(&self, name: &str) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Has `study.toml` accept every finding. Studies of a few round numbers have most of them.
    pub fn accept_all(&self) -> &Self {
        let codes = "'identical-samples', 'identical-to-reference', 'other-scale', 'low-level', \
                     'blank-samples', 'row-numbers', 'unknown-ids', 'invalid-file'";
        self.write("study.toml", format!("accept = [{codes}]\n{}", self.read("study.toml")))
    }

    /// Writes to an HDF5 file, making it if need be.
    pub fn with_hdf5(&self, name: &str, write: impl FnOnce(&hdf5::File)) -> &Self {
        // A process that another test starts just now would inherit the lock, and hold it.
        let mut options = hdf5::File::with_options();
        options.with_fapl(|access| access.file_locking(false));
        write(&options.append(self.path(name)).unwrap());
        self
    }

    /// Adds a dataset to an HDF5 file, with any groups on its path.
    pub fn dataset<T: H5Type + Clone, D: Dimension>(
        &self,
        file: &str,
        name: &str,
        values: &Array<T, D>,
    ) -> &Self {
        let values = values.as_standard_layout();
        self.with_hdf5(file, |file| {
            drop(file.new_dataset_builder().with_data(&values).create(name).unwrap())
        })
    }

    /// Adds a list of numbers with these attributes.
    pub fn coordinate(
        &self,
        file: &str,
        name: &str,
        values: impl IntoIterator<Item = f64>,
        attributes: &[(&str, &str)],
    ) -> &Self {
        self.dataset(file, name, &Array::from_iter(values)).with_hdf5(file, |file| {
            for &(key, text) in attributes {
                let attribute =
                    file.dataset(name).unwrap().new_attr::<VarLenUnicode>().create(key).unwrap();
                attribute.write_scalar(&text.parse::<VarLenUnicode>().unwrap()).unwrap();
            }
        })
    }

    pub fn claimc(&self, arguments: &[&str]) -> Output {
        self.execute(Command::new(env!("CARGO_BIN_EXE_claimc")).args(arguments))
    }

    /// Runs a command in the lab, and notes the code of each diagnostic that claimc prints.
    pub fn execute(&self, command: &mut Command) -> Output {
        command.current_dir(self.0.path()).env_remove("CLICOLOR_FORCE");
        let output = command.env("CLAIMC_SHOW_CODES", "1").output().unwrap();
        let text = |bytes| codes::observe(&String::from_utf8(bytes).unwrap());
        Output {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// Runs `study.toml` into `out`, which must succeed.
    pub fn run(&self) -> Output {
        let output = self.claimc(&["run", "study.toml", "--out", "out"]);
        assert_eq!(output.status, 0, "{}", output.stderr);
        output
    }

    pub fn csv(&self, name: &str) -> Vec<Row> {
        csv::Reader::from_path(self.path(name)).unwrap().deserialize().map(Result::unwrap).collect()
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }
}
