//! Opens artifact files, and tells the user about those that are not sound.

use itertools::Itertools;

use crate::diagnostic::{Diagnostic, Diagnostics, count, listing, sentence};
use crate::measure::Table;
use crate::storage::{Fault, Files};
use crate::study::{Role, Run, Sample, Study, Subject};

pub(super) fn open<'a>(subject: &'a Subject, run: &Run) -> Result<Files<'a>, Fault> {
    Files::artifact(&run.path, &run.layouts, &subject.reference, &subject.object.schema)
}

/// A method with nothing readable has a wrong path or layout, not a score of 0. `fault` tells why
/// one run on the subject with this index cannot be read.
pub(super) fn check_readable(
    study: &Study,
    fault: impl Fn(usize, usize) -> Option<Fault>,
    diagnostics: &mut Diagnostics,
) {
    for (index, method) in study.methods.iter().enumerate() {
        let runs = study.subjects.iter().enumerate().flat_map(|(subject, own)| {
            own.runs.iter().enumerate().map(move |(place, run)| (subject, place, run))
        });
        let faults = runs
            .filter(|(.., run)| run.method == index)
            .map(|(subject, place, run)| Some((run, fault(subject, place)?)));
        let Some(faults) = faults.collect::<Option<Vec<_>>>().filter(|faults| !faults.is_empty())
        else {
            continue;
        };
        let title = format!("none of `{}`'s artifacts can be read", method.name);
        let mut error = Diagnostic::error("no-artifact", title).at(&method.span, "named here");
        for (run, fault) in faults.iter().unique_by(|(_, fault)| fault).take(3) {
            error = error.note(format!("{}: {fault}", run.path.display()));
        }
        diagnostics.push(advice(&faults).into_iter().fold(error, Diagnostic::help));
    }
}

/// Whether a fault is that a file does not fit its layout.
pub(super) fn is_misfit(fault: &str) -> bool {
    ["no dataset", "has the shape", "no group"].iter().any(|words| fault.contains(words))
}

fn advice(faults: &[(&Run, Fault)]) -> Option<&'static str> {
    if faults.iter().any(|(_, fault)| is_misfit(fault)) {
        Some(
            "say how the method stores each field, as in `stored = { u = \"pred[sample, x, t, 0]\" }`",
        )
    } else if faults.iter().any(|(run, _)| run.path.to_string_lossy().contains('*')) {
        Some("artifacts cannot be a pattern: each object and seed has one file")
    } else {
        let missing = faults.iter().any(|(run, _)| !run.path.exists());
        missing.then_some("paths are relative to the study file")
    }
}

/// What the headers alone say against a run, if none of its judged samples is there.
pub(super) fn header_fault(subject: &Subject, run: &Run) -> Option<Fault> {
    let judged =
        [Role::Calibration, Role::Evaluation].into_iter().flat_map(|role| subject.samples.of(role));
    let check = |files: Files| {
        let about = |sample: &Sample| {
            let id = &subject.reference.ids[sample.position];
            match files.lacks(sample.position) {
                Some(fault) => Err(format!("sample {id}: {fault}")),
                None => files.check_headers(sample.position),
            }
        };
        judged.map(about).find_or_first(Result::is_ok).unwrap_or(Ok(()))
    };
    open(subject, run).and_then(check).err()
}

pub(super) fn strangers(subject: &Subject, run: &Run, files: &Files) -> Option<Diagnostic> {
    let ids = &subject.reference.ids;
    (!files.strangers.is_empty()).then(|| {
        Diagnostic::warning(
            "unknown-ids",
            format!("{} has samples that the reference lacks", run.path.display()),
        )
        .note(format!("They are left out: {}.", listing(&files.strangers)))
        .help(format!(
            "check that its ids are the reference's, which run from {} to {}",
            ids[0],
            ids[ids.len() - 1]
        ))
    })
}

pub(super) fn invalid_samples(
    study: &Study,
    subject: &Subject,
    run: &Run,
    table: &Table,
    samples: &[usize],
) -> Option<Diagnostic> {
    let claims = subject.object.applicable().collect_vec();
    let fault = |sample: usize| {
        let for_claim =
            || (0..claims.len()).find(|&claim| table.column(claim).get(sample).is_err());
        let fault = table.fault(sample).map(str::to_owned);
        Some((
            sample,
            fault.or_else(|| {
                Some(format!("the coordinate of `{}` is not finite", claims[for_claim()?].claim))
            })?,
        ))
    };
    let invalid = samples.iter().copied().filter_map(fault).collect_vec();
    let seed = run.seed.map_or(String::new(), |seed| format!(", seed {seed},"));
    let title = format!(
        "`{}`{seed} has {} of `{}`",
        study.methods[run.method].name,
        count(invalid.len(), "invalid sample"),
        subject.object.name
    );
    let warning =
        Diagnostic::warning("invalid-samples", title).note(format!("In {}:", run.path.display()));
    let examples = invalid.iter().unique_by(|(_, fault)| fault).take(3).map(|(sample, fault)| {
        match invalid.iter().filter(|(_, other)| other == fault).count() - 1 {
            0 => sentence(&format!("sample {}: {fault}", subject.reference.ids[*sample])),
            more => sentence(&format!(
                "sample {} and {more} more: {fault}",
                subject.reference.ids[*sample]
            )),
        }
    });
    let effect =
        "An invalid sample counts as not supported; in calibration it counts as an infinite error.";
    (!invalid.is_empty()).then(|| examples.fold(warning, Diagnostic::note).note(effect))
}
