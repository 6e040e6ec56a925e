//! `claimc controls`: opens the files that the controls are made from, and records what they find.

use common::diagnostic::{Diagnostic, Diagnostics};
use engine::{BadSample, Measured, MeasurementTable};
use itertools::Itertools;

use crate::controls::{
    self, Board, Controls, Corruption, Dispersed, Entry, Perturbation, Stock, Tested,
};
use crate::folder::{Folder, Way};
use crate::output::{Ranked, RolesRead, Target, Writer};
use crate::ranking::{self, Scope};
use crate::results::ControlsFile;
use crate::session::{Log, Progress, Session, SubjectFiles};
use crate::study::{Role, Study, Subject};
use crate::trial::Audited;

pub(crate) fn controls(target: Target, log: &Log) -> Result<ControlsFile, Diagnostics> {
    let (session, lock) = Session::open(target.study, Some(target.out), log)?;
    session.check_headers()?;
    let folder = Folder::open(target.out, &["controls.json"])?;
    let measured = session.measure_roles(&Role::JUDGED)?;
    session.check_read(&measured)?;
    let (study, ranked) = (&session.study, Ranked::new(&session.study, &measured));

    let files = study.subjects.iter().map(SubjectFiles::without_runs).collect_vec();
    let stocks: Vec<_> = files.iter().map(gather).try_collect()?;
    let objects = test_all(&files, &stocks, log.progress)?;
    let stand_ins = files
        .iter()
        .zip(&stocks)
        .map(|(files, stock)| StandIns::measure(files, stock, log.progress));
    let stand_ins: Vec<_> = stand_ins.try_collect()?;
    let substituted = Substituted { study, measured: &measured, stand_ins: &stand_ins };
    let controls = Controls {
        objects,
        boards: substituted.boards(&ranked),
        dispersions: substituted.dispersions(&ranked),
    };

    let roles = RolesRead { references: &Role::ALL, artifacts: &Role::JUDGED };
    let file = ControlsFile::new(&controls, &lock.registration);
    let mut writer = Writer::new(folder, &session, &lock, target, Way::Staged);
    writer.annex("controls", roles, &ranked, &file)?;
    writer.commit()?;
    Ok(file)
}

fn gather<'a>(files: &'a SubjectFiles) -> Result<Stock<'a>, Diagnostic> {
    Stock::gather(files.subject, files.reference(), files.inputs())
        .map_err(|bad| files.explain(bad))
}

fn test_all<'a>(
    files: &[SubjectFiles],
    stocks: &'a [Stock<'a>],
    progress: &dyn Progress,
) -> Result<Vec<Tested<'a>>, Diagnostic> {
    let test = |files: &SubjectFiles| {
        let Subject { id, object, .. } = files.subject;
        progress.start(
            &format!("{}, oracle", object.name),
            controls::CASES * object.applicable().count(),
        );
        controls::test(stocks, *id, || progress.advance(controls::CASES))
            .map_err(|bad| files.explain(bad))
    };
    files.iter().map(test).collect()
}

/// What is put in the place of one object's artifacts.
struct StandIns {
    null: MeasurementTable,
    typical: Option<MeasurementTable>,
    /// By run, and then by corruption.
    corrupted: Vec<Vec<MeasurementTable>>,
}

impl StandIns {
    fn measure(
        files: &SubjectFiles,
        stock: &Stock,
        progress: &dyn Progress,
    ) -> Result<Self, Diagnostic> {
        let (subject, explain) = (files.subject, |bad: BadSample| files.explain(bad));
        let samples: usize = Role::JUDGED.iter().map(|&role| subject.samples.of(role).len()).sum();
        progress
            .start(&format!("{}, corruptions", subject.object.name), samples * subject.runs.len());
        let mut corrupted = vec![];
        for run in &subject.runs {
            corrupted.push(
                stock
                    .corrupted_tables(SubjectFiles::open(subject, [run])?.source(0))
                    .map_err(explain)?,
            );
            progress.advance(samples);
        }
        Ok(Self {
            null: stock.null_table().map_err(explain)?,
            typical: stock.typical_table().map_err(explain)?,
            corrupted,
        })
    }
}

