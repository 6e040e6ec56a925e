//! Takes up a study where `calibrate` left it.

use common::diagnostic::{Diagnostic, Diagnostics, Reported};
use engine::Measured;

use super::record::SEAL;
use super::{Request, locking, pilots};
use crate::folder::{Folder, PROTOCOL, missing_stage};
use crate::protocol::{Certificate, Lock, Protocol};
use crate::seal::{self, Seal};
use crate::study::{Study, Subject};

pub(super) struct Sealed {
    /// It has not changed since it was calibrated.
    pub study: Study,
    pub lock: Certificate,
    seal: Seal,
    path: std::path::PathBuf,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum References {
    Open,
    /// The seal stands in for them. With `inputs`, the files that claims need are opened.
    Closed {
        inputs: bool,
    },
}

/// The folder in which a study was calibrated, ready for these files.
pub(super) fn folder(request: &Request, names: &[&str]) -> Result<Folder, Diagnostic> {
    if !request.out.is_dir() {
        return Err(missing_stage(request.out, "calibrate"));
    }
    let folder = Folder::open(request.out, names)?;
    folder.require("calibrate", SEAL).map(|()| folder)
}

impl Sealed {
    pub fn open(
        request: &Request,
        folder: &Folder,
        references: References,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Reported> {
        let path = folder.path_of(SEAL);
        let lock = diagnostics.keep(Lock::read(&folder.path_of(PROTOCOL)))?;
        diagnostics.keep(check_same_lock(request, &lock))?;
        let seal = diagnostics.keep(Seal::read(&path))?;
        let mut study = match references {
            References::Open => Study::open(request.study, diagnostics)?,
            References::Closed { inputs } => {
                let stand_ins =
                    diagnostics.keep(seal.stand_ins().ok_or_else(|| seal::unusable(&path)))?;
                Study::open_without_references(request.study, &stand_ins, inputs, diagnostics)?
            }
        };
        for subject in &mut study.subjects {
            pilots::adopt(&mut subject.object, &lock.protocol, diagnostics);
        }
        let since = format!("it was calibrated in {}", request.out.display());
        let remedy = "run `claimc calibrate` again";
        locking::refuse_changes(&Protocol::of(&study), &lock, &since, remedy, diagnostics)?;
        Ok(Self { study, lock: lock.into_certificate(), seal, path })
    }

    /// Adds the calibration samples to a subject's tables.
    pub fn restore(&self, subject: &Subject, into: &mut Measured) -> Result<(), Diagnostic> {
        self.seal.restore(&self.study, subject, into).ok_or_else(|| seal::unusable(&self.path))
    }
}

/// Results are labelled by the lock that they were calibrated under, so it must still be in force.
fn check_same_lock(request: &Request, sealed: &Lock) -> Result<(), Diagnostic> {
    let Some(lock) = Lock::of_study(request.study)? else { return Ok(()) };
    if lock.registration == sealed.registration {
        return Ok(());
    }
    let title = format!(
        "{} was not calibrated under {}",
        request.out.display(),
        Lock::path_beside(request.study).display()
    );
    Err(Diagnostic::error("other-lock", title)
        .note("The study has been frozen or amended since.")
        .help("run `claimc calibrate` again"))
}
