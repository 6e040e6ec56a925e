//! Holds every data file of a study against its schema, without reading any sample's values.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use common::diagnostic::{Diagnostic, Diagnostics, Reported, count, sentence};
use common::{ReadError, Remedy};
use engine::{BadSample, Lengths, Shared};
use itertools::Itertools;
use lang::contract::{FieldId, Layout, Object, Schema};
use lang::plan::{Origin, Plan};

use crate::data::{Catalogue, Files, bad_inputs, bad_reference, unequal_samples};
use crate::session::{self, SubjectFiles};
use crate::study::{Method, Role, Run, StudySurvey, Subject};

/// How many faults of one field in one file are spelt out.
const MOST_SHOWN: usize = 3;

const MEASURED: [Role; 3] = [Role::Validation, Role::Calibration, Role::Evaluation];

/// Reports each file that is missing or does not fit, and tells how many files there are.
pub(super) fn check(path: &Path, diagnostics: &mut Diagnostics) -> Result<usize, Reported> {
    let survey = StudySurvey::of(path, diagnostics)?;
    let mut files = HashSet::new();
    for surveyed in &survey.subjects {
        let subject = &surveyed.subject;
        diagnostics.push_all(reference_faults(subject));
        if surveyed.has_inputs {
            diagnostics.push_all(input_faults(subject));
            let samples = samples_of(subject, &MEASURED);
            diagnostics.push_all(super::surfaces::check(subject, &samples));
            if subject.object.schema.has_items() && diagnostics.gate().is_ok() {
                diagnostics.push_all(
                    length_faults(&survey.methods, subject).unwrap_or_else(|it| vec![it]),
                );
            }
        }
        for run in &subject.runs {
            diagnostics.push_all(artifact_fault(&survey.methods[run.method], subject, run));
            diagnostics.push_all(spread_fault(subject, run));
            files.insert(run.path.as_path());
        }
        for catalogue in subject.inputs.iter().chain([&subject.reference]) {
            files.extend(catalogue.with_others().flat_map(|(_, it)| it.paths()));
        }
    }
    for (object, runs) in &survey.unopened {
        for run in runs {
            diagnostics.push_all(missing_artifact(&survey.methods[run.method], object, run));
        }
        let title = format!("the shapes of `{}` wait until its reference opens", object.name);
        diagnostics.push(Diagnostic::remark("waits-for-data", title));
    }
    Ok(files.len())
}

/// Holds each sample's arrays on items to one length. The first fault of the reference ends that.
fn length_faults(methods: &[Method], subject: &Subject) -> Result<Vec<Diagnostic>, Diagnostic> {
    let (files, plan) =
        (SubjectFiles::open(subject, &subject.runs)?, Plan::of_object(&subject.object));
    let inputs = plan.reads_input().then(|| files.inputs() as _);
    let shared = Shared { reference: Some(files.reference()), inputs };
    let mut faults = BTreeMap::new();
    for sample in samples_of(subject, &MEASURED) {
        let known = Lengths::of(&plan, shared, sample)
            .map_err(|(origin, fault)| files.explain(BadSample { origin, sample, fault }))?;
        for (run, artifact) in subject.runs.iter().zip(&files.artifacts) {
            // Other faults of an artifact are told with its headers.
            if let Ok(artifact) = artifact
                && artifact.check_headers(sample).is_ok()
                && let Err(fault) = known.clone().and(&plan, Origin::Answer, artifact, sample)
            {
                let error = bad_artifact(
                    &methods[run.method],
                    &subject.object,
                    run,
                    "does not fit its samples",
                );
                let why = format!("sample {}: {fault}", subject.reference.ids[sample]);
                faults.entry(run.id).or_insert(error.note(sentence(why)));
            }
        }
    }
    Ok(faults.into_values().collect())
}

fn spread_fault(subject: &Subject, run: &Run) -> Option<Diagnostic> {
    // A file that does not open at all has been told of.
    Files::artifact(&run.path, &run.layouts, &subject.reference, &subject.object.schema).ok()?;
    let fault = session::spread_fault(subject, run)?;
    let title = format!("{} does not hold the spread that the study declares", run.path.display());
    Some(Diagnostic::error("spread", title).note(sentence(&fault)))
}

/// The samples that a run depends on, in the reference's order.
fn samples_of(subject: &Subject, roles: &[Role]) -> Vec<usize> {
    roles.iter().flat_map(|&role| subject.samples.positions(role)).sorted().collect()
}

/// The schema as if it predicted one field alone, so that no field's fault hides another's.
fn only(schema: &Schema, field: FieldId) -> Schema {
    let mut alone = schema.clone();
    for (id, other) in alone.fields.iter_mut().enumerate() {
        other.is_input = id != field;
    }
    if schema.fields[field].is_input {
        // Only a predicted field may stop after its given frames.
        alone.axes.iter_mut().for_each(|axis| axis.given = 0);
    }
    alone
}

fn reference_faults(subject: &Subject) -> Vec<Diagnostic> {
    let (schema, reference) = (&subject.object.schema, &subject.reference);
    let mut notes = Notes::new();
    for (field, _) in schema.answers().filter(|(_, field)| field.label.is_none()) {
        let alone = only(schema, field);
        gather(subject, reference, &Files::reference(reference, &alone), &mut notes);
    }
    explain(subject, reference, notes, |path, why| bad_reference(path, why))
}

