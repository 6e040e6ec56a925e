//! Starts from a study that `init` wrote, edits it as a user would, and reads its results.

use std::path::Path;

use hdf5::types::VarLenUnicode;
use ndarray::{Array1, ArrayD, Dimension};
use toml::{Table, Value};

use crate::support::{Lab, Row};

pub struct Study(Table);

impl Study {
    pub fn init(lab: &Lab, benchmark: &str) -> Self {
        let output = lab.claimc(&["init", "--benchmark", benchmark, "."]);
        assert_eq!(output.status, 0, "{}", output.stderr);
        let mut study: Table = lab.read("study.toml").parse().unwrap();
        study["method"][0]["seeds"] = vec![0].into();
        study.extend("bootstrap = { draws = 20 }".parse::<Table>().unwrap());
        // The tests' files are far smaller than the released ones.
        for object in
            study["object"].as_array_mut().unwrap().iter_mut().filter(|_| benchmark == "pdebench")
        {
            object
                .as_table_mut()
                .unwrap()
                .retain(|key, _| !["samples", "not_applicable"].contains(&key));
        }
        Self(study)
    }

    pub fn keep(&mut self, wanted: impl Fn(&str) -> bool) -> &mut Self {
        self.objects().retain(|object| wanted(object["name"].as_str().unwrap()));
        self
    }

    /// Sets an object's keys from TOML text.
    pub fn set(&mut self, name: &str, keys: &str) -> &mut Self {
        self.object(name).extend(keys.parse::<Table>().unwrap());
        self
    }

    pub fn object(&mut self, name: &str) -> &mut Table {
        let found = self.objects().iter_mut().find(|object| object["name"].as_str() == Some(name));
        found.unwrap_or_else(|| panic!("no object {name}")).as_table_mut().unwrap()
    }

    pub fn objects(&mut self) -> &mut Vec<Value> {
        self.0["object"].as_array_mut().unwrap()
    }

    pub fn save(&self, lab: &Lab) {
        lab.write("study.toml", self.0.to_string());
    }
}

pub fn in_repository(path: &str) -> String {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path).to_str().unwrap().to_owned()
}

/// Where the written studies look for an object's predictions.
pub fn artifact(object: &str) -> String {
    format!("runs/fno/{object}/seed0.h5")
}

pub fn array<T>(shape: &[usize], value: impl Fn(&[usize]) -> T) -> ArrayD<T> {
    ArrayD::from_shape_fn(shape, |index| value(index.slice()))
}

pub fn ids(ids: impl IntoIterator<Item = String>) -> Array1<VarLenUnicode> {
    ids.into_iter().map(|id| id.parse().unwrap()).collect()
}

pub fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let values: Vec<_> = values.into_iter().collect();
    values.iter().sum::<f64>() / values.len() as f64
}

/// What a run recorded about one contract.
pub fn recorded<'a>(contracts: &'a serde_json::Value, row: &Row) -> &'a serde_json::Value {
    let mut all = contracts["contracts"].as_array().unwrap().iter();
    all.find(|one| one["object"] == *row["object"] && one["claim"] == *row["claim"]).unwrap()
}

#[track_caller]
pub fn assert_near(row: &Row, column: &str, expected: f64, tolerance: f64) {
    let found = number(row, column);
    assert!((found - expected).abs() <= tolerance, "{column} should be {expected} in {row:?}");
}
