//! A folder of results. Its manifest says which files are claimc's, and no other is ever touched.

mod altered;
mod manifest;
mod swap;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub(crate) use altered::{altered, altered_manifest, altered_outputs, differs};
use common::diagnostic::{Diagnostic, listing};
use itertools::Itertools;
pub(crate) use manifest::{
    FIGURES, FileRead, MANIFEST, Manifest, PROTOCOL, SEAL, Stage, VERDICTS, Warning, Way,
    figure_name,
};
use tempfile::TempDir;

use crate::digest;
use crate::protocol::Registration;
use crate::results::write_json;

/// What is written appears only at [`Folder::commit`], all together.
pub(crate) struct Folder {
    path: PathBuf,
    earlier: Option<Manifest>,
    /// Whether the earlier manifest still fits its digest.
    is_intact: bool,
    stages: Vec<Stage>,
    /// Where new files wait for the commit.
    aside: TempDir,
    _lock: File,
}

impl Folder {
    /// `names` are the files that will be written, so that a long run cannot fail at its end.
    pub fn open(path: &Path, names: &[&str]) -> Result<Self, Diagnostic> {
        let cannot_write = |cause| Diagnostic::cannot_write(path, cause);
        let lock = std::fs::create_dir_all(path).and_then(|()| swap::lock(path));
        let lock = lock.map_err(cannot_write)?.ok_or_else(|| {
            Diagnostic::error("folder-busy", format!("another claimc is using {}", path.display()))
                .help("wait for it to finish, or use another folder")
        })?;
        let (earlier, digest) = Manifest::read(path)?.unzip();
        let folder = Self {
            path: path.to_owned(),
            earlier,
            is_intact: digest.flatten().is_some(),
            stages: vec![],
            aside: swap::aside(path).map_err(cannot_write)?,
            _lock: lock,
        };
        folder.check_free(names)?;
        Ok(folder)
    }

    /// Opens a folder in which a study was calibrated.
    pub fn open_calibrated(path: &Path, names: &[&str]) -> Result<Self, Diagnostic> {
        if !path.is_dir() {
            return Err(missing_stage(path, "calibrate"));
        }
        let folder = Self::open(path, names)?;
        folder.require("calibrate", SEAL).map(|()| folder)
    }

    /// The manifest of a folder, and its digest. Any interrupted commit is finished first.
    pub fn manifest(path: &Path) -> Result<(Manifest, String), Diagnostic> {
        if swap::was_interrupted(path) {
            Self::open(path, &[])?;
        }
        match Manifest::read(path)? {
            Some((manifest, Some(digest))) => Ok((manifest, digest)),
            Some((_, None)) => Err(altered_manifest(path)),
            None => Err(Diagnostic::cannot_read(&path.join(MANIFEST), "It does not exist.")
                .help("name a folder of results, as `--out` did")),
        }
    }

    /// Opens a folder whose results must be there, and as claimc wrote them.
    pub fn open_results(path: &Path) -> Result<(Self, Registration), Diagnostic> {
        if Manifest::read(path)?.is_none() && !swap::was_interrupted(path) {
            return Err(missing_stage(path, "run"));
        }
        let folder = Self::open(path, &[])?;
        let manifest = folder.earlier.as_ref().ok_or_else(|| missing_stage(path, "run"))?;
        let results = manifest.stages.iter().filter(|stage| !stage.is_drawn());
        let fault = match folder.is_intact {
            true => results.flat_map(|stage| altered_outputs(path, stage)).next(),
            false => Some(altered_manifest(path)),
        };
        let registration = manifest.registration.clone();
        match fault {
            Some(fault) => Err(fault.help("restore it, or write the results again")),
            None => Ok((folder, registration)),
        }
    }

    fn earlier_digest(&self, name: &str) -> Option<&String> {
        self.earlier.as_ref()?.digest_of(name)
    }

    fn check_free(&self, names: &[&str]) -> Result<(), Diagnostic> {
        let is_taken = |name: &&&str| match self.path.join(name).symlink_metadata() {
            Ok(found) => found.is_dir() || self.earlier_digest(name).is_none(),
            Err(_) => false,
        };
        let taken = listing(names.iter().filter(is_taken));
        if taken.is_empty() {
            return Ok(());
        }
        let title = format!("the results would overwrite {taken} in {}", self.path.display());
        let note =
            "claimc replaces only the files that the folder's manifest.json lists as its own.";
        let help = "use another folder, or move that out of the way";
        Err(Diagnostic::error("not-a-result", title).note(note).help(help))
    }

    /// Makes sure that an earlier stage's files are there, as it wrote them.
    pub fn require(&self, stage: &str, file: &str) -> Result<(), Diagnostic> {
        let mut stages = self.earlier.iter().flat_map(|manifest| &manifest.stages);
        let Some(found) = stages.find(|found| found.outputs.contains_key(file)) else {
            return Err(missing_stage(&self.path, stage));
        };
        let again = format!("restore it, or run `claimc {stage}` again");
        if !self.is_intact {
            return Err(altered_manifest(&self.path).help(again));
        }
        altered_outputs(&self.path, found).next().map_or(Ok(()), |fault| Err(fault.help(again)))
    }

    /// Whether the results that it holds were made under a lock.
    pub fn was_frozen(&self) -> bool {
        self.earlier.as_ref().is_some_and(|earlier| earlier.registration.digest.is_some())
    }

