//! Writes each stage's files into the folder of results, with a record of what it read.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use common::diagnostic::Diagnostic;
use engine::Measured;
use itertools::Itertools;
use lang::contract::Layout;
use serde::Serialize;

use super::page::{PAGE, write_page};
use super::ranked::Ranked;
use super::reads::{Reads, RolesRead, Target};
use super::warnings;
use crate::digest;
use crate::folder::{Folder, PROTOCOL, SEAL, Stage, VERDICTS, Way};
use crate::protocol::{Lock, LockRecord};
use crate::results::{self, Conditions, excerpts};
use crate::seal::Seal;
use crate::session::{Log, Session};
use crate::study::{Role, Study, Subject};
use crate::trial::Trial;

const AUDIT: &str = "audit.csv";
const DIAGNOSTICS: &str = "diagnostics.csv";
const SCORES: &str = "scores.json";
const REGIONS: &str = "regions.json";

pub(crate) const CALIBRATION_FILES: [&str; 5] =
    [PROTOCOL, SEAL, "contracts.json", "calibration.csv", SCORES];

pub(crate) fn audit_files(with_metrics: bool) -> Vec<&'static str> {
    [AUDIT, "leaderboard.json", REGIONS, PAGE]
        .into_iter()
        .chain(with_metrics.then_some(DIAGNOSTICS))
        .collect()
}

/// Nothing that it writes appears before [`Writer::commit`].
pub(crate) struct Writer<'a> {
    folder: Folder,
    study: &'a Study,
    log: &'a Log<'a>,
    lock: &'a LockRecord,
    target: Target<'a>,
    way: Way,
    reads: Reads<'a>,
    is_audited: bool,
    /// An annex measures the study as its run did, so its warnings would only repeat the run's.
    is_annex: bool,
}

impl<'a> Writer<'a> {
    pub fn new(
        folder: Folder,
        session: &'a Session,
        lock: &'a LockRecord,
        target: Target<'a>,
        way: Way,
    ) -> Self {
        let (study, log, reads) = (&session.study, session.log, Reads::new(target));
        Self { folder, study, log, lock, target, way, reads, is_audited: false, is_annex: false }
    }

    pub fn calibration(
        &mut self,
        measured: &[Measured],
        trials: &[&Trial],
    ) -> Result<(), Diagnostic> {
        // The search for identical samples looks at every role up to those that are measured.
        let references = &[Role::Fit, Role::Validation, Role::Calibration];
        self.begin("calibrate", RolesRead { references, artifacts: &[Role::Calibration] }, &[]);
        let (seal, contracts) =
            (Seal::new(self.study, measured), results::ContractsFile::of_study(self.study));
        self.folder.write(PROTOCOL, |out| out.write_all(self.lock.text.as_bytes()))?;
        self.folder.write(SEAL, |out| Ok(serde_json::to_writer(out, &seal)?))?;
        self.folder.write("contracts.json", |out| results::write_json(out, &contracts))?;
        self.folder.write("calibration.csv", |out| results::calibration_csv(out, trials))?;
        self.folder.write(SCORES, |out| Ok(serde_json::to_writer(out, &excerpts::scores(trials))?))
    }

    pub fn verdicts(&mut self, trials: &[&Trial]) -> Result<(), Diagnostic> {
        let artifacts = &[Role::Evaluation];
        self.begin("verdict", RolesRead { references: &[], artifacts }, &[PROTOCOL, SEAL]);
        self.folder.write(VERDICTS, |out| results::verdicts_csv(out, trials))
    }

