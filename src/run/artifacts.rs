//! Opens artifact files, and tells the user about those that are not sound.

use itertools::Itertools;

use crate::diagnostic::{Diagnostic, Diagnostics, count, listing, sentence};
use crate::measure::Table;
use crate::storage::{Fault, Files, Source, Values};
use crate::study::{Role, Run, Study, Subject};

pub(super) fn open<'a>(subject: &'a Subject, run: &Run) -> Result<Files<'a>, Fault> {
    Files::artifact(&run.path, &run.layouts, &subject.reference, &subject.object.schema)
}

fn judged(subject: &Subject) -> impl Iterator<Item = usize> {
    [Role::Calibration, Role::Evaluation]
        .into_iter()
        .flat_map(|role| subject.samples.of(role))
        .map(|sample| sample.position)
}

/// A method with nothing readable has a wrong path or layout, not a score of 0.
pub(super) fn check_readable(study: &Study, diagnostics: &mut Diagnostics) {
    for (index, method) in study.methods.iter().enumerate() {
        let runs = study
            .subjects
            .iter()
            .flat_map(|subject| subject.runs.iter().map(move |run| (subject, run)));
        let faults = runs
            .filter(|(_, run)| run.method == index)
            .map(|(subject, run)| Some((run, read_any(subject, run).err()?)));
        let Some(faults) = faults.collect::<Option<Vec<_>>>().filter(|faults| !faults.is_empty())
        else {
            continue;
        };
        let fault = Diagnostic::error(
            "no-artifact",
            format!("none of `{}`'s artifacts can be read", method.name),
        )
        .at(&method.span, "named here");
        let distinct = faults.iter().unique_by(|(_, fault)| fault).take(3);
        let fault = distinct
            .fold(fault, |all, (run, fault)| all.note(format!("{}: {fault}", run.path.display())));
        let about_layout = faults.iter().any(|(_, fault)| {
            fault.contains("dataset `") || fault.contains("shape") || fault.contains("group")
        });
        diagnostics.push(match about_layout {
            true => fault.help("say how the method stores each field, as in `stored = { u = \"pred[sample, x, t, 0]\" }`"),
            false => fault.help("paths are relative to the study file"),
        });
    }
}

/// Reads one value of the first judged sample that has one.
fn read_any(subject: &Subject, run: &Run) -> Result<(), Fault> {
    let (files, schema) = (open(subject, run)?, &subject.object.schema);
    let corner = std::array::from_fn(|axis| {
        schema.axes.get(axis).map_or(0..1, |axis| axis.given..axis.given + 1)
    });
    let read = |sample| {
        schema.answers().try_for_each(|(field, _)| {
            files.read(field, &[sample], &corner, &mut Values::default()).map(drop)
        })
    };
    judged(subject).map(read).find_or_first(Result::is_ok).unwrap_or(Ok(()))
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
    let invalid = judged(subject).filter_map(fault).collect_vec();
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
