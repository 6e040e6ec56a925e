//! An object's reference and inputs, and what to tell the user when they cannot be used.

use crate::contract::Coordinate;
use crate::diagnostic::Diagnostic;
use crate::measure::{BadSample, Column, Shared};
use crate::plan::Origin;
use crate::storage::{Files, bad_reference};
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
