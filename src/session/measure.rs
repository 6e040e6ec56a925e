//! A request to tables of rows.

use common::diagnostic::Diagnostic;
use engine::Measured;
use itertools::Itertools;
use lang::plan::Plan;

use super::request::Request;
use super::state::Session;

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
        Ok(measured)
    }
}