    /// The verdicts on a file that the study does not list, which is the subject's one run. They
    /// never replace other verdicts. Returns where they will be.
    pub fn new_verdicts(
        &mut self,
        subject: &Subject,
        inputs: &[PathBuf],
        trials: &[&Trial],
    ) -> Result<PathBuf, Diagnostic> {
        let content = |out: &mut dyn Write| results::verdicts_csv(out, trials);
        let digest = digest::of_written(io::sink(), content).ok();
        let names = subject.runs[0].path.iter().rev().map(Path::new).filter_map(Path::file_stem);
        let stem = names
            .map(|it| it.to_string_lossy())
            .find(|it| !it.contains(Layout::SAMPLE))
            .unwrap_or("new".into());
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

    pub fn audit(&mut self, ranked: &Ranked, with_metrics: bool) -> Result<(), Diagnostic> {
        let roles = RolesRead { references: &Role::ALL, artifacts: &[Role::Evaluation] };
        self.begin("audit", roles, &[PROTOCOL, SEAL, VERDICTS]);
        self.is_audited = true;
        let boards = results::LeaderboardFile::new(
            &ranked.leaderboards,
            &self.study.objects(),
            self.study.bootstrap,
            self.accepted(),
            &self.lock.registration,
        );
        self.folder.write(AUDIT, |out| results::audit_csv(out, &ranked.audited))?;
        self.folder.write("leaderboard.json", |out| results::write_json(out, &boards))?;
        let regions = excerpts::regions(&ranked.audited);
        self.folder.write(REGIONS, |out| Ok(serde_json::to_writer(out, &regions)?))?;
        if with_metrics {
            let metrics = ranked.benchmark_metrics()?;
            self.folder
                .write(DIAGNOSTICS, |out| results::diagnostics_csv(out, self.study, &metrics))?;
        }
        Ok(())
    }

    /// A document that a command worked out from `ranked`. Any results that the folder holds
    /// already must be those same ones.
    pub fn annex(
        &mut self,
        stage: &str,
        roles: RolesRead,
        ranked: &Ranked,
        document: &impl Serialize,
    ) -> Result<(), Diagnostic> {
        let audit = digest::of_written(io::sink(), |out| results::audit_csv(out, &ranked.audited));
        let basis =
            [(PROTOCOL, digest::of_bytes(&self.lock.text)), (AUDIT, audit.unwrap_or_default())];
        let mut stage = Stage::new(stage, self.way, self.reads.of_study(self.study, roles));
        for (name, digest) in basis {
            if self.folder.digest_of(name).is_some_and(|found| *found != digest) {
                let title = format!("{} holds other results", self.target.out.display());
                return Err(Diagnostic::error("other-results", title)
                    .note("The study or its data have changed since they were written.")
                    .help("bring them up to date with `claimc run`, or use another folder"));
            }
            stage.rests_on.insert(name.to_owned(), digest);
        }
        self.is_annex = true;
        let name = format!("{}.json", stage.name);
        self.folder.begin(stage, &[]);
        self.folder.write(&name, |out| results::write_json(out, document))
    }

    /// An audit gets a page, and a page that still stands is drawn again with what has been added.
    /// Returns what the command's summary must start with.
    pub fn commit(mut self) -> Result<Conditions, Diagnostic> {
        self.study.refuse_changed_files()?;
        let conditions =
            Conditions { registration: self.lock.registration.clone(), accepted: self.accepted() };
        let warnings = warnings::for_manifest(&self.log.all(), self.target.study);
        self.folder.annotate(if self.is_annex { &[] } else { &warnings }, &self.study.accepted);
        let registration = &self.lock.registration;
        let standing = self.folder.standing(registration);
        if self.is_audited || standing.iter().any(|stage| stage.outputs.contains_key(PAGE)) {
            write_page(&mut self.folder, registration, self.way)?;
        }
        if self.lock.registration.digest.is_none() && self.folder.was_frozen() {
            let title =
                format!("exploratory results replace frozen ones in {}", self.target.out.display());
            let note = format!("There is no {}.", Lock::path_beside(self.target.study).display());
            let help = "if the lock was lost, restore it and run again";
            self.log.warn([Diagnostic::warning("lock-gone", title).note(note).help(help)]);
        }
        self.log.warn(self.folder.commit(registration)?);
        Ok(conditions)
    }

    /// What the study accepts, and what it accepted in the stages that these results rest on.
    pub fn accepted(&self) -> Vec<String> {
        let earlier = self.folder.standing(&self.lock.registration).into_iter();
        let earlier = earlier
            .filter(|stage| [SEAL, VERDICTS].iter().any(|&name| stage.outputs.contains_key(name)));
        earlier
            .flat_map(|stage| &stage.accepted)
            .chain(&self.study.accepted)
            .cloned()
            .sorted()
            .dedup()
            .collect()
    }

    fn begin(&mut self, stage: &str, roles: RolesRead, rests_on: &[&str]) {
        let reads = self.reads.of_study(self.study, roles);
        self.folder.begin(Stage::new(stage, self.way, reads), rests_on);
    }
}
