//! Finds the cases, and puts each into a lab beside the sound study.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ndarray::{Array3, array};

use crate::support::{Lab, Output};

pub struct Case {
    folder: &'static str,
    stem: String,
    /// Each text with its name in the lab.
    files: Vec<(&'static str, String)>,
}

impl Case {
    pub fn language() -> Vec<Case> {
        Case::all_in("language")
    }

    pub fn studies() -> Vec<Case> {
        Case::all_in("studies")
    }

    fn all_in(folder: &'static str) -> Vec<Case> {
        let mut files: BTreeMap<String, Vec<_>> = BTreeMap::new();
        for entry in here().join(folder).read_dir().unwrap() {
            let path = entry.unwrap().path();
            let name = match path.extension().and_then(|extension| extension.to_str()) {
                Some("claim") => "claims.claim",
                Some("toml") => "study.toml",
                Some("csv") => "samples.csv",
                _ => continue,
            };
            let stem = path.file_stem().unwrap().to_str().unwrap();
            let texts = files.entry(stem.into()).or_default();
            texts.push((name, std::fs::read_to_string(&path).unwrap()));
            texts.sort();
        }
        files.into_iter().map(|(stem, files)| Case { folder, stem, files }).collect()
    }

    pub fn name(&self) -> String {
        format!("{}-{}", self.folder, self.stem)
    }

    fn lab(&self) -> Lab {
        let lab = if self.folder == "language" { texts_only() } else { sound_lab() };
        for (name, text) in &self.files {
            lab.write(name, text);
        }
        lab
    }

    pub fn output(&self) -> Output {
        match self.folder {
            "language" => self.lab().claimc(&["check", "tank.claim", "claims.claim"]),
            _ => self.lab().claimc(&["run", "study.toml", "--out", "out"]),
        }
    }

    /// The case's own files, and then what the user is told.
    pub fn transcript(&self) -> String {
        let sources = self.files.iter().map(|(name, text)| format!("----- {name}\n{text}\n"));
        let Output { status, stderr, .. } = self.output();
        format!("{}----- exit status {status}\n{stderr}", sources.collect::<String>())
    }
}

fn here() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/diagnostics")
}

pub fn texts_only() -> Lab {
    let lab = Lab::new();
    for name in ["tank.claim", "claims.claim", "study.toml", "samples.csv"] {
        lab.write(name, std::fs::read(here().join("sound").join(name)).unwrap());
    }
    lab
}

/// The sound study with its data, and faulty data files that a case may name instead.
pub fn sound_lab() -> Lab {
    let truth = Array3::from_shape_fn((6, 3, 4), |(sample, _, _)| 1.25 + sample as f64 / 8.0);
    let predicted = &truth + 1.0 / 16.0;
    let mut diverged = predicted.clone();
    diverged[[3, 2, 0]] = f64::NAN;

    let lab = texts_only();
    lab.write("empty/notes.txt", "")
        .dataset("truth.h5", "h", &truth)
        .dataset("truth.h5", "x", &array![0.125, 0.375, 0.625, 0.875])
        .dataset("truth.h5", "repeated", &array![0.0, 2.0, 2.0, 3.0])
        .dataset("model.h5", "h", &predicted)
        .dataset("model.h5", "copy", &predicted)
        .dataset("nan.h5", "h", &diverged)
        .dataset("transposed.h5", "h", &predicted.clone().permuted_axes([0, 2, 1]))
        .dataset("shifted.h5", "h", &predicted)
        .dataset("shifted.h5", "sample", &array![1, 2, 3, 4, 5, 9]);
    lab
}
