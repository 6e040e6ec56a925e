//! One subject's open files, and what to tell the user when they cannot be used.

use std::path::Path;
use std::sync::OnceLock;

use common::diagnostic::{Diagnostic, sentence};
use common::{ReadError, Remedy};
use engine::{BadSample, Column, Source};
use lang::contract::Coordinate;
use lang::plan::Origin;

use crate::data::{Files, bad_inputs, bad_reference, unequal_samples};
use crate::study::{Run, Subject};

pub(crate) struct SubjectFiles<'a> {
    pub subject: &'a Subject,
    pub runs: Vec<&'a Run>,
    /// For each of the runs. A fault here makes all of its samples invalid.
    pub artifacts: Vec<Result<Files<'a>, ReadError>>,
    // Opened on first use, since `verdict` must do without them.
    reference: OnceLock<Files<'a>>,
    inputs: OnceLock<Files<'a>>,
}

impl<'a> SubjectFiles<'a> {
    /// Fails if the machine is at fault, as when it is out of file handles or of temporary room.
    pub fn open(
        subject: &'a Subject,
        runs: impl IntoIterator<Item = &'a Run>,
    ) -> Result<Self, Diagnostic> {
        let mut files = Self { runs: runs.into_iter().collect(), ..Self::without_runs(subject) };
        for run in &files.runs {
            match Files::artifact(
                &run.path,
                &run.layouts,
                &subject.reference,
                &subject.object.schema,
            ) {
                Err(fault) if fault.is_of_machine() => {
                    return Err(Diagnostic::cannot_read(&run.path, sentence(fault)));
                }
                opened => files.artifacts.push(opened),
            }
        }
        Ok(files)
    }

    pub fn without_runs(subject: &'a Subject) -> Self {
        let (runs, artifacts, reference, inputs) = Default::default();
        Self { subject, runs, artifacts, reference, inputs }
    }

    pub fn reference(&self) -> &Files<'a> {
        let Subject { reference, object, .. } = self.subject;
        self.reference.get_or_init(|| Files::reference(reference, &object.schema))
    }

    pub fn inputs(&self) -> &Files<'a> {
        let Subject { reference, inputs, object, samples, .. } = self.subject;
        self.inputs.get_or_init(|| {
            let mut files =
                Files::inputs(inputs.as_ref().unwrap_or(reference), reference, &object.schema);
            files.from_table = samples.inputs.clone();
            files
        })
    }

    /// The artifact of the run at this place among the runs, as the engine takes it.
    pub fn source(&self, run: usize) -> Result<&dyn Source, ReadError> {
        Ok(self.artifacts[run].as_ref().map_err(Clone::clone)?)
    }

    /// Whether the reference or the inputs, as far as they have been read, link to other files.
    pub(super) fn shared_read_other_files(&self) -> bool {
        [&self.reference, &self.inputs]
            .into_iter()
            .filter_map(OnceLock::get)
            .any(Files::reads_other_files)
    }

    pub(super) fn machine_fault(&self, fault: &ReadError) -> Diagnostic {
        let artifacts = format!("the artifacts of `{}`", self.subject.object.name);
        Diagnostic::cannot_read(Path::new(&artifacts), sentence(fault))
    }

    fn inputs_path(&self, sample: usize) -> Option<&Path> {
        let inputs = self.subject.inputs.as_ref()?;
        Some(inputs.path_of(inputs.position_of(&self.subject.reference, sample).unwrap_or(0)))
    }

    pub fn explain(&self, BadSample { origin, sample, fault }: BadSample) -> Diagnostic {
        if origin == Origin::Answer && fault.is_of_machine() {
            return self.machine_fault(&fault);
        }
        let reference = &self.subject.reference;
        let schema = &self.subject.object.schema;
        if origin == Origin::Reference
            && let Some(why) = unequal_samples(&fault, reference.paths(), None, schema)
        {
            return bad_reference(reference.path_of(sample), why);
        }
        // A dataset that is missing or misshapen is the whole file's fault, not one sample's.
        let is_misfit = fault.is_misfit();
        let why = if is_misfit {
            fault.to_string()
        } else {
            format!("sample {}: {fault}", reference.ids[sample])
        };
        let error = match self.inputs_path(sample) {
            Some(path) if origin == Origin::Input => bad_inputs(path, &why),
            _ => bad_reference(reference.path_of(sample), &why),
        };
        if is_misfit {
            error.help("check the schema's `stored` line, or restate an axis in the study's `axes`")
        } else if fault.remedy == Some(Remedy::Mask) {
            error.help(
                "if all samples lack the same cells, add `mask drop missing(FIELD)` to the schema; \
                 if not, leave the sample out of the samples table",
            )
        } else {
            error
        }
    }

    /// A reference must give every coordinate a finite value.
    pub(super) fn check_finite(
        &self,
        coordinate: &Coordinate,
        truths: Column,
        samples: &[usize],
    ) -> Result<(), Diagnostic> {
        let Some(&sample) = samples.iter().find(|&&sample| truths.get(sample).is_err()) else {
            return Ok(());
        };
        let reference = &self.subject.reference;
        let why = format!("sample {} has no finite value of this", reference.ids[sample]);
        let inputs = match self.inputs_path(sample) {
            _ if !coordinate.term.reads_input => String::new(),
            Some(path) => format!(", or a non-finite input in {}", path.display()),
            None => ", or a non-finite input".to_owned(),
        };
        let of_sample = match self.subject.object.has_fixed_cells() {
            true => "",
            false => {
                "; or for a selection that is empty or has only cells of a lower dimension, \
                      a negative size, or a probe outside the mesh"
            }
        };
        let help = format!(
            "look for a division by 0, or the root or logarithm of a negative number{inputs}{of_sample}"
        );
        Err(bad_reference(reference.path_of(sample), &why)
            .at(&coordinate.span, "is NaN or infinite")
            .help(help))
    }
}