/// The input fields, and the given frames of any predicted field that a claim reads them of.
fn input_faults(subject: &Subject) -> Vec<Diagnostic> {
    let (schema, reference) = (&subject.object.schema, &subject.reference);
    let catalogue = subject.inputs.as_ref().unwrap_or(reference);
    let read = Plan::of_object(&subject.object).reads(Origin::Input);
    let mut notes = Notes::new();
    for (id, field) in schema.fields.iter().enumerate() {
        let is_needed = field.is_input || subject.inputs.is_some() && read.contains(&id);
        if is_needed && field.label.is_none() {
            let alone = only(schema, id);
            gather(subject, catalogue, &Files::inputs(catalogue, reference, &alone), &mut notes);
        }
    }
    explain(subject, catalogue, notes, |path, why| bad_inputs(path, why))
}

/// What is wrong with each file.
type Notes<'a> = BTreeMap<&'a Path, Vec<ReadError>>;

/// The `catalogue` lists the samples of `files`.
fn gather<'a>(subject: &Subject, catalogue: &'a Catalogue, files: &Files, notes: &mut Notes<'a>) {
    let samples = samples_of(subject, &MEASURED);
    let path_of = |&sample: &usize| {
        catalogue.path_of(catalogue.position(&subject.reference.ids[sample]).unwrap_or(0))
    };
    for (path, samples) in samples.into_iter().into_group_map_by(path_of) {
        notes.entry(path).or_default().extend(sample_faults(subject, files, &samples));
    }
}

fn explain(
    subject: &Subject,
    catalogue: &Catalogue,
    notes: Notes,
    error: fn(&Path, &str) -> Diagnostic,
) -> Vec<Diagnostic> {
    let schema = &subject.object.schema;
    if let Some((path, fault)) = notes.iter().find_map(|(path, notes)| Some((path, notes.first()?)))
        && let Some(why) = unequal_samples(fault, catalogue.paths(), None, schema)
    {
        return vec![error(path, &why)];
    }
    let of_file = |(path, notes): (&Path, Vec<ReadError>)| {
        let error = error(path, notes.first()?.message());
        let more = notes.iter().unique().skip(1);
        let error = more.map(sentence).fold(error, Diagnostic::note);
        let help = format!(
            "check the `stored` lines of `{}`, or restate an axis in the study's `axes`",
            subject.object.family
        );
        Some(if lack_advice(&notes) { error.help(help) } else { error })
    };
    notes.into_iter().filter_map(of_file).collect()
}

/// A fault that all the samples share is told as the file's own.
fn sample_faults(subject: &Subject, files: &Files, samples: &[usize]) -> Vec<ReadError> {
    let faulty = |&sample: &usize| Some((sample, files.check_headers(sample).err()?));
    let faults: Vec<(usize, ReadError)> = samples.iter().filter_map(faulty).collect();
    let counts = faults.iter().counts_by(|(_, fault)| fault);
    let (mut notes, mut untold) = (vec![], faults.len());
    for (sample, fault) in faults.iter().unique_by(|(_, fault)| fault).take(MOST_SHOWN) {
        let id = &subject.reference.ids[*sample];
        notes.push(match counts[fault] {
            all if all == samples.len() => fault.clone(),
            1 => fault.reworded(|why| format!("sample {id}: {why}")),
            some => fault.reworded(|why| format!("sample {id} and {} more: {why}", some - 1)),
        });
        untold -= counts[fault];
    }
    if untold > 0 {
        notes.push(ReadError::of_sample(format!("and faults in {}", count(untold, "more sample"))));
    }
    notes
}

fn artifact_fault(method: &Method, subject: &Subject, run: &Run) -> Option<Diagnostic> {
    let object = &subject.object;
    if let Some(missing) = missing_artifact(method, object, run) {
        return Some(missing);
    }
    let samples = samples_of(subject, &Role::JUDGED);
    let faults_under = |schema: &Schema| {
        Files::artifact(&run.path, &run.layouts, &subject.reference, schema)
            .map_or_else(|fault| vec![fault], |files| sample_faults(subject, &files, &samples))
    };
    let mut notes = faults_under(&object.schema);
    if let Some(fault) = notes.iter().find(|fault| fault.is_of_machine()) {
        return Some(Diagnostic::cannot_read(&run.path, sentence(fault)));
    }
    let error = bad_artifact(method, object, run, "does not fit");
    let (paths, layouts) = ([run.path.as_path()].into_iter(), Some(&run.layouts[..]));
    if let Some(why) = unequal_samples(notes.first()?, paths, layouts, &object.schema) {
        return Some(error.note(sentence(why)));
    }
    for (field, _) in object.schema.answers() {
        notes.extend(faults_under(&only(&object.schema, field)));
    }
    let error = notes.iter().unique().map(sentence).fold(error, Diagnostic::note);
    let help =
        "say how the method stores each field, as in `stored = { u = \"pred[sample, x, t]\" }`";
    Some(if lack_advice(&notes) { error.help(help) } else { error })
}

/// Whether a file does not fit its layout, and no note offers a `stored` line that would.
fn lack_advice(notes: &[ReadError]) -> bool {
    notes.iter().any(ReadError::is_misfit)
        && !notes.iter().any(|note| note.remedy == Some(Remedy::OfferedLayout))
}

/// Where each sample has a file of its own, it is their folder that is looked for.
fn missing_artifact(method: &Method, object: &Object, run: &Run) -> Option<Diagnostic> {
    let is_fixed = |path: &&Path| !path.to_string_lossy().contains(Layout::SAMPLE);
    let fixed = Path::new(".").join(run.path.ancestors().find(is_fixed)?);
    let cause = fixed.metadata().err()?;
    Some(match cause.kind() {
        std::io::ErrorKind::NotFound => bad_artifact(method, object, run, "is missing"),
        _ => Diagnostic::cannot_read(&run.path, cause),
    })
}

fn bad_artifact(method: &Method, object: &Object, run: &Run, what: &str) -> Diagnostic {
    let (method, object, path) = (&method.name, &object.name, run.path.display());
    Diagnostic::error("bad-artifact", format!("{path} {what} (`{method}` on `{object}`)"))
}
