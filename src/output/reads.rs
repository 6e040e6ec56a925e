//! Lists the data files that a stage read, for the manifest.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use lang::contract::Layout;
use rayon::prelude::*;

use crate::data::Catalogue;
use crate::digest;
use crate::evidence::Sample;
use crate::folder::FileRead;
use crate::study::{Role, Study, Subject};

/// The study that a command reads, and the folder that it writes.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub study: &'a Path,
    pub out: &'a Path,
    /// Whether the manifest gets each data file's digest.
    pub hash_data: bool,
}

/// The roles whose values a stage reads from each kind of file.
#[derive(Clone, Copy)]
pub(crate) struct RolesRead<'a> {
    pub references: &'a [Role],
    pub artifacts: &'a [Role],
}

pub(super) struct Reads<'a> {
    target: Target<'a>,
    /// Each data file is hashed once, however many stages read it.
    hashed: HashMap<PathBuf, Option<String>>,
}

impl<'a> Reads<'a> {
    pub fn new(target: Target<'a>) -> Self {
        Self { target, hashed: HashMap::new() }
    }

    pub fn of_study(&mut self, study: &Study, roles: RolesRead) -> Vec<FileRead> {
        self.list(study.subjects.iter().flat_map(|subject| data_files(subject, roles)).collect())
    }

    /// A subject's one run, whose samples have no role in the study, and any `inputs` for them.
    pub fn of_unlisted(&mut self, subject: &Subject, inputs: &[PathBuf]) -> Vec<FileRead> {
        let inputs = inputs.iter().map(|path| DataFile::of_schema(subject, "inputs", path, vec![]));
        self.list(inputs.chain(artifacts(subject, &[])).collect())
    }

    fn list<'b>(&mut self, files: Vec<DataFile<'b>>) -> Vec<FileRead> {
        let with_links = |file: DataFile<'b>| {
            let links = file.subject.reference.seen.links(&file.path).into_iter();
            [file.clone()]
                .into_iter()
                .chain(links.map(move |path| DataFile { path, ..file.clone() }))
        };
        let files = files.into_iter().flat_map(with_links).collect_vec();
        if self.target.hash_data {
            let paths = files.iter().map(|file| &file.path).unique();
            let new = paths.filter(|path| !self.hashed.contains_key(*path)).collect_vec();
            let digests = new.par_iter().map(|&path| (path.to_owned(), digest::of_data(path).ok()));
            self.hashed.par_extend(digests);
        }
        let read = |file: DataFile| FileRead {
            object: file.subject.object.name.clone(),
            kind: file.kind.to_owned(),
            file: relative_to_study(&file.path, self.target.study),
            stored: file.stored(),
            roles: file.roles.iter().map(|role| role.name().to_owned()).collect(),
            sha256: self.hashed.get(&file.path).cloned().flatten(),
        };
        files.into_iter().map(read).collect()
    }
}

/// So that a manifest names no folder of the machine that it need not, wherever claimc was run.
fn relative_to_study(path: &Path, study: &Path) -> String {
    let absolute = |path: &Path| std::path::absolute(path).unwrap_or(path.to_owned());
    let (path, folder) = (absolute(path), absolute(study).with_file_name(""));
    path.strip_prefix(folder).unwrap_or(&path).display().to_string()
}

#[derive(Clone)]
struct DataFile<'a> {
    subject: &'a Subject,
    kind: &'static str,
    /// Its name among the object's `files`.
    name: Option<&'a str>,
    path: PathBuf,
    /// By field.
    layouts: Vec<&'a Layout>,
    roles: Vec<Role>,
}

impl<'a> DataFile<'a> {
    fn of_schema(
        subject: &'a Subject,
        kind: &'static str,
        path: &'a Path,
        roles: Vec<Role>,
    ) -> Self {
        let layouts = subject.object.schema.fields.iter().map(|field| &field.layout).collect();
        Self { subject, kind, name: None, path: path.to_owned(), layouts, roles }
    }

    /// The lock leaves layouts free, so this is the record of which datasets were taken.
    fn stored(&self) -> BTreeMap<String, String> {
        let schema = &self.subject.object.schema;
        let fields = schema.fields.iter().zip(&self.layouts);
        let taken =
            fields.filter(|(field, _)| !field.is_input || ["inputs", "files"].contains(&self.kind));
        let taken = taken.filter(|(field, layout)| {
            field.column().is_none() && layout.file.as_deref() == self.name
        });
        taken.map(|(field, layout)| (field.name.clone(), layout.show(&schema.axes))).collect()
    }
}

fn data_files<'a>(subject: &'a Subject, roles: RolesRead) -> Vec<DataFile<'a>> {
    let listed = |kind, catalogue, roles: &[Role]| {
        let found = files_holding(subject, catalogue, roles).into_iter();
        found.map(|(path, roles)| DataFile::of_schema(subject, kind, path, roles)).collect_vec()
    };
    let mut files = listed("reference", &subject.reference, roles.references);
    if subject.object.reads_input_files() {
        let inputs = subject.inputs.as_ref().unwrap_or(&subject.reference);
        files.extend(listed("inputs", inputs, &[roles.references, roles.artifacts].concat()));
    }
    for (name, other) in &subject.reference.others {
        let is_read = subject.object.reads_input_from(Some(name));
        let roles = [roles.references, if is_read { roles.artifacts } else { &[] }].concat();
        files.extend(
            listed("files", other, &roles)
                .into_iter()
                .map(|it| DataFile { name: Some(name), ..it }),
        );
    }
    if !roles.artifacts.is_empty() {
        files.extend(artifacts(subject, roles.artifacts));
    }
    files
}

fn artifacts<'a>(subject: &'a Subject, roles: &[Role]) -> impl Iterator<Item = DataFile<'a>> {
    subject.runs.iter().map(move |run| DataFile {
        subject,
        kind: "artifact",
        name: None,
        path: run.path.clone(),
        layouts: run.layouts.iter().collect(),
        roles: roles.to_vec(),
    })
}

/// The files of a catalogue that hold samples of these roles, each with the roles that it holds.
fn files_holding<'a>(
    subject: &Subject,
    catalogue: &'a Catalogue,
    roles: &[Role],
) -> Vec<(&'a Path, Vec<Role>)> {
    let mut files: BTreeMap<&Path, Vec<Role>> = BTreeMap::new();
    for role in Role::ALL.into_iter().filter(|role| roles.contains(role)) {
        let place = |sample: &Sample| catalogue.position_of(&subject.reference, sample.position);
        let paths =
            subject.samples.of(role).iter().filter_map(place).map(|at| catalogue.path_of(at));
        let mut paths =
            paths.dedup_by(|a, b| a.as_os_str() == b.as_os_str()).unique().collect_vec();
        if catalogue.is_series() && !paths.is_empty() {
            paths = catalogue.paths().collect();
        }
        for path in paths {
            files.entry(path).or_default().push(role);
        }
    }
    files.into_iter().collect()
}
