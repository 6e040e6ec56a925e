//! From a study's measurements to its verdicts and leaderboards, and to the files that hold them.

use super::sheets::Measured;
use crate::audit::Audited;
use crate::calibrate::Calibrator;
use crate::contract::Object;
use crate::diagnostic::Diagnostic;
use crate::leaderboard::{self, Leaderboard};
use crate::measure::NativeMetrics;
use crate::report::{self, Folder};
use crate::study::{Study, Subject};
use crate::verdict::{Trial, trials};

pub(super) struct Results<'a> {
    study: &'a Study,
    audited: Vec<Audited<'a>>,
    leaderboards: Vec<Leaderboard>,
    /// By subject and then by run, if they were asked for.
    native: Option<Vec<Vec<NativeMetrics>>>,
}

impl<'a> Results<'a> {
    /// `measured` goes by subject.
    pub fn new(
        study: &'a Study,
        measured: &'a [Measured],
        native: Option<Vec<Vec<NativeMetrics>>>,
    ) -> Self {
        let mut audited = vec![];
        for (subject, measured) in study.subjects.iter().zip(measured) {
            audited.extend(judge(study, subject, measured));
        }
        let scopes = leaderboard::scopes(study);
        let leaderboards =
            scopes.iter().map(|scope| leaderboard::rank(study, scope, &audited)).collect();
        Self { study, audited, leaderboards, native }
    }

    pub fn trials(&self) -> Vec<&Trial<'a>> {
        self.audited.iter().map(|audited| &audited.trial).collect()
    }

    pub fn write(&self, mut folder: Folder) -> Result<(), Diagnostic> {
        let (trials, objects) = (self.trials(), self.objects());
        folder.write("calibration.csv", |out| report::calibration_csv(out, &trials))?;
        folder.write("verdicts.csv", |out| report::verdicts_csv(out, &trials))?;
        folder.write("audit.csv", |out| report::audit_csv(out, &self.audited))?;
        let contracts = report::contracts_json(&objects);
        folder.write("contracts.json", |out| report::write_json(out, &contracts))?;
        let boards = report::leaderboard_json(&self.leaderboards, &objects, self.study.bootstrap);
        folder.write("leaderboard.json", |out| report::write_json(out, &boards))?;
        let optional = "diagnostics.csv";
        if let Some(native) = &self.native {
            folder.write(optional, |out| report::diagnostics_csv(out, self.study, native))?;
        } else {
            folder.withdraw(optional, report::DIAGNOSTICS_START)?;
        }
        folder.commit()
    }

    pub fn summary(&self) -> String {
        report::summary(&self.leaderboards, &self.objects())
    }

    fn objects(&self) -> Vec<&'a Object> {
        self.study.subjects.iter().map(|subject| &subject.object).chain(&self.study.idle).collect()
    }
}

/// Calibrates each run on each contract. The evaluation truths go beside the trial, not in it.
fn judge<'a>(study: &'a Study, subject: &'a Subject, measured: &'a Measured) -> Vec<Audited<'a>> {
    let calibrator = Calibrator::new(subject, &measured.reference);
    let mut audited = vec![];
    for (run, artifact) in subject.runs.iter().zip(&measured.artifacts) {
        for trial in trials(study, subject, run, artifact, &calibrator) {
            audited.push(Audited::new(trial, artifact, &measured.reference));
        }
    }
    audited
}
