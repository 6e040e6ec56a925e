//! Takes up a study where `calibrate` left it.

use std::path::{Path, PathBuf};

use common::diagnostic::{Diagnostic, Diagnostics};
use engine::Measured;

use super::drift::refuse_changes;
use super::log::Log;
use super::pilots::adopt_pilots;
use super::state::Session;
use crate::folder::{PROTOCOL, SEAL};
use crate::protocol::{Lock, LockRecord, Protocol};
use crate::seal::{self, Seal};
use crate::study::{Study, Subject};

/// A session on a study that has not changed since it was calibrated.
pub(crate) struct Sealed<'a> {
    pub session: Session<'a>,
    pub lock: LockRecord,
    seal: Seal,
    seal_path: PathBuf,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum References {
    Open,
    /// The seal stands in for them. With `inputs`, the files that claims need are opened.
    Closed {
        inputs: bool,
    },
}

impl<'a> Sealed<'a> {
    /// `out` is the folder in which the study at `path` was calibrated.
    pub fn open(
        path: &Path,
        out: &Path,
        references: References,
        log: &'a Log,
    ) -> Result<Self, Diagnostics> {
        let (lock, seal_path) = (Lock::read(&out.join(PROTOCOL))?, out.join(SEAL));
        check_same_lock(path, out, &lock)?;
        let seal = Seal::read(&seal_path)?;
        let mut study = match references {
            References::Open => log.collect(|found| Study::open(path, found))?,
            References::Closed { inputs } => {
                let stand_ins = seal.stand_ins().ok_or_else(|| seal::unusable(&seal_path))?;
                log.collect(|found| {
                    Study::open_without_references(path, &stand_ins, inputs, found)
                })?
            }
        };
        adopt_pilots(study.subjects.iter_mut().map(|subject| &mut subject.object), &lock, log);
        log.warn(lock.restore_study(&mut study));
        let since = format!("it was calibrated in {}", out.display());
        refuse_changes(&Protocol::of(&study), &lock, &since, "run `claimc calibrate` again", log)?;
        // Cached rows are filed under the reference that they were measured with.
        let session = Session::new(study, (references == References::Open).then_some(out), log)?;
        Ok(Self { session, lock: lock.into_record(), seal, seal_path })
    }

    /// Adds the calibration samples to a subject's tables.
    pub fn restore(&self, subject: &Subject, into: &mut Measured) -> Result<(), Diagnostic> {
        self.seal
            .restore(&self.session.study, subject, into)
            .ok_or_else(|| seal::unusable(&self.seal_path))
    }
}

/// Results are labelled by the lock that they were calibrated under, so it must still be in force.
fn check_same_lock(study: &Path, out: &Path, sealed: &Lock) -> Result<(), Diagnostic> {
    if Lock::of_study(study)?.is_none_or(|lock| lock.registration == sealed.registration) {
        return Ok(());
    }
    let lock = Lock::path_beside(study);
    let title = format!("{} was not calibrated under {}", out.display(), lock.display());
    Err(Diagnostic::error("other-lock", title)
        .note("The study has been frozen or amended since.")
        .help("run `claimc calibrate` again"))
}
