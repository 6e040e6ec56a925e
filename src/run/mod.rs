//! Takes a study through the phases, from its file to its results.

mod artifacts;
mod measuring;
mod pilots;
mod sheets;
mod ties;
mod truth;
mod workshop;

use std::path::Path;

use itertools::Itertools;

use crate::audit::Audited;
use crate::calibrate::Calibration;
use crate::diagnostic::{Diagnostic, Diagnostics, Reported, listing};
use crate::leaderboard::{self, Scope};
use crate::report::{self, Folder};
use crate::study::{Study, Subject};
use crate::verdict::Trial;
use sheets::Measured;
use workshop::Workshop;
pub(crate) use workshop::{Shard, Watcher};

/// Writes the results into `out`, and returns the summary.
pub(crate) fn run(
    path: &Path,
    out: &Path,
    with_native: bool,
    watcher: &dyn Watcher,
    diagnostics: &mut Diagnostics,
) -> Result<String, Reported> {
    let (study, workshop) = prepare(path, out, None, watcher, diagnostics)?;
    let mut folder = diagnostics.keep(Folder::create(out))?;
    let measured = measure_all(&study, &workshop, diagnostics)?;
    let unread = |subject: usize, run: usize| {
        measured[subject].artifacts[run].wholly_unread().map(str::to_owned)
    };
    artifacts::check_readable(&study, unread, diagnostics);
    diagnostics.gate()?;

    let audited = study
        .subjects
        .iter()
        .zip(&measured)
        .flat_map(|(subject, measured)| judge(&study, subject, measured))
        .collect_vec();
    let leaderboards = leaderboard::scopes(&study)
        .iter()
        .map(|scope| leaderboard::rank(&study, scope, &audited))
        .collect_vec();

    let native = study
        .subjects
        .iter()
        .zip(&measured)
        .map(|(subject, measured)| measuring::diagnose(subject, measured));
    let native: Option<Vec<_>> =
        diagnostics.keep(with_native.then(|| native.try_collect()).transpose())?;

    let trials = audited.iter().map(|audited| &audited.trial).collect_vec();
    ties::near_ties(&trials).into_iter().for_each(|warning| diagnostics.push(warning));
    let objects =
        study.subjects.iter().map(|subject| &subject.object).chain(&study.idle).collect_vec();
    let write = || {
        folder.write("calibration.csv", |out| report::calibration_csv(out, &trials))?;
        folder.write("verdicts.csv", |out| report::verdicts_csv(out, &trials))?;
        folder.write("audit.csv", |out| report::audit_csv(out, &audited))?;
        folder.write("contracts.json", |out| {
            report::write_json(out, &report::contracts_json(&objects))
        })?;
        folder.write("leaderboard.json", |out| {
            report::write_json(
                out,
                &report::leaderboard_json(&leaderboards, &objects, study.bootstrap),
            )
        })?;
        match &native {
            Some(native) => folder
                .write("diagnostics.csv", |out| report::diagnostics_csv(out, &study, native))?,
            None => folder.withdraw("diagnostics.csv", report::DIAGNOSTICS_START)?,
        }
        folder.commit()
    };
    diagnostics.keep(write())?;
    Ok(report::summary(&leaderboards, &objects))
}

/// Measures a study, or one share of it, for a later [`run`] into the same folder.
pub(crate) fn measure(
    path: &Path,
    out: &Path,
    shard: Option<Shard>,
    watcher: &dyn Watcher,
    diagnostics: &mut Diagnostics,
) -> Result<(), Reported> {
    let (study, workshop) = prepare(path, out, shard, watcher, diagnostics)?;
    measure_all(&study, &workshop, diagnostics).map(drop)
}

/// Everything that can stop a run cheaply is tried before any artifact is measured.
fn prepare<'w>(
    path: &Path,
    out: &Path,
    shard: Option<Shard>,
    watcher: &'w dyn Watcher,
    diagnostics: &mut Diagnostics,
) -> Result<(Study, Workshop<'w>), Reported> {
    let mut study = Study::open(path, diagnostics)?;
    leaderboard::scopes(&study).iter().for_each(|scope| check_scope(&study, scope, diagnostics));
    let header_fault = |subject: usize, run: usize| {
        artifacts::header_fault(&study.subjects[subject], &study.subjects[subject].runs[run])
    };
    artifacts::check_readable(&study, header_fault, diagnostics);
    diagnostics.gate()?;

    let workshop = diagnostics.keep(Workshop::new(out, shard, watcher))?;
    for subject in &mut study.subjects {
        let _ = pilots::resolve(subject, &workshop, diagnostics);
    }
    diagnostics.gate()?;
    watcher.tell(diagnostics);
    Ok((study, workshop))
}

fn measure_all(
    study: &Study,
    workshop: &Workshop,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Measured>, Reported> {
    let measured = (0..study.subjects.len())
        .map(|subject| measuring::measure(study, subject, workshop, diagnostics))
        .try_collect()?;
    workshop.watcher.say(&workshop.account());
    Ok(measured)
}

fn check_scope(study: &Study, scope: &Scope, diagnostics: &mut Diagnostics) {
    let same_metric =
        study.subjects.iter().filter(|subject| subject.object.accuracy.metric == scope.metric);
    let left_out = same_metric
        .filter(|subject| !scope.subjects.iter().any(|kept| std::ptr::eq(*kept, *subject)));
    let left_out = listing(left_out.map(|subject| format!("`{}`", subject.object.name)));
    let rule = "A leaderboard uses only the objects that all its methods are entered for.";
    if scope.subjects.is_empty() {
        let fault = Diagnostic::error(
            "no-common-object",
            format!("the methods of leaderboard `{}` have no object in common", scope.name),
        );
        diagnostics.push(fault.note(rule).help("rank them in separate studies"));
    } else if !left_out.is_empty() {
        diagnostics.push(
            Diagnostic::remark(
                "left-out",
                format!("leaderboard `{}` leaves out {left_out}", scope.name),
            )
            .note(rule),
        );
    }
}

/// Calibrates each run on each contract. The evaluation truths are joined beside the trial, not in it.
fn judge<'a>(
    study: &'a Study,
    subject: &'a Subject,
    measured: &'a Measured,
) -> impl Iterator<Item = Audited<'a>> {
    let contracts = subject.object.applicable().enumerate().collect_vec();
    subject.runs.iter().zip(&measured.artifacts).cartesian_product(contracts).map(
        move |((run, artifact), (claim, contract))| {
            let (estimates, truths) = (artifact.column(claim), measured.reference.column(claim));
            let trial = Trial {
                subject,
                contract,
                sets: contract
                    .sets
                    .as_ref()
                    .expect("pilots are resolved before anything is measured"),
                method: &study.methods[run.method],
                run,
                strata: subject.samples.strata(contract),
                calibrations: Calibration::by_stratum(
                    contract,
                    &subject.samples,
                    estimates,
                    truths,
                ),
                estimates,
            };
            Audited { trial, truths, artifact }
        },
    )
}
