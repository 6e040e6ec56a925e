//! Replaces a set of files so that an interruption leaves either the old set or the new one.
//!
//! The new files are written in a folder aside. Renaming that folder is the one step that decides:
//! before it nothing has changed, and after it any later command can finish moving them in.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;

use tempfile::TempDir;

use super::manifest::{FIGURES, MANIFEST, Manifest, figure_name};
use crate::digest;

const IN_USE: &str = ".claimc-in-use";
const PARTIAL: &str = ".claimc-partial-";
const COMPLETE: &str = ".claimc-complete";

/// Keeps other commands out of a folder until the file is closed. Nothing if one has it already.
pub(super) fn lock(folder: &Path) -> io::Result<Option<File>> {
    let file = File::options().create(true).append(true).open(folder.join(IN_USE))?;
    match file.try_lock() {
        Ok(()) => remove_leftovers(folder),
        Err(TryLockError::WouldBlock) => return Ok(None),
        // Some cluster file systems have no locks.
        Err(TryLockError::Error(_)) => {}
    }
    finish(folder).map(|()| Some(file))
}

fn remove_leftovers(folder: &Path) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(PARTIAL) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

pub(super) fn aside(folder: &Path) -> io::Result<TempDir> {
    tempfile::Builder::new().prefix(PARTIAL).tempdir_in(folder)
}

/// `aside` holds the new files and their manifest.
pub(super) fn swap(aside: &TempDir, folder: &Path) -> io::Result<()> {
    fs::rename(aside.path(), folder.join(COMPLETE))?;
    finish(folder)
}

/// Makes sure of a folder for the figures. A link will not do, since it could lead anywhere.
pub(super) fn make_figures(folder: &Path) -> io::Result<()> {
    let figures = folder.join(FIGURES);
    match figures.symlink_metadata() {
        Ok(found) if found.is_dir() => Ok(()),
        Ok(_) => Err(io::Error::other("a file or a link has that name, and a folder is needed")),
        Err(_) => fs::create_dir(figures),
    }
}

pub(super) fn was_interrupted(folder: &Path) -> bool {
    folder.join(COMPLETE).exists()
}

/// Moves a complete set in, if one waits. Each step can be done twice.
fn finish(folder: &Path) -> io::Result<()> {
    if !was_interrupted(folder) {
        return Ok(());
    }
    let complete = folder.join(COMPLETE);
    let read = |folder: &Path| Manifest::read(folder).ok().flatten().map(|(manifest, _)| manifest);
    if let Some(new) = read(&complete) {
        let is_linked = |name: &str| {
            figure_name(name).is_some()
                && [folder, &complete].iter().any(|place| place.join(FIGURES).is_symlink())
        };
        for (name, _) in new.outputs().filter(|(name, _)| !is_linked(name)) {
            unless_gone(fs::rename(complete.join(name), folder.join(name)))?;
        }
        for (name, recorded) in read(folder).iter().flat_map(Manifest::outputs) {
            // One that has been edited is the user's by now.
            let is_ours =
                || digest::of_file(&folder.join(name)).is_ok_and(|found| found == *recorded);
            if new.digest_of(name).is_none() && !is_linked(name) && is_ours() {
                unless_gone(fs::remove_file(folder.join(name)))?;
            }
        }
        // This fails unless it is empty.
        let _ = fs::remove_dir(folder.join(FIGURES));
        fs::rename(complete.join(MANIFEST), folder.join(MANIFEST))?;
    }
    fs::remove_dir_all(complete)
}

fn unless_gone(outcome: io::Result<()>) -> io::Result<()> {
    outcome
        .or_else(|cause| if cause.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(cause) })
}
