//! An object's reference and inputs, and what to tell the user when they cannot be used.

use std::path::Path;

use common::diagnostic::Diagnostic;
use engine::{BadSample, Column, Shared};
use lang::contract::Coordinate;
use lang::plan::Origin;

use crate::data::{Files, bad_inputs, bad_reference};
use crate::study::Subject;

pub(super) struct Truth<'a> {
    pub subject: &'a Subject,
    pub reference: Files<'a>,
    pub inputs: Files<'a>,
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

    fn inputs_path(&self, sample: usize) -> Option<&Path> {
        let inputs = self.subject.inputs.as_ref()?;
        Some(inputs.path_of(inputs.position_of(&self.subject.reference, sample).unwrap_or(0)))
    }

    pub fn explain(&self, BadSample { origin, sample, fault }: BadSample) -> Diagnostic {
        let reference = &self.subject.reference;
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
        } else if fault.remedy == Some(common::Remedy::Mask) {
            error
                .help("mask such cells in the schema, or leave the sample out of the samples table")
        } else {
            error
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
        let why = format!("sample {} has no finite value of this", reference.ids[sample]);
        let inputs = match self.inputs_path(sample) {
            _ if !coordinate.term.reads_input => String::new(),
            Some(path) => format!(", or a non-finite input in {}", path.display()),
            None => ", or a non-finite input".to_owned(),
        };
        let help = format!(
            "look for a division by 0, or the root or logarithm of a negative number{inputs}"
        );
        Err(bad_reference(reference.path_of(sample), &why)
            .at(&coordinate.span, "is NaN or infinite")
            .help(help))
    }
}
