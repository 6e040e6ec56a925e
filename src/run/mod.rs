//! Takes a study through the phases, from its file to its results.

mod artifacts;
pub(crate) mod doubts;
pub(crate) mod endpoint;
mod measuring;
mod pilots;
mod results;
mod sheets;
mod shift;
mod ties;
mod truth;
mod workshop;

use std::path::Path;

use itertools::Itertools;

use crate::diagnostic::{Diagnostic, Diagnostics, Reported, listing};
use crate::leaderboard::{self, Scope};
use crate::report::Folder;
use crate::study::Study;
use results::Results;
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
    let folder = diagnostics.keep(Folder::create(out))?;
    let measured = measure_all(&study, &workshop, diagnostics)?;
    let unread = |subject: usize, run: usize| {
        measured[subject].artifacts[run].wholly_unread().map(str::to_owned)
    };
    artifacts::check_readable(&study, unread, diagnostics);
    diagnostics.gate()?;

    let mut native = None;
    if with_native {
        native = Some(diagnostics.keep(measuring::diagnose_all(&study, &measured))?);
    }
    let results = Results::new(&study, &measured, native);
    diagnostics.push_all(shift::shifts(&results.trials()));
    diagnostics.push_all(ties::near_ties(&results.trials()));
    diagnostics.keep(results.write(folder))?;
    Ok(results.summary())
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
    for scope in leaderboard::scopes(&study).iter().filter(|scope| !scope.is_secondary) {
        check_scope(&study, scope, diagnostics);
    }
    let header_fault = |subject: usize, run: usize| {
        let subject = &study.subjects[subject];
        artifacts::header_fault(subject, &subject.runs[run])
    };
    artifacts::check_readable(&study, header_fault, diagnostics);
    diagnostics.gate()?;

    let workshop = diagnostics.keep(Workshop::new(out, shard, watcher))?;
    for subject in &mut study.subjects {
        // A fault is among the diagnostics by now, and the other objects may have more.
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
    let name = &scope.name;
    let left_out =
        listing(scope.left_out(study).map(|subject| format!("`{}`", subject.object.name)));
    let rule = "A leaderboard uses only the objects that all its methods are entered for.";
    if scope.subjects.is_empty() {
        let title = format!("the methods of leaderboard `{name}` have no object in common");
        let fault = Diagnostic::error("no-common-object", title);
        diagnostics.push(fault.note(rule).help("rank them in separate studies"));
    } else if !left_out.is_empty() {
        let title = format!("leaderboard `{name}` leaves out {left_out}");
        diagnostics.push(Diagnostic::remark("left-out", title).note(rule));
    }
}
