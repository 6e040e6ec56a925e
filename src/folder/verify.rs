//! `claimc verify`: whether a folder's files are still those that its manifest records.

use std::io;
use std::path::Path;

use common::diagnostic::{Diagnostic, Diagnostics, Reported, count, listing};
use common::interrupt::checkpoint;
use glob::Pattern;
use itertools::Itertools;
use lang::contract::Layout;

use super::manifest::{self, Manifest, Stage, Way};
use super::{FIGURES, PROTOCOL, figure_name, swap};
use crate::digest;
use crate::document::Report;
use crate::protocol::{Lock, Registration};
use crate::results::text::{line, row, table};

/// Tells what was found sound. With a `study`, its lock and its data are checked too.
pub(crate) fn verify(
    folder: &Path,
    study: Option<&Path>,
    diagnostics: &mut Diagnostics,
) -> Result<String, Reported> {
    if swap::was_interrupted(folder) {
        diagnostics.keep(super::Folder::open(folder, &[]))?;
    }
    let (manifest, digest) = diagnostics.keep(read(folder))?;
    for stage in &manifest.stages {
        diagnostics.push_all(altered_outputs(folder, stage));
        diagnostics.push_all(broken_link(folder, &manifest, stage));
    }
    diagnostics.gate()?;
    if manifest.digest_of(PROTOCOL).is_some() {
        let path = folder.join(PROTOCOL);
        let protocol = diagnostics.keep(Lock::read(&path))?;
        diagnostics.keep(same_registration(&manifest, Some(&protocol.registration), &path))?;
    }
    let mut findings = vec![manifest.registration.document().to_terminal(), stages(&manifest)];
    if let Some(study) = study {
        findings.push(line(&check_study(&manifest, study, diagnostics)?));
    }
    diagnostics.push_all(unlisted(folder, &manifest));
    let files = count(manifest.outputs().count(), "file");
    findings.push(format!("ok: {files} as written; the digest of these results is {digest}\n"));
    Ok(findings.join("\n"))
}

fn read(folder: &Path) -> Result<(Manifest, String), Diagnostic> {
    match Manifest::read(folder)? {
        Some((manifest, Some(digest))) => Ok((manifest, digest)),
        Some((_, None)) => Err(altered_manifest(folder)),
        None => Err(Diagnostic::cannot_read(&folder.join(manifest::NAME), "It does not exist.")
            .help("name a folder of results, as `--out` did")),
    }
}

fn altered(path: &Path, how: &str) -> Diagnostic {
    Diagnostic::error("altered", format!("{} {how}", path.display()))
}

pub(super) fn altered_manifest(folder: &Path) -> Diagnostic {
    altered(&folder.join(manifest::NAME), "has been altered since claimc wrote it")
}

pub(super) fn altered_outputs(folder: &Path, stage: &Stage) -> impl Iterator<Item = Diagnostic> {
    stage.outputs.iter().filter_map(move |(name, recorded)| {
        let path = folder.join(name);
        let since = format!("since the stage `{}` wrote it", stage.name);
        differs(&path, digest::of_file(&path), recorded, &since)
    })
}

fn differs(
    path: &Path,
    found: io::Result<String>,
    recorded: &str,
    since: &str,
) -> Option<Diagnostic> {
    match found {
        Ok(found) if found == recorded => None,
        Ok(found) => Some(
            altered(path, &format!("has been altered {since}"))
                .note(format!("Its SHA-256 was {recorded}, and is {found}.")),
        ),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Some(altered(path, "is missing")),
        Err(cause) => Some(Diagnostic::cannot_read(path, cause)),
    }
}

