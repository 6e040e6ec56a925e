//! Tells the user about artifacts that are not sound.

use common::diagnostic::{Diagnostic, count, listing, sentence};
use common::{Blame, ReadError, Remedy};
use engine::MeasurementTable;
use itertools::Itertools;
use lang::contract::Criterion;

use super::files::SubjectFiles;
use crate::data::Files;
use crate::evidence::{Predictions, Sample};
use crate::study::{Role, Run, Study, Subject};

/// An error for each method all of whose runs have a `fault`. Such a method has a wrong path or
/// layout, not a score of 0.
pub(super) fn unreadable_methods(
    study: &Study,
    fault: impl Fn(&Subject, &Run) -> Option<ReadError>,
) -> Vec<Diagnostic> {
    let mut errors = vec![];
    if study.accepted.iter().any(|code| code == "invalid-file") {
        return errors;
    }
    for (index, method) in study.methods.iter().enumerate() {
        let runs = study
            .subjects
            .iter()
            .flat_map(|subject| subject.runs.iter().map(move |run| (subject, run)));
        let runs = runs.filter(|(_, run)| run.method == index);
        let faults: Option<Vec<_>> = runs
            .map(|(subject, run)| {
                Some((run, fault(subject, run).filter(|fault| !fault.is_of_machine())?))
            })
            .collect();
        let Some(faults) = faults.filter(|faults| !faults.is_empty()) else { continue };
        let title = format!("none of `{}`'s artifacts can be read", method.name);
        let mut error = Diagnostic::error("no-artifact", title).at(&method.span, "named here");
        for (run, fault) in faults.iter().unique_by(|(_, fault)| fault).take(3) {
            error = error.note(format!("{}: {fault}", run.path.display()));
        }
        errors.push(advice(&faults).into_iter().fold(error, Diagnostic::help));
    }
    errors
}

fn advice(faults: &[(&Run, ReadError)]) -> Option<&'static str> {
    if faults.iter().any(|(_, fault)| fault.remedy == Some(Remedy::OfferedLayout)) {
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
pub(crate) fn header_fault(subject: &Subject, run: &Run) -> Option<ReadError> {
    let judged = Role::JUDGED.into_iter().flat_map(|role| subject.samples.of(role));
    let files = match Files::artifact(
        &run.path,
        &run.layouts,
        &subject.reference,
        &subject.object.schema,
    ) {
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

/// Each run's unknown ids and invalid samples. There is one of `tables` for each run.
pub(super) fn sample_warnings(
    study: &Study,
    files: &SubjectFiles,
    tables: &[MeasurementTable],
    samples: &[usize],
) -> Vec<Diagnostic> {
    let (subject, mut warnings) = (files.subject, vec![]);
    for (run, artifact, table) in itertools::izip!(&files.runs, &files.artifacts, tables) {
        warnings.extend(artifact.iter().filter_map(|artifact| unknown_ids(subject, run, artifact)));
        // An absent row is a result, even if all of a role's are absent.
        match artifact
            .as_ref()
            .err()
            .or(table.wholly_unread().filter(|fault| fault.blame == Blame::File))
        {
            Some(fault) => warnings.push(invalid_file(study, subject, run, fault)),
            None => warnings.extend(invalid_samples(study, subject, run, table, samples)),
        }
        warnings.extend(invalid_spreads(study, subject, run, table, samples));
    }
    warnings
}

fn unknown_ids(subject: &Subject, run: &Run, files: &Files) -> Option<Diagnostic> {
    if files.unknown_ids.is_empty() {
        return None;
    }
    let title = format!("{} has samples that the reference lacks", run.path.display());
    let warning = Diagnostic::warning("unknown-ids", title)
        .note(format!("They are left out: {}.", listing(&files.unknown_ids)))
        .help(format!(
            "check that its ids are the reference's, which run {}",
            subject.reference.span()
        ));
    let mut judged = Role::JUDGED.into_iter().flat_map(|role| subject.samples.of(role));
    Some(warning.spoiling(judged.any(|sample| files.lacks(sample.position).is_some())))
}

fn invalid_file(study: &Study, subject: &Subject, run: &Run, fault: &ReadError) -> Diagnostic {
    let (method, object) = (&study.methods[run.method].name, &subject.object.name);
    let title = format!("{} cannot be used (`{method}` on `{object}`)", run.path.display());
    Diagnostic::warning("invalid-file", title)
        .note(sentence(fault))
        .note("All its samples are invalid, and count as not supported.")
        .help(advice(&[(run, fault.clone())]).unwrap_or("save it again"))
        .spoiling(true)
}

fn invalid_samples(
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
        let (predictions, claim) = (Predictions::of(criterion, table), &criterion.contract.claim);
        let fault = predictions.get(sample).err()?;
        Some(match predictions.estimates.get(sample) {
            Ok(_) => format!("{fault}, for `{claim}` under `{}`", criterion.standard),
            Err(_) => format!("the coordinate of `{claim}` is not finite"),
        })
    })
}

/// Tells of the samples that have an estimate but no spread.
fn invalid_spreads(
    study: &Study,
    subject: &Subject,
    run: &Run,
    table: &MeasurementTable,
    samples: &[usize],
) -> Option<Diagnostic> {
    let spread = table.spread()?;
    let fault =
        |sample: usize| (0..spread.columns()).find_map(|end| spread.column(end).get(sample).err());
    let sound = samples.iter().copied().filter(|&sample| table.fault(sample).is_none());
    let invalid = sound.filter_map(|sample| Some((sample, fault(sample)?))).collect_vec();
    let (first, fault) = invalid.first()?;
    let title = format!(
        "{} of `{}` in {} cannot enter the native track",
        count(invalid.len(), "sample"),
        subject.object.name,
        run.path.display()
    );
    let method = &study.methods[run.method].name;
    let warning = Diagnostic::warning("invalid-spread", title)
        .note(sentence(format!("sample {}: {fault}", subject.reference.ids[*first])))
        .note(format!(
            "They are invalid there. The point estimates of `{method}` are not affected."
        ));
    Some(warning)
}
