//! Measures how much of each run's error lies in each claim's footprint.

use common::diagnostic::Diagnostic;
use engine::{Evaluator, MeasurementTable, MemoryBudget};
use itertools::Itertools;
use lang::plan::{Footprint, Plan};

use crate::analysis::Locality;
use crate::run::truth::Truth;
use crate::run::{Workshop, artifacts};
use crate::study::{Role, Subject};

/// By run, and then by applicable contract. It reads the samples of `role` alone, and is absent
/// where none of them is valid and has any error.
pub(super) fn error_shares(
    subject: &Subject,
    role: Role,
    workshop: &Workshop,
) -> Result<Vec<Vec<Option<Locality>>>, Diagnostic> {
    let (object, truth) = (&subject.object, Truth::of(subject));
    let footprints =
        object.applicable().map(|own| Footprint::of(&object.schema, own)).collect_vec();
    let plan = Plan::of_error_shares(object, &footprints);
    let files = subject.runs.iter().map(|run| artifacts::open(subject, run)).collect_vec();
    artifacts::check_enough_handles(subject, &files)?;

    let samples = subject.samples.positions(role);
    workshop.progress.start(&object.name, samples.len());
    let advance = |samples| workshop.progress.advance(samples);
    let (_, tables) =
        Evaluator::new(&plan, MemoryBudget::default(), truth.shared(), artifacts::sources(&files))
            .watched_tables(&samples, false, subject.reference.ids.len(), &advance)
            .map_err(|bad| truth.explain(bad))?;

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