fn broken_link(folder: &Path, manifest: &Manifest, stage: &Stage) -> Option<Diagnostic> {
    let differs = |(name, digest): &(&String, &String)| {
        manifest.digest_of(name).is_some_and(|own| own != *digest)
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
        .map(|registration| registration.and_then(|own| own.digest.as_deref()));
    if ours == theirs {
        return Ok(());
    }
    Err(altered(path, "is not the lock that these results were made under").note(format!(
        "The results {}; here there is {}.",
        ours.map_or("are exploratory".into(), |own| format!("have the digest {own}")),
        theirs.unwrap_or("no lock")
    )))
}

fn check_study(
    manifest: &Manifest,
    study: &Path,
    diagnostics: &mut Diagnostics,
) -> Result<String, Reported> {
    diagnostics.keep(study.metadata().map_err(|cause| Diagnostic::cannot_read(study, cause)))?;
    let lock = diagnostics.keep(Lock::of_study(study))?;
    let registration = lock.as_ref().map(|lock| &lock.registration);
    diagnostics.keep(same_registration(manifest, registration, &Lock::path_beside(study)))?;

    let reads = || manifest.stages.iter().flat_map(|stage| &stage.reads);
    let hashed = reads().filter_map(|read| Some((&read.file, read.sha256.as_ref()?))).unique();
    let hashed = hashed.collect_vec();
    for (file, recorded) in &hashed {
        let path = study.with_file_name("").join(file);
        diagnostics.push_all(differs(&path, digest_of_data(&path), recorded, "since it was read"));
    }
    diagnostics.gate()?;
    let all = reads().map(|read| &read.file).unique().count();
    Ok(match hashed.len() {
        0 => "The data files were not checked: that takes a run with `--hash-data`.".to_owned(),
        checked => {
            format!("{checked} of {} were hashed, and are unchanged.", count(all, "data file"))
        }
    })
}

/// A file's digest. For a folder, or a path with `{sample}`, that of its files' names and digests.
pub(crate) fn digest_of_data(path: &Path) -> io::Result<String> {
    let of_file = |path: &Path| digest::of_watched_file(path, checkpoint);
    let has_id = |path: &Path| path.to_string_lossy().contains(Layout::SAMPLE);
    let root = path.ancestors().find(|own| !has_id(own)).unwrap_or(path);
    if root == path && !path.is_dir() {
        return of_file(path);
    }
    let rest = path.strip_prefix(root).unwrap_or(path).to_string_lossy();
    let pattern = Pattern::new(&Pattern::escape(&rest).replace(Layout::SAMPLE, "*"));
    let pattern = pattern.map_err(io::Error::other)?;
    let (root, mut list) = (Path::new(".").join(root), String::new());
    for entry in walkdir::WalkDir::new(&root).follow_links(true).sort_by_file_name() {
        let file = entry?.into_path();
        let name = file.strip_prefix(&root).unwrap_or(&file);
        if file.is_file() && (rest.is_empty() || pattern.matches_path(name)) {
            list += &format!("{}  {}\n", of_file(&file)?, name.display());
        }
    }
    Ok(digest::of_bytes(list))
}

fn stages(manifest: &Manifest) -> String {
    let mut rows = vec![row(&["stage", "claimc", "way", "references read", "wrote"])];
    for stage in &manifest.stages {
        let references = stage.reads.iter().filter(|read| read.kind == "reference");
        let roles = references.flat_map(|read| &read.roles).unique().join(", ");
        let way = if stage.way == Way::OnePass { "one pass" } else { "staged" };
        let roles = if roles.is_empty() { "none" } else { &roles };
        rows.push(row(&[
            &stage.name,
            &stage.version,
            way,
            roles,
            &stage
                .outputs
                .keys()
                .map(|name| figure_name(name).map_or(&name[..], |_| FIGURES))
                .dedup()
                .join(", "),
        ]));
    }
    table(&rows, 5)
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
    let is_unlisted = |name: &String| name != manifest::NAME && manifest.digest_of(name).is_none();
    let names = listing(names.filter(is_unlisted).sorted());
    let title = format!("no stage wrote {names}, so that is not checked");
    (!names.is_empty()).then(|| Diagnostic::remark("unlisted", title))
}
