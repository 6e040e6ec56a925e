//! Measures one object: its reference and every run's artifacts, together.

use itertools::Itertools;

use super::{Watcher, artifacts};
use crate::contract::Coordinate;
use crate::diagnostic::{Diagnostic, Diagnostics, Reported};
use crate::measure::{
    BadSample, Budget, Column, Meter, NativeMetrics, Shared, Table, native_metrics,
};
use crate::plan::{Origin, Plan};
use crate::storage::{Files, Source, bad_reference};
use crate::study::{Role, Study, Subject};

pub(super) struct Measured {
    pub reference: Table,
    /// By run.
    pub artifacts: Vec<Table>,
}

/// An object's reference and inputs.
pub(super) struct Truth<'a> {
    subject: &'a Subject,
    reference: Files<'a>,
    inputs: Files<'a>,
}

impl<'a> Truth<'a> {
    pub fn of(subject: &'a Subject) -> Self {
        let (schema, reference) = (&subject.object.schema, &subject.reference);
        let inputs = Files::inputs(subject.inputs.as_ref().unwrap_or(reference), reference, schema);
        Self { subject, reference: Files::reference(reference, schema), inputs }
    }

    pub fn shared(&self) -> Shared<'_> {
        Shared { reference: Some(&self.reference), inputs: Some(&self.inputs) }
    }

    pub fn explain(&self, bad: BadSample) -> Diagnostic {
        let (reference, id) = (&self.subject.reference, &self.subject.reference.ids[bad.sample]);
        let path = match self.subject.inputs.as_ref().filter(|_| bad.origin == Origin::Input) {
            Some(inputs) => inputs.path_of(inputs.position(id).unwrap_or(0)),
            None => reference.path_of(bad.sample),
        };
        let fault = bad_reference(path, &format!("sample {id}: {}", bad.fault));
        if bad.fault.contains("non-finite") {
            fault
                .help("mask such cells in the schema, or leave the sample out of the samples table")
        } else {
            fault
        }
    }

    /// A reference must give every coordinate a finite value.
    pub fn check_finite(
        &self,
        coordinate: &Coordinate,
        truths: Column,
        samples: &[usize],
    ) -> Result<(), Diagnostic> {
        let Some(&sample) = samples.iter().find(|&&sample| truths.get(sample).is_err()) else {
            return Ok(());
        };
        let reference = &self.subject.reference;
        Err(bad_reference(reference.path_of(sample), &format!("sample {} has no finite value of this", reference.ids[sample]))
            .at(&coordinate.span, "is NaN or infinite")
            .help("look for a division by 0, the root or logarithm of a negative number, or a non-finite input"))
    }
}

pub(super) fn measure(
    study: &Study,
    subject: &Subject,
    watcher: &dyn Watcher,
    diagnostics: &mut Diagnostics,
) -> Result<Measured, Reported> {
    let (plan, truth) = (Plan::of_object(&subject.object), Truth::of(subject));
    let files = subject.runs.iter().map(|run| artifacts::open(subject, run)).collect_vec();
    let sources = files
        .iter()
        .map(|files| files.as_ref().map(|files| files as &dyn Source).map_err(Clone::clone));
    let meter = Meter::new(&plan, Budget::default(), truth.shared(), sources.collect());

    let [calibration, evaluation] =
        [Role::Calibration, Role::Evaluation].map(|role| subject.samples.positions(role));
    let mut batches = meter.batches(&calibration, false);
    batches.extend(meter.batches(&evaluation, true));
    let judged = [calibration, evaluation].concat();
    watcher.start(&subject.object.name, judged.len());
    let tables = meter.tables(&batches, subject.reference.ids.len());
    let (reference, tables) = diagnostics.keep(tables.map_err(|bad| truth.explain(bad)))?;

    for (claim, contract) in subject.object.applicable().enumerate() {
        diagnostics.keep(truth.check_finite(
            &contract.coordinate,
            reference.column(claim),
            &judged,
        ))?;
    }
    for (run, files, table) in itertools::izip!(&subject.runs, &files, &tables) {
        let strangers =
            files.as_ref().ok().and_then(|files| artifacts::strangers(subject, run, files));
        strangers
            .into_iter()
            .chain(artifacts::invalid_samples(study, subject, run, table))
            .for_each(|warning| diagnostics.push(warning));
    }
    watcher.tell(diagnostics);
    Ok(Measured { reference, artifacts: tables })
}

/// The benchmark's own metrics for each run. They take a second look at the evaluation samples.
pub(super) fn diagnose(
    subject: &Subject,
    measured: &Measured,
) -> Result<Vec<NativeMetrics>, Diagnostic> {
    let samples = subject.samples.positions(Role::Evaluation);
    let sound = |(run, table): (_, &Table)| {
        artifacts::open(subject, run)
            .ok()
            .filter(|_| samples.iter().all(|&sample| table.fault(sample).is_none()))
    };
    let files = subject.runs.iter().zip(&measured.artifacts).map(sound).collect_vec();
    let sources =
        files.iter().map(|files| files.as_ref().map(|files| files as &dyn Source)).collect_vec();
    native_metrics(&subject.object.schema, &Truth::of(subject).reference, &sources, &samples)
        .map_err(|fault| {
            Diagnostic::cannot_read(
                subject.reference.path_of(0),
                format!("It, or an artifact for it, changed during the run: {fault}."),
            )
        })
}
