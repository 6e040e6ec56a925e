//! `claimc verify`: whether a folder's files are still those that its manifest records.

use std::path::Path;

use common::diagnostic::{Diagnostic, Diagnostics, count, listing};
use itertools::Itertools;

use super::check::check_lock;
use crate::digest;
use crate::document::{Document, Part, Report, TextTable, cells};
use crate::folder::{
    FIGURES, Folder, MANIFEST, Manifest, PROTOCOL, Stage, Way, altered, altered_outputs, differs,
    figure_name,
};
use crate::protocol::{Lock, Registration};
use crate::results::Conditions;
use crate::session::{Log, refuse_changes, unmeasured_protocol};

/// With a `study`, its lock and its data are checked too.
pub fn verify(folder: &Path, study: Option<&Path>, log: &Log) -> Result<Verified, Diagnostics> {
    let (manifest, digest) = Folder::manifest(folder)?;
    let faults =
        |stage| altered_outputs(folder, stage).chain(broken_link(folder, &manifest, stage));
    log.check(manifest.stages.iter().flat_map(faults))?;
    let recorded = folder.join(PROTOCOL);
    if manifest.digest_of(PROTOCOL).is_some() {
        same_registration(&manifest, Some(&Lock::read(&recorded)?.registration), &recorded)?;
    }
    let hashed_files = study.map(|study| check_data(&manifest, study, log)).transpose()?;
    log.warn(unlisted(folder, &manifest));
    match study {
        Some(study) if recorded.exists() => {
            let (lock, since) =
                (Lock::read(&recorded)?, format!("{} was written", folder.display()));
            let protocol = unmeasured_protocol(study, &lock, log)?;
            refuse_changes(&protocol, &lock, &since, "run the study again", log)?;
        }
        Some(study) => check_lock(study, log)?,
        None => {}
    }
    Ok(Verified { manifest, digest, hashed_files })
}

pub struct Verified {
    manifest: Manifest,
    digest: String,
    /// With a study: how many of its data files had a digest to check.
    hashed_files: Option<usize>,
}

impl Report for Verified {
    fn document(&self) -> Document {
        let Self { manifest, digest, hashed_files } = self;
        let reads = manifest.stages.iter().flat_map(|stage| &stage.reads);
        let all = count(reads.map(|read| &read.file).unique().count(), "data file");
        let files = count(manifest.outputs().count(), "file");
        let accepted = manifest
            .stages
            .iter()
            .flat_map(|stage| stage.accepted.clone())
            .sorted()
            .dedup()
            .collect();
        let mut document =
            Conditions { registration: manifest.registration.clone(), accepted }.document();
        let header = ["stage", "claimc", "way", "references read", "wrote"];
        document.add(TextTable::new(&header, &[], manifest.stages.iter().map(stage_row)));
        document.add(Part::notes(hashed_files.map(|hashed| match hashed {
            0 => "The data files were not checked: that takes a run with `--hash-data`.".to_owned(),
            _ => format!("{hashed} of {all} were hashed, and are unchanged."),
        })));
        document.add(Part::Line(format!(
            "ok: {files} as written; the digest of these results is {digest}"
        )));
        document
    }
}

fn broken_link(folder: &Path, manifest: &Manifest, stage: &Stage) -> Option<Diagnostic> {
    let differs = |(name, digest): &(&String, &String)| {
        manifest.digest_of(name).is_some_and(|found| found != *digest)
    };
    let (name, _) = stage.rests_on.iter().find(differs)?;
    Some(altered(
        &folder.join(name),
        &format!("is not the one that the stage `{}` used", stage.name),
    ))
}

fn same_registration(
    manifest: &Manifest,
    found: Option<&Registration>,
    path: &Path,
) -> Result<(), Diagnostic> {
    let [ours, theirs] = [Some(&manifest.registration), found]
        .map(|registration| registration.and_then(|registration| registration.digest.as_deref()));
    if ours == theirs {
        return Ok(());
    }
    Err(altered(path, "is not the lock that these results were made under").note(format!(
        "The results {}; here there is {}.",
        ours.map_or("are exploratory".into(), |digest| format!("have the digest {digest}")),
        theirs.unwrap_or("no lock")
    )))
}

/// Checks the study's lock and each data file that was hashed, and tells how many of those there are.
fn check_data(manifest: &Manifest, study: &Path, log: &Log) -> Result<usize, Diagnostics> {
    study.metadata().map_err(|cause| Diagnostic::cannot_read(study, cause))?;
    let registration = Lock::of_study(study)?.map(|lock| lock.registration);
    same_registration(manifest, registration.as_ref(), &Lock::path_beside(study))?;

    let reads = manifest.stages.iter().flat_map(|stage| &stage.reads);
    let hashed =
        reads.filter_map(|read| Some((&read.file, read.sha256.as_ref()?))).unique().collect_vec();
    log.check(hashed.iter().filter_map(|(file, recorded)| {
        let path = study.with_file_name("").join(file);
        differs(&path, digest::of_data(&path), recorded, "since it was read")
    }))?;
    Ok(hashed.len())
}

fn stage_row(stage: &Stage) -> Vec<String> {
    let references = stage.reads.iter().filter(|read| read.kind == "reference");
    let roles = references.flat_map(|read| &read.roles).unique().join(", ");
    let way = if stage.way == Way::OnePass { "one pass" } else { "staged" };
    let files = stage.outputs.keys().map(|name| figure_name(name).map_or(&name[..], |_| FIGURES));
    cells![
        stage.name,
        stage.version,
        way,
        if roles.is_empty() { "none" } else { &roles },
        files.dedup().join(", ")
    ]
}

/// A reader could take such a file for a verified result.
fn unlisted(folder: &Path, manifest: &Manifest) -> Option<Diagnostic> {
    let names_in = |within: String| {
        let entries = folder.join(&within).read_dir().into_iter().flatten().flatten();
        let files = entries.filter(|entry| entry.path().is_file());
        let names = files.map(|entry| entry.file_name().to_string_lossy().into_owned());
        names.filter(|name| !name.starts_with('.')).map(move |name| format!("{within}{name}"))
    };
    let names = [String::new(), format!("{FIGURES}/")].into_iter().flat_map(names_in);
    let is_unlisted = |name: &String| name != MANIFEST && manifest.digest_of(name).is_none();
    let names = listing(names.filter(is_unlisted).sorted());
    let title = format!("no stage wrote {names}, so that is not checked");
    (!names.is_empty()).then(|| Diagnostic::remark("unlisted", title))
}