/// The ranked samples, with both lists by subject.
struct Substituted<'a> {
    study: &'a Study,
    measured: &'a [Measured],
    stand_ins: &'a [StandIns],
}

impl<'a> Substituted<'a> {
    fn boards(&self, results: &Ranked) -> Vec<Board> {
        let null = self.judge(|subject, _| Some(&self.stand_ins[subject].null));
        let typical = self.judge(|subject, _| self.stand_ins[subject].typical.as_ref());
        let corrupted = (0..Corruption::ALL.len())
            .map(|corruption| {
                self.judge(|subject, run| Some(&self.stand_ins[subject].corrupted[run][corruption]))
            })
            .collect_vec();
        let mut boards = vec![];
        let scopes = ranking::scopes(self.study);
        // A stand-in has no spread.
        for (scope, board) in
            scopes.iter().zip(&results.leaderboards).filter(|(own, _)| !own.is_native())
        {
            let corrupted = corrupted.iter().map(|own| self.support(scope, own)).collect_vec();
            let gates = controls::gates(scope, &results.audited);
            let entries = board.entries.iter().zip(gates).enumerate();
            let entries = entries.map(|(place, (entry, gates))| Entry {
                method: entry.method.clone(),
                support: entry.s.value,
                corrupted_support: corrupted.iter().map(|all| all[place]).collect(),
                gates,
            });
            let has_typical =
                |subject: &&Subject| typical.iter().any(|own| own.trial.subject.id == subject.id);
            // A constant guess stands in for every method alike.
            let constant = |audited| self.support(scope, audited)[0];
            boards.push(Board {
                name: board.name.clone(),
                null_support: constant(&null),
                typical_support: scope.subjects.iter().all(has_typical).then(|| constant(&typical)),
                entries: entries.collect(),
            });
        }
        boards
    }

    /// The native leaderboards as they are, and then under each perturbation.
    fn dispersions(&self, results: &Ranked) -> Vec<Dispersed> {
        let scopes = ranking::scopes(self.study);
        let mut dispersions = vec![];
        let mut add = |perturbation, audited: &[Audited]| {
            for scope in scopes.iter().filter(|scope| scope.is_native()) {
                let entries = ranking::rank(self.study, scope, audited).entries;
                dispersions.extend(
                    entries.iter().map(|own| Dispersed::new(&scope.name, perturbation, own)),
                );
            }
        };
        add(None, &results.audited);
        for perturbation in Perturbation::ALL {
            let perturb = |(subject, measured): (&Subject, &Measured)| {
                measured.artifacts.iter().map(|own| perturbation.apply(subject, own)).collect_vec()
            };
            let tables = self.study.subjects.iter().zip(self.measured).map(perturb).collect_vec();
            add(Some(perturbation), &self.judge(|subject, run| tables[subject][run].as_ref()));
        }
        dispersions.sort_by_key(|own| (own.leaderboard.clone(), own.method.clone()));
        dispersions
    }

    /// Calibrates and judges each run afresh, on the table that `pick` gives for a subject and run.
    fn judge<'t>(
        &self,
        pick: impl Fn(usize, usize) -> Option<&'t MeasurementTable>,
    ) -> Vec<Audited<'t>>
    where
        'a: 't,
    {
        crate::trial::audit_all(self.study, self.measured, |subject, run| pick(subject.id, run.id))
    }

    /// The S of each of a leaderboard's methods.
    fn support(&self, scope: &Scope, audited: &[Audited]) -> Vec<f64> {
        let board = ranking::rank(self.study, scope, audited);
        board.entries.iter().map(|entry| entry.s.value).collect()
    }
}
