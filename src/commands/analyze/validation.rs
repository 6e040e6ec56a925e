//! The measurements that analyses need beyond those of a run.

use common::diagnostic::Diagnostic;
use engine::{Measured, MeasurementTable};
use itertools::Itertools;
use lang::plan::{Footprint, Plan};

use crate::analysis::Locality;
use crate::session::{Request, Session, SubjectFiles};
use crate::study::{Role, Run, Subject};

/// The validation role, with each sample's accuracy.
pub(super) fn measure(
    session: &Session,
    subject: &Subject,
    runs: &[Run],
) -> Result<Measured, Diagnostic> {
    let files = SubjectFiles::open(subject, runs)?;
    session.measure(Request {
        accuracy_of: Some(Role::Validation),
        ..Request::of_roles(&files, &[Role::Validation])
    })
}

/// How much of the error lies in a claim's footprint: by run, and then by applicable contract. It
/// is absent where none of the samples of `role` is valid and has any error.
pub(super) fn error_shares(
    session: &Session,
    subject: &Subject,
    role: Role,
) -> Result<Vec<Vec<Option<Locality>>>, Diagnostic> {
    let (object, samples) = (&subject.object, subject.samples.positions(role));
    let footprints =
        object.applicable().map(|contract| Footprint::of(&object.schema, contract)).collect_vec();
    let (plan, files) =
        (Plan::of_error_shares(object, &footprints), SubjectFiles::open(subject, &subject.runs)?);
    let tables = session
        .measure(Request { plan: Some(&plan), ..Request::of_positions(&files, &samples) })?
        .artifacts;

    let cell_shares = footprints.iter().map(Footprint::cell_share).collect_vec();
    let locality = |table: &MeasurementTable, claim: usize| {
        let (coordinates, shares) = (table.column(claim), table.column(footprints.len() + claim));
        let valid = samples.iter().filter(|&&sample| coordinates.get(sample).is_ok());
        let shares = valid.filter_map(|&sample| shares.get(sample).ok()).collect_vec();
        let error_share = shares.iter().sum::<f64>() / shares.len() as f64;
        (!shares.is_empty()).then_some(Locality { error_share, cell_share: cell_shares[claim] })
    };
    let of_run = |table| (0..footprints.len()).map(|claim| locality(table, claim)).collect();
    Ok(tables.iter().map(of_run).collect())
}
