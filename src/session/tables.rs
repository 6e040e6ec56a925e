//! Fills a table for each file of a request: from the cache where it has the rows, and by measuring
//! where it does not. This is the only place where a study's files meet the evaluator.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use common::diagnostic::Diagnostic;
use common::{ReadError, Sparse};
use engine::{Batch, Evaluator, Measured, MeasurementTable, MemoryBudget, Rows, Shared, Source};
use itertools::Itertools;
use lang::plan::Plan;

use super::groups::{compare, with_whole_groups};
use super::request::{Request, Wanted};
use super::state::Session;
use crate::cache::CachedRows;
use crate::data::Files;
use crate::study::Role;

/// Samples that are measured alike and cached together.
struct SampleSet {
    /// Absent for single positions, which are not cached.
    role: Option<Role>,
    with_accuracy: bool,
    /// They ascend.
    samples: Vec<usize>,
    has: Sparse<bool>,
}

impl SampleSet {
    fn new(role: Option<Role>, with_accuracy: bool, samples: Vec<usize>) -> Self {
        let has = Sparse::with(false, samples.iter().map(|&sample| (sample, true)));
        Self { role, with_accuracy, samples, has }
    }
}

impl Session<'_> {
    /// The samples that a request stands for, role by role.
    pub(super) fn positions(&self, request: &Request) -> Vec<usize> {
        self.parts(request).into_iter().flat_map(|part| part.samples).collect()
    }

    fn parts(&self, request: &Request) -> Vec<SampleSet> {
        let subject = request.files.subject;
        let of_role = |&role: &Role| {
            let mut samples = subject.samples.positions(role);
            if let Some(shard) = self.shard.filter(|_| role.is_judged()) {
                samples = shard.share(&samples, 2 * subject.id + role as usize).to_vec();
            }
            let with_accuracy = request.accuracy_of == Some(role);
            SampleSet::new(Some(role), with_accuracy, with_whole_groups(subject, samples))
        };
        match request.samples {
            Wanted::Roles(roles) => roles.iter().map(of_role).collect(),
            Wanted::Positions(samples) => {
                let samples =
                    with_whole_groups(subject, samples.iter().copied().sorted().collect());
                vec![SampleSet::new(None, false, samples)]
            }
        }
    }

    pub(super) fn tables(&self, plan: &Plan, request: &Request) -> Result<Measured, Diagnostic> {
        let (files, parts) = (request.files, self.parts(request));
        let name = &files.subject.object.name;
        let reference = request.with_reference.then(|| files.reference());
        let inputs = plan.reads_input().then(|| files.inputs());

        let cache = self.cache.as_ref().filter(|_| request.is_cached());
        let shared_key = cache.map(|_| {
            let fingerprints = [reference, inputs].map(|shared| shared.map(Files::fingerprint));
            serde_json::json!([name, plan, fingerprints]).to_string()
        });
        let empty = MeasurementTable::new(plan.coordinates.len());
        let recall = |file: Result<_, _>, kind: &str| {
            let cached = itertools::izip!(cache, &shared_key, file.ok()).flat_map(
                |(cache, shared, file)| {
                    let fingerprint = Files::fingerprint(file);
                    parts.iter().map(move |SampleSet { role, with_accuracy, .. }| {
                        let part = format!("{:?} {with_accuracy}", role.map(Role::name));
                        cache.rows(&[shared, kind, &fingerprint, &part])
                    })
                },
            );
            CachedTable::new(empty.clone(), file, &parts, cached.collect())
        };
        let artifacts = files.artifacts.iter().map(|file| recall(file.as_ref(), "artifact"));
        let tables = reference
            .map(|file| recall(Ok(file), "reference"))
            .into_iter()
            .chain(artifacts)
            .collect_vec();
        let first_artifact = usize::from(request.with_reference);

        let [reference, inputs] =
            [reference, inputs].map(|file| file.map(|file| file as &dyn Source));
        let sources = (0..files.runs.len()).map(|run| files.source(run)).collect();
        let evaluator =
            Evaluator::new(plan, MemoryBudget::default(), Shared { reference, inputs }, sources);
        let batches = missing_batches(&evaluator, &tables, first_artifact, &parts);
        if request.is_cached() {
            self.count_rows(&parts, tables.len(), &batches);
        }

        let progress = self.log.progress;
        progress.start(name, batches.iter().map(|batch| batch.samples.len()).sum());
        // A change behind a link would go unnoticed, so rows that came through one are not kept.
        let is_durable = |table: &CachedTable| {
            !table.file.is_some_and(Files::reads_other_files) && !files.shared_read_other_files()
        };
        let failure = OnceLock::new();
        let receive = |artifact: Option<usize>, rows: Rows| {
            let table = &tables[artifact.map_or(0, |index| first_artifact + index)];
            let _ = table.add(rows, is_durable(table)).map_err(|fault| failure.set(fault));
        };
        let measured = evaluator.measure(&batches, &receive, &|samples| progress.advance(samples));
        measured.map_err(|bad| files.explain(bad))?;
        failure.into_inner().map_or(Ok(()), Err)?;

        let finish = |table: CachedTable| {
            // Other shards may still be writing their files, so only a whole run merges them.
            let merge = self.shard.is_none() && is_durable(&table);
            table.finish(merge)
        };
        let mut artifacts: Vec<_> = tables.into_iter().map(finish).try_collect()?;
        let mut reference = if request.with_reference { artifacts.remove(0) } else { empty };
        artifacts
            .iter_mut()
            .chain([&mut reference])
            .for_each(|it| compare(files.subject, plan, it));
        Ok(Measured { reference, artifacts })
    }

    fn count_rows(&self, parts: &[SampleSet], files: usize, missing: &[Batch]) {
        let samples: usize = parts.iter().map(|part| part.samples.len()).sum();
        let rows = |batch: &Batch| {
            batch.samples.len() * (batch.artifacts.len() + usize::from(batch.reference))
        };
        self.rows_wanted.fetch_add(samples * files, Ordering::Relaxed);
        self.rows_measured.fetch_add(missing.iter().map(rows).sum(), Ordering::Relaxed);
    }
}

