//! A request to tables of rows.

use std::slice::from_ref;

use common::diagnostic::Diagnostic;
use engine::{Measured, MeasurementTable};
use itertools::Itertools;
use lang::plan::Plan;

use super::request::Request;
use super::state::Session;
use crate::evidence;
use crate::study::Subject;

impl Session<'_> {
    /// A fault of an artifact makes samples invalid. A fault of the reference, of the inputs or of
    /// the machine is an error.
    pub fn measure(&self, request: Request) -> Result<Measured, Diagnostic> {
        let (subject, measured) = (request.files.subject, self.measure_as_read(request));
        // A file that has changed is the likelier cause of any other error.
        subject.reference.seen.refuse_changes().and(measured)
    }

    fn measure_as_read(&self, request: Request) -> Result<Measured, Diagnostic> {
        let (files, object) = (request.files, &request.files.subject.object);
        let mut measured = match request.plan {
            Some(plan) => self.tables(plan, &request)?,
            None => self.tables(&Plan::of_object(object), &request)?,
        };
        let samples = self.positions(&request);
        if request.with_spreads {
            let ascending = samples.iter().copied().sorted().collect_vec();
            for (run, table) in files.runs.iter().zip(&mut measured.artifacts) {
                if let Some(spread) = self.spread(files, run, &ascending, request.is_cached())? {
                    table.set_spread(spread);
                }
            }
        }
        if request.with_reference && request.plan.is_none() {
            for (claim, contract) in object.applicable().enumerate() {
                files.check_finite(
                    &contract.coordinate,
                    measured.reference.column(claim),
                    &samples,
                )?;
            }
        }
        if request.plan.is_none() {
            let tables = if request.with_reference {
                from_ref(&measured.reference)
            } else {
                &measured.artifacts
            };
            tables.iter().try_for_each(|table| check_weights(files.subject, table))?;
        }
        Ok(measured)
    }
}

/// Checks the weights of the samples that the table has.
fn check_weights(
    Subject { object, samples, reference, .. }: &Subject,
    table: &MeasurementTable,
) -> Result<(), Diagnostic> {
    for criterion in object.criteria().into_iter().filter(|it| it.weight_column.is_some()) {
        let joined = criterion.standard.joint().into_iter().flat_map(|name| object.joined_as(name));
        let columns = [criterion].into_iter().chain(joined).filter_map(|it| it.weight_column);
        let columns = columns.map(|column| table.column(column)).collect_vec();
        let known = samples
            .weighed()
            .filter(|it| table.has(it.position) && table.fault(it.position).is_none());
        let pairs = known.cartesian_product(&columns);
        let weights = pairs.map(|(it, column)| (it, column.get(it.position).unwrap_or(f64::NAN)));
        evidence::check_weights(criterion.standard, weights, |it| {
            reference.ids[it.position].clone()
        })?;
    }
    Ok(())
}
