//! Opens artifact files, and tells the user about those that are not sound.

use std::path::Path;

use common::ReadError;
use common::diagnostic::{Diagnostic, Diagnostics, count, listing, sentence};
use engine::{MeasurementTable, Source};
use itertools::Itertools;
use lang::contract::Criterion;

use crate::data::Files;
use crate::evidence::{Predictions, Sample};
use crate::study::{Role, Run, Study, Subject};

pub(super) fn open<'a>(subject: &'a Subject, run: &Run) -> Result<Files<'a>, ReadError> {
    Files::artifact(&run.path, &run.layouts, &subject.reference, &subject.object.schema)
}

pub(super) fn sources<'a>(
    files: &'a [Result<Files, ReadError>],
) -> Vec<Result<&'a dyn Source, ReadError>> {
    let source = |files: &'a Result<Files, ReadError>| match files {
        Ok(files) => Ok(files as &dyn Source),
        Err(fault) => Err(fault.clone()),
    };
    files.iter().map(source).collect()
}

/// Running out of file handles or of temporary room is the machine's fault, and must not make an
/// artifact invalid. It can happen when a file is opened, and again when it is read.
pub(super) fn check_enough_handles(
    subject: &Subject,
    files: &[Result<Files, ReadError>],
) -> Result<(), Diagnostic> {
    if let Some(mishap) =
        files.iter().filter_map(|files| files.as_ref().err()).find(|fault| fault.is_of_machine())
    {
        let artifacts = format!("the artifacts of `{}`", subject.object.name);
        return Err(Diagnostic::cannot_read(Path::new(&artifacts), sentence(mishap)));
    }
    Ok(())
}

/// A method with nothing readable has a wrong path or layout, not a score of 0. `fault` tells why
/// one run on the subject with this index cannot be read.
pub(super) fn check_readable(
    study: &Study,
    fault: impl Fn(usize, usize) -> Option<ReadError>,
    diagnostics: &mut Diagnostics,
) {
    for (index, method) in study.methods.iter().enumerate() {
        let Some(faults) = faults_of_every_run(study, index, &fault) else { continue };
        let title = format!("none of `{}`'s artifacts can be read", method.name);
        let mut error = Diagnostic::error("no-artifact", title).at(&method.span, "named here");
        for (run, fault) in faults.iter().unique_by(|(_, fault)| fault).take(3) {
            error = error.note(format!("{}: {fault}", run.path.display()));
        }
        if let Some(advice) = advice(&faults) {
            error = error.help(advice);
        }
        diagnostics.push(error);
    }
}

/// Nothing if the method has a run without a fault, or no run at all.
fn faults_of_every_run(
    study: &Study,
    method: usize,
    fault: impl Fn(usize, usize) -> Option<ReadError>,
) -> Option<Vec<(&Run, ReadError)>> {
    let mut faults = vec![];
    for (index, subject) in study.subjects.iter().enumerate() {
        for (place, run) in subject.runs.iter().enumerate() {
            if run.method == method {
                faults.push((run, fault(index, place)?));
            }
        }
    }
    if faults.is_empty() { None } else { Some(faults) }
}

fn advice(faults: &[(&Run, ReadError)]) -> Option<&'static str> {
    if faults.iter().any(|(_, fault)| fault.remedy == Some(common::Remedy::OfferedLayout)) {
        None
    } else if faults.iter().any(|(_, fault)| fault.is_misfit()) {
        Some(
            "say how the method stores each field, \
             as in `stored = { u = \"pred[sample, x, t, 0]\" }`",
        )
    } else if faults.iter().any(|(run, _)| run.path.to_string_lossy().contains('*')) {
        Some("artifacts take no `*`; for one file per sample, write `{sample}` where its id stands")
    } else if faults.iter().any(|(run, _)| !run.path.exists()) {
        Some("paths are relative to the study file")
    } else {
        None
    }
}

