//! Fills a table for each of an object's files: from the ledgers where they have the rows, and by
//! measuring where they do not.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use common::ReadError;
use common::diagnostic::Diagnostic;
use engine::{Batch, Evaluator, Measured, MeasurementTable, MemoryBudget, Rows};
use itertools::Itertools;
use lang::plan::{Origin, Plan};

use super::Workshop;
use super::truth::Truth;
use crate::cache::Ledger;
use crate::data::Files;
use crate::study::Role;

/// The samples of one role that are wanted. Only evaluation samples need their accuracy.
pub(super) type Wanted = (Role, Vec<usize>);

pub(super) fn tables(
    plan: &Plan,
    truth: &Truth,
    artifacts: &[Result<Files, ReadError>],
    wanted: &[Wanted],
    workshop: &Workshop,
) -> Result<Measured, Diagnostic> {
    let object = &truth.subject.object.name;
    super::artifacts::check_enough_handles(truth.subject, artifacts)?;
    let inputs = (!plan.reads(Origin::Input).is_empty()).then(|| truth.inputs.fingerprint());
    let common =
        serde_json::json!([object, plan, truth.reference.fingerprint(), inputs]).to_string();
    let sheet = |files: Result<_, _>, kind: &str| {
        let identity = files.map(Files::fingerprint).ok();
        let ledger = |(role, _): &Wanted| {
            Some(workshop.ledgers.as_ref()?.ledger(&[
                &common,
                kind,
                identity.as_ref()?,
                role.name(),
            ]))
        };
        let ledgers = wanted.iter().filter_map(ledger).collect_vec();
        let table = Mutex::new(recall(plan, truth, files, &ledgers, wanted));
        Sheet { truth, wanted, files: files.ok(), table, ledgers }
    };
    let mut sheets = vec![sheet(Ok(&truth.reference), "reference")];
    sheets.extend(artifacts.iter().map(|files| sheet(files.as_ref(), "artifact")));

    let sources = super::artifacts::sources(artifacts);
    let evaluator = Evaluator::new(plan, MemoryBudget::default(), truth.shared(), sources);
    let batches = missing(&evaluator, &sheets, wanted);
    let samples: usize = wanted.iter().map(|(_, samples)| samples.len()).sum();
    workshop.begin(object, samples * sheets.len(), &batches);
    let failure = OnceLock::new();
    let receive = |artifact: Option<usize>, rows: Rows| {
        if let Err(cause) = sheets[artifact.map_or(0, |index| index + 1)].take(rows) {
            let _ = failure.set(cause);
        }
    };
    let advance = |samples| workshop.progress.advance(samples);
    evaluator.measure(&batches, &receive, &advance).map_err(|bad| truth.explain(bad))?;
    super::artifacts::check_enough_handles(truth.subject, artifacts)?;

    // Other shards may still be writing their parts, so only a whole run tidies them up.
    let finished = sheets.into_iter().map(|sheet| sheet.finish(workshop.shard.is_none()));
    let tables: io::Result<Vec<_>> = failure.into_inner().map_or_else(|| finished.collect(), Err);
    let mut artifacts = tables.map_err(|cause| workshop.cannot_keep(cause))?;
    Ok(Measured { reference: artifacts.remove(0), artifacts })
}

/// One file's rows, in memory and on disk.
struct Sheet<'a> {
    truth: &'a Truth<'a>,
    wanted: &'a [Wanted],
    files: Option<&'a Files<'a>>,
    table: Mutex<MeasurementTable>,
    /// One for each role that is wanted. None for a file that cannot be opened, or with no folder.
    ledgers: Vec<Ledger>,
}

impl Sheet<'_> {
    fn table(&self) -> MutexGuard<'_, MeasurementTable> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A change behind a link would go unnoticed, so rows that came through one are not kept.
    fn can_keep(&self) -> bool {
        let mut all = self.files.into_iter().chain([&self.truth.reference, &self.truth.inputs]);
        !all.any(Files::reads_other_files)
    }

    fn take(&self, rows: Rows) -> io::Result<()> {
        let mut roles = self.ledgers.iter().zip(self.wanted);
        let kept =
            match roles.find(|(_, (_, samples))| samples.binary_search(&rows.samples[0]).is_ok()) {
                // A fault in reading may pass, so each run meets it afresh.
                Some((ledger, _)) if rows.were_read => ledger.append(&rows, self.can_keep()),
                _ => Ok(()),
            };
        self.table().insert(rows);
        kept
    }

    fn finish(self, tidy_up: bool) -> io::Result<MeasurementTable> {
        let tidy_up = tidy_up && self.can_keep();
        let table = self.table.into_inner().unwrap_or_else(PoisonError::into_inner);
        for (ledger, (_, samples)) in self.ledgers.into_iter().zip(self.wanted) {
            if tidy_up && ledger.wants_tidying() {
                ledger.replace(table.records(samples))?;
            }
        }
        Ok(table)
    }
}

/// The rows that take no reading: those in the ledgers, and those that the file does not have.
fn recall(
    plan: &Plan,
    truth: &Truth,
    files: Result<&Files, &ReadError>,
    ledgers: &[Ledger],
    wanted: &[Wanted],
) -> MeasurementTable {
    let claims = plan.coordinates.len();
    let mut table = MeasurementTable::new(truth.subject.reference.ids.len(), claims);
    for (ledger, (_, samples)) in ledgers.iter().zip(wanted) {
        ledger.read(claims + 1).for_each(|rows| {
            table.insert_where(rows, |sample| samples.binary_search(&sample).is_ok())
        });
    }
    let lacks =
        |sample: usize| files.map_or_else(|fault| Some(fault.clone()), |files| files.lacks(sample));
    for (fault, samples) in
        &wanted.iter().flat_map(|(_, samples)| samples).copied().chunk_by(|&sample| lacks(sample))
    {
        if let Some(fault) = fault {
            table.insert(Rows::unread(&samples.collect_vec(), claims, &fault));
        }
    }
    table
}

/// Batches for the rows that the tables lack. Samples that lack the same files go together.
fn missing(evaluator: &Evaluator, sheets: &[Sheet], wanted: &[Wanted]) -> Vec<Batch> {
    let tables = sheets.iter().map(Sheet::table).collect_vec();
    let mut batches = vec![];
    for (role, samples) in wanted {
        let alike =
            |&a: &usize, &b: &usize| tables.iter().all(|table| table.has(a) == table.has(b));
        let mut by_lack: BTreeMap<Vec<usize>, Vec<usize>> = BTreeMap::new();
        for stretch in samples.chunk_by(alike) {
            by_lack
                .entry(tables.iter().positions(|table| !table.has(stretch[0])).collect())
                .or_default()
                .extend(stretch);
        }
        for (lacking, samples) in by_lack.iter().filter(|(lacking, _)| !lacking.is_empty()) {
            batches.extend(evaluator.group(samples).into_iter().map(|samples| Batch {
                samples: samples.to_vec(),
                reference: lacking[0] == 0,
                artifacts: lacking.iter().filter_map(|sheet| sheet.checked_sub(1)).collect(),
                with_accuracy: *role == Role::Evaluation,
            }));
        }
    }
    batches
}
