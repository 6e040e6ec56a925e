//! `manifest.json`: which stage read what, and what it wrote.

use std::collections::BTreeMap;
use std::path::Path;

use common::diagnostic::Diagnostic;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::digest;
use crate::protocol::Registration;

const FORMAT: u32 = 1;

// The files that more than one stage refers to.
pub(crate) const PROTOCOL: &str = "protocol.toml";
pub(crate) const SEAL: &str = "seal.json";
pub(crate) const VERDICTS: &str = "verdicts.csv";
pub(crate) const MANIFEST: &str = "manifest.json";
/// The one folder within that holds results.
pub(crate) const FIGURES: &str = "figures";

/// The name of a file within [`FIGURES`], if that is where it lies.
pub(crate) fn figure_name(name: &str) -> Option<&str> {
    name.strip_prefix(FIGURES)?.strip_prefix('/')
}

/// The SHA-256 of each file, by its name in the folder.
type Digests = BTreeMap<String, String>;

#[derive(Serialize, Deserialize)]
pub(crate) struct Manifest {
    format: u32,
    pub registration: Registration,
    pub stages: Vec<Stage>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Stage {
    #[serde(rename = "stage")]
    pub name: String,
    /// The version of claimc that wrote it.
    pub version: String,
    pub way: Way,
    /// The outputs of earlier stages that it was made from.
    pub rests_on: Digests,
    pub outputs: Digests,
    pub reads: Vec<FileRead>,
    /// The warnings of the command that made it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,
    /// The study's `accept`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub accepted: Vec<String>,
}

/// Its paths are relative to the study, where they can be.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Warning {
    pub code: String,
    pub message: String,
    /// A file and a line.
    pub place: Option<String>,
    pub notes: Vec<String>,
    pub help: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Way {
    /// With the other stages, in one pass over the data.
    OnePass,
    /// By a command of its own.
    Staged,
}

/// A data file, and the roles of the samples that were read from it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct FileRead {
    pub object: String,
    /// `reference`, `inputs` or `artifact`.
    pub kind: String,
    /// Relative to the study, where it can be.
    pub file: String,
    /// The layout of each field.
    pub stored: BTreeMap<String, String>,
    pub roles: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
}

impl Stage {
    pub fn new(name: &str, way: Way, reads: Vec<FileRead>) -> Self {
        let version = env!("CARGO_PKG_VERSION").to_owned();
        let (rests_on, outputs, warnings, accepted) = Default::default();
        Self { name: name.to_owned(), version, way, rests_on, outputs, reads, warnings, accepted }
    }

    /// Orders the stages so that each comes after those that it rests on.
    pub(super) fn place(&self) -> (usize, Vec<String>) {
        let first = ["calibrate", "verdict", "audit"];
        let later = first.len() + usize::from(self.is_drawn());
        let place = first.iter().position(|name| *name == self.name).unwrap_or(later);
        (place, self.outputs.keys().cloned().collect())
    }

    /// Whether it only shows what the other stages hold.
    pub(super) fn is_drawn(&self) -> bool {
        self.name == "report" || self.name == "figures"
    }

    /// Whether both write a file of the same name, or both the figures, whose names vary.
    pub(super) fn overlaps(&self, other: &Stage) -> bool {
        self.is_drawn() && self.name == other.name
            || self.outputs.keys().any(|name| other.outputs.contains_key(name))
    }
}

impl Manifest {
    pub(super) fn new(registration: Registration, stages: Vec<Stage>) -> Self {
        Self { format: FORMAT, registration, stages }
    }

    pub fn outputs(&self) -> impl Iterator<Item = (&String, &String)> {
        self.stages.iter().flat_map(|stage| &stage.outputs)
    }

    pub fn digest_of(&self, file: &str) -> Option<&String> {
        self.stages.iter().find_map(|stage| stage.outputs.get(file))
    }

    /// With a digest of the rest, which thereby stands for every result.
    pub(super) fn to_json(&self) -> Value {
        let mut document = json!(self);
        document["digest"] = digest::of_bytes(document.to_string()).into();
        document
    }

    /// The manifest in a folder, if it has one, and its digest if that still fits it.
    pub(super) fn read(folder: &Path) -> Result<Option<(Self, Option<String>)>, Diagnostic> {
        let path = folder.join(MANIFEST);
        let bytes = match std::fs::read(&path) {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => return Ok(None),
            read => read.map_err(|cause| Diagnostic::cannot_read(&path, cause))?,
        };
        let unusable = |why: &str| {
            Diagnostic::error("bad-manifest", format!("{} cannot be used", path.display()))
                .note(why)
        };
        let mut document: Map<String, Value> = serde_json::from_slice(&bytes).unwrap_or_default();
        let claimed = document.shift_remove("digest");
        let document = Value::Object(document);
        if claimed.is_some() && document["format"].as_u64() > Some(FORMAT.into()) {
            return Err(unusable("A later version of claimc wrote it.").help("upgrade claimc"));
        }
        let digest = digest::of_bytes(document.to_string());
        match serde_json::from_value::<Self>(document) {
            Ok(manifest) if manifest.outputs().all(|(name, _)| lies_inside(name)) => {
                Ok(Some((manifest, Some(digest).filter(|digest| claimed == Some(json!(digest))))))
            }
            _ => Err(unusable("It is damaged, or claimc did not write it. Nothing was changed.")
                .help("restore it, or use another folder for the results")),
        }
    }
}

/// A manifest's files get replaced and removed, so none may lie outside its folder.
fn lies_inside(name: &str) -> bool {
    let name = figure_name(name).unwrap_or(name);
    Path::new(name).file_name().is_some_and(|last| last == name)
}
