//! Measures what is not known yet of one object: its reference and all its artifacts together.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use itertools::Itertools;

use super::truth::Truth;
use super::{Workshop, artifacts};
use crate::diagnostic::{Diagnostic, Diagnostics, Reported};
use crate::measure::{Batch, Budget, Ledger, Meter, NativeMetrics, Rows, Table, native_metrics};
use crate::plan::{Origin, Plan};
use crate::storage::{Fault, Files, Source};
use crate::study::{Role, Study, Subject};

pub(super) struct Measured {
    pub reference: Table,
    /// By run.
    pub artifacts: Vec<Table>,
}

/// The samples of one role that are wanted. Only evaluation samples need their accuracy.
pub(super) type Wanted = (Role, Vec<usize>);

/// The reference and each artifact on the calibration and evaluation samples, or on a shard's share.
pub(super) fn measure(
    study: &Study,
    index: usize,
    workshop: &Workshop,
    diagnostics: &mut Diagnostics,
) -> Result<Measured, Reported> {
    let subject = &study.subjects[index];
    let (plan, truth) = (Plan::of_object(&subject.object), Truth::of(subject));
    let files = subject.runs.iter().map(|run| artifacts::open(subject, run)).collect_vec();
    let wanted = [Role::Calibration, Role::Evaluation].map(|role| {
        let samples = subject.samples.positions(role);
        (
            role,
            workshop.shard.map_or(samples.clone(), |shard| {
                shard.share(&samples, 2 * index + role as usize).to_vec()
            }),
        )
    });
    let measured = diagnostics.keep(tables(&plan, &truth, &files, &wanted, workshop))?;

    let samples = wanted.map(|(_, samples)| samples).concat();
    for (claim, contract) in subject.object.applicable().enumerate() {
        diagnostics.keep(truth.check_finite(
            &contract.coordinate,
            measured.reference.column(claim),
            &samples,
        ))?;
    }
    for (run, files, table) in itertools::izip!(&subject.runs, &files, &measured.artifacts) {
        let strangers =
            files.as_ref().ok().and_then(|files| artifacts::strangers(subject, run, files));
        let invalid = artifacts::invalid_samples(study, subject, run, table, &samples);
        strangers.into_iter().chain(invalid).for_each(|warning| diagnostics.push(warning));
    }
    workshop.watcher.tell(diagnostics);
    Ok(measured)
}

/// One file's rows, in memory and on disk.
struct Sheet<'a> {
    files: Option<&'a Files<'a>>,
    table: Mutex<Table>,
    /// One for each role that is wanted. None for a file that cannot be opened.
    ledgers: Vec<Ledger>,
}