    pub fn path_of(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    /// The digest of a file, as it has been written now or else earlier.
    pub fn digest_of(&self, name: &str) -> Option<&String> {
        let written = self.stages.iter().find_map(|stage| stage.outputs.get(name));
        written.or_else(|| self.earlier_digest(name))
    }

    /// The stages that a commit would leave in the manifest, in their order.
    pub fn standing(&self, registration: &Registration) -> Vec<&Stage> {
        let (kept, _) = self.sort_earlier(registration);
        self.stages.iter().chain(kept).sorted_by_cached_key(|stage| stage.place()).collect()
    }

    /// Where a file of a standing stage is now, unless it has been altered.
    pub fn unaltered(&self, stage: &Stage, name: &str) -> Option<PathBuf> {
        if self.stages.iter().any(|begun| begun.outputs.contains_key(name)) {
            return Some(self.aside.path().join(name));
        }
        let path = self.path_of(name);
        (digest::of_file(&path).ok().as_ref() == stage.outputs.get(name)).then_some(path)
    }

    /// Records these with every stage that has been begun, since each may outlast the others.
    pub fn annotate(&mut self, warnings: &[Warning], accepted: &[String]) {
        for stage in &mut self.stages {
            (stage.warnings, stage.accepted) = (warnings.to_vec(), accepted.to_vec());
        }
    }

    /// Starts a stage that was made from these files of the folder.
    pub fn begin(&mut self, mut stage: Stage, rests_on: &[&str]) {
        let with_digest = |&name: &&str| Some((name.to_owned(), self.digest_of(name)?.clone()));
        stage.rests_on.extend(rests_on.iter().filter_map(with_digest));
        self.stages.push(stage);
    }

    /// Writes a file of the stage that was begun last.
    pub fn write(
        &mut self,
        name: &str,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Diagnostic> {
        self.check_free(&[name])?;
        if figure_name(name).is_some() {
            let made = [&self.path, self.aside.path()].into_iter().try_for_each(swap::make_figures);
            made.map_err(|cause| Diagnostic::cannot_write(&self.path.join(FIGURES), cause))?;
        }
        let digest = self.write_aside(name, content)?;
        let stage = self.stages.last_mut().expect("a stage is begun before its files");
        stage.outputs.insert(name.to_owned(), digest);
        Ok(())
    }

    fn write_aside(
        &self,
        name: &str,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<String, Diagnostic> {
        let write = || {
            let file = File::create(self.aside.path().join(name))?;
            let digest = digest::of_written(&file, content)?;
            // A network file system tells of a full disk only now.
            file.sync_data().map(|()| digest)
        };
        write().map_err(|cause| Diagnostic::cannot_write(&self.path.join(name), cause))
    }

    /// Puts the new files in place. Earlier ones that were made from something that has now
    /// changed would pass for part of these results, so they go, and the remark tells which.
    pub fn commit(self, registration: &Registration) -> Result<Option<Diagnostic>, Diagnostic> {
        let (_, mut outdated) = self.sort_earlier(registration);
        let is_there = |name: &&String| self.path_of(name).exists();
        outdated.retain(is_there);
        let stages = self.standing(registration).into_iter().cloned().collect();
        let manifest = Manifest::new(registration.clone(), stages);
        self.write_aside(MANIFEST, |out| write_json(out, &manifest.to_json()))?;
        // The last chance to leave the earlier results as they are.
        common::interrupt::checkpoint();
        swap::swap(&self.aside, &self.path)
            .map_err(|cause| Diagnostic::cannot_write(&self.path, cause))?;
        let (edited, removed): (Vec<_>, Vec<_>) = outdated.into_iter().partition(is_there);
        Ok(outdated_remark(&self.path, &removed, &edited))
    }

    /// The earlier stages that still hold, and the files of those that were made from something
    /// that has changed. A stage that a new one replaces is in neither.
    fn sort_earlier(&self, registration: &Registration) -> (Vec<&Stage>, Vec<&String>) {
        let (mut kept, mut outdated) = (vec![], vec![]);
        let Some(earlier) = &self.earlier else { return (kept, outdated) };
        let is_sound = self.is_intact && earlier.registration == *registration;
        let new = self.stages.iter().flat_map(|stage| stage.rests_on.iter().chain(&stage.outputs));
        let new: BTreeMap<_, _> = new.collect();
        let is_replaced = |stage| self.stages.iter().any(|begun| begun.overlaps(stage));
        for stage in earlier.stages.iter().filter(|&stage| !is_replaced(stage)) {
            let holds = |(name, digest): (&String, &String)| {
                !outdated.contains(&name) && new.get(name).is_none_or(|&new| new == digest)
            };
            match is_sound && stage.rests_on.iter().all(holds) {
                true => kept.push(stage),
                false => outdated.extend(stage.outputs.keys()),
            }
        }
        (kept, outdated)
    }
}

fn outdated_remark(folder: &Path, removed: &[&String], edited: &[&String]) -> Option<Diagnostic> {
    let names = removed.iter().map(|name| figure_name(name).map_or(&name[..], |_| "the figures"));
    let title = match (removed, edited) {
        ([], []) => return None,
        ([], _) => format!("not all in {} is up to date", folder.display()),
        _ => format!("removed {} from {}", listing(names.dedup()), folder.display()),
    };
    let remark = Diagnostic::remark("outdated", title)
        .note("The study, its lock or its data have changed since that was written.");
    Some(match edited {
        [] => remark,
        _ => remark
            .note(format!("Edited, and so kept although out of date: {}.", listing(edited)))
            .help("move what you edited out of the folder, so that claimc can write it again"),
    })
}

fn missing_stage(folder: &Path, stage: &str) -> Diagnostic {
    let title = format!("{} holds no result of `claimc {stage}`", folder.display());
    Diagnostic::error("missing-stage", title)
        .help(format!("run `claimc {stage}` first, with the same `--out`"))
}