/// One file's rows, in memory and in the cache.
struct CachedTable<'a> {
    file: Option<&'a Files<'a>>,
    table: Mutex<MeasurementTable>,
    parts: &'a [SampleSet],
    /// One for each part, or none if the rows are not cached.
    cached: Vec<CachedRows>,
}

impl<'a> CachedTable<'a> {
    /// Starts with the rows that take no reading: those in the cache, and those that the file lacks.
    fn new(
        mut table: MeasurementTable,
        file: Result<&'a Files<'a>, &ReadError>,
        parts: &'a [SampleSet],
        cached: Vec<CachedRows>,
    ) -> Self {
        for (cached, part) in cached.iter().zip(parts) {
            for rows in cached.read(table.columns()) {
                table.insert(rows.only(|sample| part.has[sample]));
            }
        }
        let lacks = |&sample: &usize| {
            file.map_or_else(|fault| Some(fault.clone()), |file| file.lacks(sample))
        };
        for (fault, samples) in
            &parts.iter().flat_map(|part| &part.samples).copied().chunk_by(lacks)
        {
            if let Some(fault) = fault {
                table.insert(Rows::unread(&samples.collect_vec(), table.columns(), &fault));
            }
        }
        Self { file: file.ok(), table: Mutex::new(table), parts, cached }
    }

    fn table(&self) -> MutexGuard<'_, MeasurementTable> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn add(&self, rows: Rows, is_durable: bool) -> Result<(), Diagnostic> {
        for (index, part) in self.parts.iter().enumerate() {
            let mut rows = rows.only(|sample| part.has[sample]);
            if !part.with_accuracy {
                rows.forget_accuracy();
            }
            // A fault in reading may pass, so it is not cached.
            if let Some(cached) = self.cached.get(index)
                && rows.were_read
                && !rows.samples.is_empty()
            {
                cached.append(&rows, is_durable)?;
            }
            self.table().insert(rows);
        }
        Ok(())
    }

    fn finish(self, merge: bool) -> Result<MeasurementTable, Diagnostic> {
        let table = self.table.into_inner().unwrap_or_else(PoisonError::into_inner);
        for (cached, part) in self.cached.into_iter().zip(self.parts).filter(|_| merge) {
            cached.merge(table.records(&part.samples))?;
        }
        Ok(table)
    }
}

/// Batches for the rows that the tables lack. Samples that lack the same files go together.
fn missing_batches(
    evaluator: &Evaluator,
    tables: &[CachedTable],
    first_artifact: usize,
    parts: &[SampleSet],
) -> Vec<Batch> {
    let tables = tables.iter().map(CachedTable::table).collect_vec();
    let alike = |&a: &usize, &b: &usize| tables.iter().all(|table| table.has(a) == table.has(b));
    // Roles that share chunks are measured together, or each chunk would be decoded for each role.
    let together = if evaluator.samples_share_chunks() { parts.len().max(1) } else { 1 };
    let mut batches = vec![];
    for parts in parts.chunks(together) {
        let samples = parts.iter().map(|part| &part.samples).kmerge().copied().collect_vec();
        let mut by_lack: BTreeMap<Vec<usize>, Vec<usize>> = BTreeMap::new();
        for stretch in samples.chunk_by(alike) {
            let lacking = tables.iter().positions(|table| !table.has(stretch[0]));
            by_lack.entry(lacking.collect()).or_default().extend(stretch);
        }
        let needs_accuracy = |&at: &usize| parts.iter().any(|it| it.with_accuracy && it.has[at]);
        for (lacking, samples) in by_lack.into_iter().filter(|(lacking, _)| !lacking.is_empty()) {
            let all = Batch {
                samples,
                reference: lacking[0] < first_artifact,
                artifacts: lacking.iter().filter_map(|at| at.checked_sub(first_artifact)).collect(),
                with_accuracy: false,
            };
            batches.extend(evaluator.split(&all).into_iter().map(|batch| Batch {
                with_accuracy: batch.samples.iter().any(needs_accuracy),
                ..batch
            }));
        }
    }
    batches
}