/// Takes what the ledgers have, measures the rest, and adds that to them.
pub(super) fn tables(
    plan: &Plan,
    truth: &Truth,
    artifacts: &[Result<Files, Fault>],
    wanted: &[Wanted],
    workshop: &Workshop,
) -> Result<Measured, Diagnostic> {
    let sources = artifacts
        .iter()
        .map(|files| files.as_ref().map(|files| files as &dyn Source).map_err(Clone::clone));
    let meter = Meter::new(plan, Budget::default(), truth.shared(), sources.collect());
    let inputs =
        if plan.reads(Origin::Input).is_empty() { String::new() } else { truth.inputs.identity() };
    let common =
        [serde_json::to_string(plan).unwrap_or_default(), truth.reference.identity(), inputs]
            .join("\n");
    let sheet = |files: Result<&Files, &Fault>, kind: &str| {
        let own = files.map(Files::identity).ok();
        let ledger = |(role, _): &Wanted| {
            Some(workshop.ledgers.ledger(&[&common, kind, own.as_ref()?, role.name()]))
        };
        let ledgers = wanted.iter().filter_map(ledger).collect_vec();
        (Mutex::new(recall(plan, truth, files, &ledgers, wanted)), ledgers)
    };
    let all = [(Ok(&truth.reference), "reference")]
        .into_iter()
        .chain(artifacts.iter().map(|files| (files.as_ref(), "artifact")));
    let sheets = all
        .map(|(files, kind)| (files.ok(), sheet(files, kind)))
        .map(|(files, (table, ledgers))| Sheet { files, table, ledgers })
        .collect_vec();

    let batches = missing(&meter, &sheets, wanted);
    workshop.count(wanted.iter().map(|(_, samples)| samples.len() * sheets.len()).sum(), &batches);
    workshop
        .watcher
        .start(&truth.subject.object.name, batches.iter().map(|batch| batch.samples.len()).sum());
    let can_keep = |sheet: &Sheet| {
        [sheet.files, Some(&truth.reference), Some(&truth.inputs)]
            .into_iter()
            .flatten()
            .all(|files| !files.reaches_out())
    };
    let failure = Mutex::new(None);
    let receive = |artifact: Option<usize>, rows: Rows| {
        let sheet = &sheets[artifact.map_or(0, |index| index + 1)];
        let role =
            wanted.iter().position(|(_, samples)| samples.binary_search(&rows.samples[0]).is_ok());
        // A fault in reading may pass, so it is met afresh by each run.
        if let Some(ledger) = role
            .and_then(|role| sheet.ledgers.get(role))
            .filter(|_| rows.were_read && can_keep(sheet))
            && let Err(cause) = ledger.append(&rows)
        {
            lock(&failure).get_or_insert(cause);
        }
        lock(&sheet.table).insert(rows);
    };
    meter
        .measure(&batches, &receive, &|samples| workshop.watcher.advance(samples))
        .map_err(|bad| truth.explain(bad))?;
    lock(&failure).take().map_or(Ok(()), |cause| Err(workshop.cannot_keep(cause)))?;

    let finish = |sheet: Sheet| {
        let tidy_up = workshop.shard.is_none() && can_keep(&sheet);
        let table = sheet.table.into_inner().unwrap_or_else(PoisonError::into_inner);
        for (ledger, (_, samples)) in
            sheet.ledgers.into_iter().zip(wanted).filter(|(ledger, _)| tidy_up && !ledger.is_tidy())
        {
            ledger.replace(table.records(samples)).map_err(|cause| workshop.cannot_keep(cause))?;
        }
        Ok(table)
    };
    let mut artifacts: Vec<Table> =
        sheets.into_iter().map(finish).collect::<Result<_, Diagnostic>>()?;
    Ok(Measured { reference: artifacts.remove(0), artifacts })
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The rows that take no reading: those in the ledgers, and those that the file does not have.
fn recall(
    plan: &Plan,
    truth: &Truth,
    files: Result<&Files, &Fault>,
    ledgers: &[Ledger],
    wanted: &[Wanted],
) -> Table {
    let claims = plan.coordinates.len();
    let mut table = Table::new(truth.subject.reference.ids.len(), claims);
    for (ledger, (_, samples)) in ledgers.iter().zip(wanted) {
        ledger.read(claims + 1).for_each(|rows| {
            table.insert_where(rows, |sample| samples.binary_search(&sample).is_ok())
        });
    }
    let lacks = |sample: usize| {
        files.map_or_else(|fault| Some(fault.as_str()), |files| files.lacks(sample))
    };
    for (fault, samples) in
        &wanted.iter().flat_map(|(_, samples)| samples).copied().chunk_by(|&sample| lacks(sample))
    {
        if let Some(fault) = fault {
            table.insert(Rows::unread(&samples.collect_vec(), claims, fault));
        }
    }
    table
}

/// Batches for the rows that the tables lack. Samples that lack the same files go together.
fn missing(meter: &Meter, sheets: &[Sheet], wanted: &[Wanted]) -> Vec<Batch> {
    let tables = sheets.iter().map(|sheet| lock(&sheet.table)).collect_vec();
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
            batches.extend(meter.group(samples).into_iter().map(|samples| Batch {
                samples: samples.to_vec(),
                reference: lacking[0] == 0,
                artifacts: lacking.iter().filter_map(|sheet| sheet.checked_sub(1)).collect(),
                with_accuracy: *role == Role::Evaluation,
            }));
        }
    }
    batches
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
