//! Writes each stage's files into the folder of results, with a record of what it read.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;

use super::Request;
use super::results::Results;
use crate::diagnostic::{Diagnostic, Diagnostics, Reported};
use crate::digest;
use crate::folder::{Folder, PROTOCOL, Read, Stage, Way, digest_of_data};
use crate::measure::Measured;
use crate::protocol::Lock;
use crate::report;
use crate::seal::Seal;
use crate::storage::Catalogue;
use crate::study::{Role, Study, Subject};
use crate::verdict::Trial;

pub(super) const SEAL: &str = "seal.json";
pub(super) const VERDICTS: &str = "verdicts.csv";
const AUDIT: &str = "audit.csv";
const DIAGNOSTICS: &str = "diagnostics.csv";

pub(super) const OF_CALIBRATE: [&str; 4] = [PROTOCOL, SEAL, "contracts.json", "calibration.csv"];

pub(super) fn of_audit(request: &Request) -> Vec<&'static str> {
    [AUDIT, "leaderboard.json"]
        .into_iter()
        .chain(request.with_native.then_some(DIAGNOSTICS))
        .collect()
}

/// The roles whose values a stage reads from each kind of file.
#[derive(Clone, Copy)]
pub(super) struct Roles<'a> {
    pub references: &'a [Role],
    pub artifacts: &'a [Role],
}

pub(super) struct Record<'a> {
    folder: Folder,
    study: &'a Study,
    lock: &'a Lock,
    request: &'a Request<'a>,
    way: Way,
    /// Each data file is hashed once, however many stages read it.
    hashed: HashMap<PathBuf, Option<String>>,
}

impl<'a> Record<'a> {
    pub fn new(
        folder: Folder,
        study: &'a Study,
        lock: &'a Lock,
        request: &'a Request,
        way: Way,
    ) -> Self {
        Self { folder, study, lock, request, way, hashed: HashMap::new() }
    }

    pub fn calibration(
        &mut self,
        measured: &[Measured],
        trials: &[&Trial],
    ) -> Result<(), Diagnostic> {
        // The search for identical samples looks at every role up to those that are measured.
        let references = &[Role::Fit, Role::Validation, Role::Calibration];
        self.begin("calibrate", Roles { references, artifacts: &[Role::Calibration] }, &[]);
        let (seal, contracts) =
            (Seal::new(self.study, measured), report::contracts_json(&self.study.objects()));
        self.folder.write(PROTOCOL, |out| out.write_all(self.lock.text.as_bytes()))?;
        self.folder.write(SEAL, |out| Ok(serde_json::to_writer(out, &seal)?))?;
        self.folder.write("contracts.json", |out| report::write_json(out, &contracts))?;
        self.folder.write("calibration.csv", |out| report::calibration_csv(out, trials))
    }

    pub fn verdicts(&mut self, trials: &[&Trial]) -> Result<(), Diagnostic> {
        let artifacts = &[Role::Evaluation];
        self.begin("verdict", Roles { references: &[], artifacts }, &[PROTOCOL, SEAL]);
        self.folder.write(VERDICTS, |out| report::verdicts_csv(out, trials))
    }

