//! Writes each stage's files into the folder of results, with a record of what it read.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use common::diagnostic::{Diagnostic, Diagnostics, Reported};
use engine::Measured;

use super::Request;
use super::minutes::Minutes;
use super::publishing::{self, PAGE};
use super::reads::Reads;
pub(super) use super::reads::Roles;
use super::results::Results;
use crate::digest;
use crate::folder::{Folder, PROTOCOL, Stage, Way};
use crate::protocol::{Certificate, Lock};
use crate::results::{self, excerpts};
use crate::seal::Seal;
use crate::study::{Role, Study, Subject};
use crate::trial::Trial;

pub(super) const SEAL: &str = "seal.json";
pub(super) const VERDICTS: &str = "verdicts.csv";
const AUDIT: &str = "audit.csv";
const DIAGNOSTICS: &str = "diagnostics.csv";
const SCORES: &str = "scores.json";
const REGIONS: &str = "regions.json";

pub(super) const OF_CALIBRATE: [&str; 5] =
    [PROTOCOL, SEAL, "contracts.json", "calibration.csv", SCORES];

pub(super) fn of_audit(request: &Request) -> Vec<&'static str> {
    [AUDIT, "leaderboard.json", REGIONS, PAGE]
        .into_iter()
        .chain(request.with_metrics.then_some(DIAGNOSTICS))
        .collect()
}

pub(super) struct Record<'a> {
    folder: Folder,
    study: &'a Study,
    lock: &'a Certificate,
    request: &'a Request<'a>,
    way: Way,
    reads: Reads<'a>,
    is_audited: bool,
}

impl<'a> Record<'a> {
    pub fn new(
        folder: Folder,
        study: &'a Study,
        lock: &'a Certificate,
        request: &'a Request,
        way: Way,
    ) -> Self {
        Self { folder, study, lock, request, way, reads: Reads::new(request), is_audited: false }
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
            (Seal::new(self.study, measured), results::ContractsFile::new(&self.study.objects()));
        self.folder.write(PROTOCOL, |out| out.write_all(self.lock.text.as_bytes()))?;
        self.folder.write(SEAL, |out| Ok(serde_json::to_writer(out, &seal)?))?;
        self.folder.write("contracts.json", |out| results::write_json(out, &contracts))?;
        self.folder.write("calibration.csv", |out| results::calibration_csv(out, trials))?;
        self.folder.write(SCORES, |out| Ok(serde_json::to_writer(out, &excerpts::scores(trials))?))
    }

    pub fn verdicts(&mut self, trials: &[&Trial]) -> Result<(), Diagnostic> {
        let artifacts = &[Role::Evaluation];
        self.begin("verdict", Roles { references: &[], artifacts }, &[PROTOCOL, SEAL]);
        self.folder.write(VERDICTS, |out| results::verdicts_csv(out, trials))
    }

    /// The verdicts on a file that the study does not list, which is the subject's one run. They
    /// never replace other verdicts. Returns where they will be.
    pub fn new_verdicts(
        &mut self,
        subject: &Subject,
        inputs: Option<&Path>,
        trials: &[&Trial],
    ) -> Result<PathBuf, Diagnostic> {
        let content = |out: &mut dyn Write| results::verdicts_csv(out, trials);
        let digest = digest::of_written(io::sink(), content).ok();
        let stem = subject.runs[0].path.file_stem().unwrap_or_default().to_string_lossy();
        let numbered = (2..).map(|number| format!("verdicts.{stem}.{number}.csv"));
        let is_free = |name: &String| match self.folder.digest_of(name) {
            Some(earlier) => Some(earlier) == digest.as_ref(),
            None => self.folder.path_of(name).symlink_metadata().is_err(),
        };
        let name = [format!("verdicts.{stem}.csv")].into_iter().chain(numbered).find(is_free);
        let name = name.expect("there is no end of numbers");
        let reads = self.reads.of_unlisted(subject, inputs);
        self.folder.begin(Stage::new("verdict", self.way, reads), &[PROTOCOL, SEAL]);
        self.folder.write(&name, content).map(|()| self.folder.path_of(&name))
    }

    pub fn audit(&mut self, results: &Results) -> Result<(), Diagnostic> {
        let roles = Roles { references: &Role::ALL, artifacts: &[Role::Evaluation] };
        self.begin("audit", roles, &[PROTOCOL, SEAL, VERDICTS]);
        self.is_audited = true;
        let boards = results::LeaderboardFile::new(
            &results.leaderboards,
            &self.study.objects(),
            self.study.bootstrap,
            &self.lock.registration,
        );
        self.folder.write(AUDIT, |out| results::audit_csv(out, &results.audited))?;
        self.folder.write("leaderboard.json", |out| results::write_json(out, &boards))?;
        let regions = excerpts::regions(&results.audited);
        self.folder.write(REGIONS, |out| Ok(serde_json::to_writer(out, &regions)?))?;
        match &results.native {
            Some(native) => self
                .folder
                .write(DIAGNOSTICS, |out| results::diagnostics_csv(out, self.study, native)),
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
        document: &impl serde::Serialize,
    ) -> Result<(), Diagnostic> {
        let audit = digest::of_written(io::sink(), |out| results::audit_csv(out, &results.audited));
        let basis =
            [(PROTOCOL, digest::of_bytes(&self.lock.text)), (AUDIT, audit.unwrap_or_default())];
        let mut stage = Stage::new(stage, self.way, self.reads.of_study(self.study, roles));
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
        self.folder.write(&name, |out| results::write_json(out, document))
    }

    /// Keeps the command's warnings with the stages that it has written.
    pub fn warnings(&mut self, minutes: &Minutes, diagnostics: &Diagnostics) {
        self.folder.warn(&minutes.warnings(diagnostics));
    }

    /// An audit gets a page, and a page that still stands is drawn again with what has been added.
    pub fn commit(mut self, diagnostics: &mut Diagnostics) -> Result<(), Reported> {
        let registration = &self.lock.registration;
        let standing = self.folder.standing(registration);
        if self.is_audited || standing.iter().any(|stage| stage.outputs.contains_key(PAGE)) {
            diagnostics.keep(publishing::write_page(&mut self.folder, registration, self.way))?;
        }
        if self.lock.registration.digest.is_none() && self.folder.was_frozen() {
            let title = format!(
                "exploratory results replace frozen ones in {}",
                self.request.out.display()
            );
            let note = format!("There is no {}.", Lock::path_beside(self.request.study).display());
            let help = "if the lock was lost, restore it and run again";
            diagnostics.push(Diagnostic::warning("lock-gone", title).note(note).help(help));
        }
        let outdated = diagnostics.keep(self.folder.commit(registration))?;
        diagnostics.push_all(outdated);
        Ok(())
    }

    fn begin(&mut self, stage: &str, roles: Roles, rests_on: &[&str]) {
        let reads = self.reads.of_study(self.study, roles);
        self.folder.begin(Stage::new(stage, self.way, reads), rests_on);
    }
}
