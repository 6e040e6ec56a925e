//! `claimc controls`: opens the files that the controls are made from, and records what they find.

use common::diagnostic::{Diagnostic, Diagnostics, Reported};
use engine::{BadSample, Measured, MeasurementTable, Source};
use itertools::Itertools;

use crate::controls::{
    self, Board, Controls, Corruption, Dispersed, Entry, Perturbation, Stock, Tested,
};
use crate::document::Report;
use crate::folder::{Folder, Way};
use crate::ranking::{self, Scope};
use crate::results::ControlsFile;
use crate::run::opening::{self, Prepared};
use crate::run::record::{Record, Roles};
use crate::run::results::Results;
use crate::run::truth::Truth;
use crate::run::{Progress, Request, artifacts, measuring};
use crate::study::{Role, Study, Subject};
use crate::trial::Audited;

/// Writes `controls.json`, and returns the summary.
pub(crate) fn controls(
    request: &Request,
    diagnostics: &mut Diagnostics,
) -> Result<String, Reported> {
    let Prepared { study, lock, workshop } =
        opening::prepare(request.study, Some(request.out), None, request.progress, diagnostics)?;
    opening::check_headers(&study, diagnostics)?;
    let folder = diagnostics.keep(Folder::open(request.out, &["controls.json"]))?;
    let measured = measuring::measure_all(&study, &Role::JUDGED, &workshop, diagnostics)?;
    measuring::check_read(&study, &measured, diagnostics)?;
    let results = diagnostics.keep(Results::new(&study, &measured, false))?;

    let truths = study.subjects.iter().map(Truth::of).collect_vec();
    let stocks: Vec<_> = diagnostics.keep(truths.iter().map(gather).collect())?;
    let objects = diagnostics.keep(test_all(&truths, &stocks, request.progress))?;
    let stand_ins = truths.iter().zip(&stocks).map(|(truth, stock)| {
        StandIns::measure(truth, stock, request.progress).map_err(|bad| truth.explain(bad))
    });
    let stand_ins: Vec<_> = diagnostics.keep(stand_ins.collect())?;
    let ranked = Ranked { study: &study, measured: &measured, stand_ins: &stand_ins };
    let controls = Controls {
        objects,
        boards: ranked.boards(&results),
        dispersions: ranked.dispersions(&results),
    };

    let roles = Roles { references: &Role::ALL, artifacts: &Role::JUDGED };
    let file = ControlsFile::new(&controls, &lock.registration);
    let mut record = Record::new(folder, &study, &lock, request, Way::Staged);
    diagnostics.keep(record.annex("controls", roles, &results, &file))?;
    record.commit(diagnostics)?;
    Ok(file.document().to_terminal())
}

fn gather<'a>(truth: &'a Truth) -> Result<Stock<'a>, Diagnostic> {
    Stock::gather(truth.subject, &truth.reference, &truth.inputs).map_err(|bad| truth.explain(bad))
}

fn test_all<'a>(
    truths: &[Truth],
    stocks: &'a [Stock<'a>],
    progress: &dyn Progress,
) -> Result<Vec<Tested<'a>>, Diagnostic> {
    let test = |(index, truth): (usize, &Truth)| {
        let object = &truth.subject.object;
        progress.start(
            &format!("{}, oracle", object.name),
            controls::CASES * object.applicable().count(),
        );
        let advance = || progress.advance(controls::CASES);
        controls::test(stocks, index, advance).map_err(|bad| truth.explain(bad))
    };
    truths.iter().enumerate().map(test).collect()
}

/// What is put in the place of one object's artifacts.
struct StandIns {
    null: MeasurementTable,
    typical: Option<MeasurementTable>,
    /// By run, and then by corruption.
    corrupted: Vec<Vec<MeasurementTable>>,
}

impl StandIns {
    fn measure(truth: &Truth, stock: &Stock, progress: &dyn Progress) -> Result<Self, BadSample> {
        let subject = truth.subject;
        let samples: usize = Role::JUDGED.iter().map(|&role| subject.samples.of(role).len()).sum();
        progress
            .start(&format!("{}, corruptions", subject.object.name), samples * subject.runs.len());
        let mut corrupted = vec![];
        for run in &subject.runs {
            let files = artifacts::open(subject, run);
            let source = files.as_ref().map(|files| files as &dyn Source).map_err(Clone::clone);
            corrupted.push(stock.corrupted_tables(source)?);
            progress.advance(samples);
        }
        Ok(Self { null: stock.null_table()?, typical: stock.typical_table()?, corrupted })
    }
}

/// The ranked samples, with both lists by subject.
struct Ranked<'a> {
    study: &'a Study,
    measured: &'a [Measured],
    stand_ins: &'a [StandIns],
}

impl<'a> Ranked<'a> {
    fn boards(&self, results: &Results) -> Vec<Board> {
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
    fn dispersions(&self, results: &Results) -> Vec<Dispersed> {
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
