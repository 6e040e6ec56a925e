//! Results as files and as text. These formats are a promise: columns and keys are only ever added.

mod contracts;
mod evidence;
mod leaderboards;
pub(crate) mod rows;
mod summary;
mod tables;
pub(crate) mod text;

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::diagnostic::Diagnostic;
pub(crate) use contracts::{contracts_json, plan_json};
pub(crate) use leaderboards::leaderboard_json;
pub(crate) use summary::summary;
pub(crate) use tables::{
    DIAGNOSTICS_START, audit_csv, calibration_csv, diagnostics_csv, verdicts_csv,
};

/// The version of the result files.
pub(crate) const FORMAT: u32 = 1;

pub(crate) fn write_json(out: &mut dyn Write, value: &impl serde::Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}

/// A folder of results. Files are written aside, and take their names only once all are complete.
pub(crate) struct Folder {
    path: PathBuf,
    written: Vec<(NamedTempFile, PathBuf)>,
}

impl Folder {
    pub fn create(path: &Path) -> Result<Self, Diagnostic> {
        let writable = std::fs::create_dir_all(path).and_then(|()| tempfile::tempfile_in(path));
        writable.map_err(|cause| Diagnostic::cannot_write(path, cause))?;
        Ok(Self { path: path.to_owned(), written: vec![] })
    }

    pub fn write(
        &mut self,
        name: &str,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Diagnostic> {
        let target = self.path.join(name);
        let file =
            self.write_aside(content).map_err(|cause| Diagnostic::cannot_write(&target, cause))?;
        self.written.push((file, target));
        Ok(())
    }

    fn write_aside(
        &self,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<NamedTempFile> {
        // Made by hand so that it gets the user's usual permissions.
        let file = tempfile::Builder::new()
            .prefix(".partial-")
            .make_in(&self.path, |path| std::fs::File::create_new(path))?;
        let mut out = BufWriter::with_capacity(1 << 16, file.as_file());
        content(&mut out)?;
        out.flush()?;
        drop(out);
        Ok(file)
    }

    /// Removes an optional file of an earlier run, which would pass for part of this one.
    /// `start` is how ours begins; anything else under that name is the user's.
    pub fn withdraw(&self, name: &str, start: &str) -> Result<(), Diagnostic> {
        let path = self.path.join(name);
        match std::fs::read(&path) {
            Ok(content) if content.starts_with(start.as_bytes()) => {
                std::fs::remove_file(&path).map_err(|cause| Diagnostic::cannot_write(&path, cause))
            }
            _ => Ok(()),
        }
    }

    pub fn commit(self) -> Result<(), Diagnostic> {
        for (file, target) in self.written {
            file.persist(&target)
                .map_err(|cause| Diagnostic::cannot_write(&target, cause.error))?;
        }
        Ok(())
    }
}