    /// The verdicts on a file that the study does not list. `files` go with their kinds.
    pub fn new_verdicts(
        &mut self,
        name: &str,
        object: &str,
        files: &[(&'static str, &Path)],
        trials: &[&Trial],
    ) -> Result<(), Diagnostic> {
        let files =
            files.iter().map(|&(kind, path)| DataFile { object, kind, path, roles: vec![] });
        let reads = self.reads(files.collect());
        self.folder.begin(Stage::new("verdict", self.way, reads), &[PROTOCOL, SEAL]);
        self.folder.write(name, |out| report::verdicts_csv(out, trials))
    }

    pub fn audit(&mut self, results: &Results) -> Result<(), Diagnostic> {
        let roles = Roles { references: &Role::ALL, artifacts: &[Role::Evaluation] };
        self.begin("audit", roles, &[PROTOCOL, SEAL, VERDICTS]);
        let boards = report::leaderboard_json(
            &results.leaderboards,
            &self.study.objects(),
            self.study.bootstrap,
            &self.lock.registration,
        );
        self.folder.write(AUDIT, |out| report::audit_csv(out, &results.audited))?;
        self.folder.write("leaderboard.json", |out| report::write_json(out, &boards))?;
        match &results.native {
            Some(native) => self
                .folder
                .write(DIAGNOSTICS, |out| report::diagnostics_csv(out, self.study, native)),
            None => Ok(()),
        }
    }

    /// A document that a command worked out from `results` of its own. Any results that the folder
    /// holds already must be those same ones.
    pub fn annex(
        &mut self,
        stage: &str,
        roles: Roles,
        results: &Results,
        document: &serde_json::Value,
    ) -> Result<(), Diagnostic> {
        let audit =
            digest::of_written(std::io::sink(), |out| report::audit_csv(out, &results.audited));
        let basis =
            [(PROTOCOL, digest::of_bytes(&self.lock.text)), (AUDIT, audit.unwrap_or_default())];
        let mut stage = Stage::new(stage, self.way, self.reads(data_files(self.study, roles)));
        for (name, digest) in basis {
            if self.folder.digest_of(name).is_some_and(|found| *found != digest) {
                let title = format!("{} holds other results", self.request.out.display());
                return Err(Diagnostic::error("other-results", title)
                    .note("The study or its data have changed since they were written.")
                    .help("bring them up to date with `claimc run`, or use another folder"));
            }
            stage.rests_on.insert(name.to_owned(), digest);
        }
        let name = format!("{}.json", stage.name);
        self.folder.begin(stage, &[]);
        self.folder.write(&name, |out| report::write_json(out, document))
    }

    pub fn commit(self, diagnostics: &mut Diagnostics) -> Result<(), Reported> {
        let outdated = diagnostics.keep(self.folder.commit(&self.lock.registration))?;
        diagnostics.push_all(outdated);
        Ok(())
    }

    fn begin(&mut self, stage: &str, roles: Roles, rests_on: &[&str]) {
        let reads = self.reads(data_files(self.study, roles));
        self.folder.begin(Stage::new(stage, self.way, reads), rests_on);
    }

    fn reads(&mut self, files: Vec<DataFile>) -> Vec<Read> {
        if self.request.hash_data {
            let paths = files.iter().map(|file| file.path).unique();
            let new = paths.filter(|path| !self.hashed.contains_key(*path)).collect_vec();
            let digests = new.par_iter().map(|&path| (path.to_owned(), digest_of_data(path).ok()));
            self.hashed.par_extend(digests);
        }
        let read = |DataFile { object, kind, path, roles }| Read {
            object: object.to_owned(),
            kind: kind.to_owned(),
            file: relative_to_study(path, self.request.study),
            roles: roles.iter().map(|role| role.name().to_owned()).collect(),
            sha256: self.hashed.get(path).cloned().flatten(),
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

struct DataFile<'a> {
    object: &'a str,
    kind: &'static str,
    path: &'a Path,
    roles: Vec<Role>,
}

fn data_files<'a>(study: &'a Study, roles: Roles) -> Vec<DataFile<'a>> {
    let mut files = vec![];
    for subject in &study.subjects {
        let object = subject.object.name.as_str();
        let mut add = |kind, found: Vec<(&'a Path, Vec<Role>)>| {
            files.extend(found.into_iter().map(|(path, roles)| DataFile {
                object,
                kind,
                path,
                roles,
            }));
        };
        add("reference", holders(subject, &subject.reference, roles.references));
        if subject.object.reads_input() {
            let all = [roles.references, roles.artifacts].concat();
            let inputs = subject.inputs.as_ref().unwrap_or(&subject.reference);
            add("inputs", holders(subject, inputs, &all));
        }
        let runs = subject.runs.iter().filter(|_| !roles.artifacts.is_empty());
        add("artifact", runs.map(|run| (run.path.as_path(), roles.artifacts.to_vec())).collect());
    }
    files
}

/// The files of a catalogue that hold samples of these roles, each with the roles that it holds.
fn holders<'a>(
    subject: &Subject,
    catalogue: &'a Catalogue,
    roles: &[Role],
) -> Vec<(&'a Path, Vec<Role>)> {
    let mut holders: BTreeMap<&Path, Vec<Role>> = BTreeMap::new();
    for role in Role::ALL.into_iter().filter(|role| roles.contains(role)) {
        let ids =
            subject.samples.of(role).iter().map(|sample| &subject.reference.ids[sample.position]);
        let paths = ids.filter_map(|id| Some(catalogue.path_of(catalogue.position(id)?)));
        for path in paths.dedup_by(|a, b| a.as_os_str() == b.as_os_str()).unique() {
            holders.entry(path).or_default().push(role);
        }
    }
    holders.into_iter().collect()
}