/// What the headers alone say against a run, if none of its judged samples is there.
pub(super) fn header_fault(subject: &Subject, run: &Run) -> Option<ReadError> {
    let judged = Role::JUDGED.into_iter().flat_map(|role| subject.samples.of(role));
    let files = match open(subject, run) {
        Ok(files) => files,
        Err(fault) => return Some(fault),
    };
    let check = |sample: &Sample| match files.lacks(sample.position) {
        Some(fault) => Err(fault
            .reworded(|why| format!("sample {}: {why}", subject.reference.ids[sample.position]))),
        None => files.check_headers(sample.position),
    };
    judged.map(check).find_or_first(Result::is_ok)?.err()
}

/// Warns of each run's unknown ids and invalid samples. `files` and `tables` go by run.
pub(super) fn tell_faults(
    study: &Study,
    subject: &Subject,
    files: &[Result<Files, ReadError>],
    tables: &[MeasurementTable],
    samples: &[usize],
    diagnostics: &mut Diagnostics,
) {
    for (run, files, table) in itertools::izip!(&subject.runs, files, tables) {
        if let Ok(files) = files {
            diagnostics.push_all(strangers(subject, run, files));
        }
        diagnostics.push_all(invalid_samples(study, subject, run, table, samples));
        diagnostics.push_all(super::spreads::invalid_spreads(study, subject, run, table, samples));
    }
}

fn strangers(subject: &Subject, run: &Run, files: &Files) -> Option<Diagnostic> {
    if files.unknown_ids.is_empty() {
        return None;
    }
    let ids = &subject.reference.ids;
    let (first, last) = (&ids[0], &ids[ids.len() - 1]);
    let title = format!("{} has samples that the reference lacks", run.path.display());
    let warning = Diagnostic::warning("unknown-ids", title)
        .note(format!("They are left out: {}.", listing(&files.unknown_ids)))
        .help(format!("check that its ids are the reference's, which run from {first} to {last}"));
    Some(warning)
}

pub(super) fn invalid_samples(
    study: &Study,
    subject: &Subject,
    run: &Run,
    table: &MeasurementTable,
    samples: &[usize],
) -> Option<Diagnostic> {
    let criteria = subject.object.criteria();
    let mut invalid = vec![];
    for &sample in samples {
        if let Some(fault) = why_invalid(table, &criteria, sample) {
            invalid.push((&subject.reference.ids[sample], fault));
        }
    }
    if invalid.is_empty() {
        return None;
    }
    let seed = run.seed.map_or(String::new(), |seed| format!(", seed {seed},"));
    let title = format!(
        "`{}`{seed} has {} of `{}`",
        study.methods[run.method].name,
        count(invalid.len(), "invalid sample"),
        subject.object.name
    );
    let mut warning =
        Diagnostic::warning("invalid-samples", title).note(format!("In {}:", run.path.display()));
    for (id, fault) in invalid.iter().unique_by(|(_, fault)| fault).take(3) {
        let more = invalid.iter().filter(|(_, other)| other == fault).count() - 1;
        let example = match more {
            0 => format!("sample {id}: {fault}"),
            _ => format!("sample {id} and {more} more: {fault}"),
        };
        warning = warning.note(sentence(&example));
    }
    let effect =
        "An invalid sample counts as not supported; in calibration it counts as an infinite error.";
    Some(warning.note(effect))
}

fn why_invalid(table: &MeasurementTable, criteria: &[Criterion], sample: usize) -> Option<String> {
    if let Some(fault) = table.fault(sample) {
        return Some(fault.to_string());
    }
    criteria.iter().find_map(|&criterion| {
        let (families, claim) = (Predictions::of(criterion, table), &criterion.contract.claim);
        let fault = families.get(sample).err()?;
        Some(match families.estimates.get(sample) {
            Ok(_) => format!("{fault}, for `{claim}` under `{}`", criterion.standard),
            Err(_) => format!("the coordinate of `{claim}` is not finite"),
        })
    })
}
