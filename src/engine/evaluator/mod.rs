//! Plan and arrays to one small row per sample. The phases after it work on those rows alone.

mod by_length;

use std::cmp::Reverse;
use std::sync::{Mutex, PoisonError};

use common::ReadError;
use itertools::Itertools;
use lang::contract::FieldId;
use lang::plan::{NodeId, Origin, Plan};
use rayon::prelude::*;

use crate::interpreter::{Interpreter, Job, MemoryBudget, Schedule, Shared, is_mostly_inputs};
use crate::table::{Measured, MeasurementTable, Rows};
use crate::{ChunkLayout, Source, row};

/// Measures the ascending `samples`, with no cache and no report of progress.
/// Artifacts get their accuracy if the plan has one and the reference is given.
pub fn evaluate(
    plan: &Plan,
    shared: Shared,
    artifacts: Vec<Result<&dyn Source, ReadError>>,
    samples: &[usize],
) -> Result<Measured, BadSample> {
    Evaluator::new(plan, MemoryBudget::default(), shared, artifacts).tables(samples)
}

/// Ascending samples to measure together.
#[derive(Clone)]
pub struct Batch {
    pub samples: Vec<usize>,
    /// Whether the truths are wanted.
    pub reference: bool,
    /// The artifacts that are wanted, by their place in the list.
    pub artifacts: Vec<usize>,
    pub with_accuracy: bool,
}

impl Batch {
    fn of(&self, samples: Vec<usize>) -> Self {
        Self { samples, artifacts: self.artifacts.clone(), ..*self }
    }

    fn in_parts(&self, parts: usize) -> impl Iterator<Item = Self> {
        self.samples.chunks(self.samples.len().div_ceil(parts)).map(|part| self.of(part.to_vec()))
    }
}

/// A fault that stops the run: any in the reference or the inputs, or one of the machine.
#[derive(Debug)]
pub struct BadSample {
    pub origin: Origin,
    pub sample: usize,
    pub fault: ReadError,
}

/// Takes the rows of the reference (`None`) or of an artifact, as they are finished.
pub type Receiver<'a> = dyn Fn(Option<usize>, Rows) + Sync + 'a;

type ScheduledArtifact<'a> = (&'a dyn Source, [Schedule; 2]);

/// How many samples of unknown lengths make a batch. Their files are all opened before any is read.
const MOST_UNSIZED: usize = 8;

/// A plan, set up for an object's files.
pub struct Evaluator<'a> {
    plan: &'a Plan,
    /// False while the plan has items whose lengths it does not know.
    is_sized: bool,
    budget: MemoryBudget,
    shared: Shared<'a>,
    /// Where these outweigh the predicted fields, it is their chunks that the work follows.
    large_inputs: Option<&'a dyn Source>,
    /// Each file's schedules: without accuracy, and with.
    reference: Option<[Schedule; 2]>,
    artifacts: Vec<Result<ScheduledArtifact<'a>, ReadError>>,
}

impl<'a> Evaluator<'a> {
    pub fn new(
        plan: &'a Plan,
        budget: MemoryBudget,
        shared: Shared<'a>,
        artifacts: Vec<Result<&'a dyn Source, ReadError>>,
    ) -> Self {
        let large_inputs = shared.inputs.filter(|_| is_mostly_inputs(plan));
        let chunk_layout = |source: &dyn Source| ChunkLayout {
            order: source.chunk_layout().order,
            ..large_inputs.unwrap_or(source).chunk_layout()
        };
        let schedules = |source: &dyn Source,
                         checks: &[(FieldId, NodeId)],
                         for_accuracy: Option<&Vec<NodeId>>| {
            [None, for_accuracy].map(|more| {
                let validity = plan.validity.iter().chain(checks).map(|(_, node)| node);
                let outputs = validity.chain(&plan.coordinates).chain(more.into_iter().flatten());
                Schedule::new(plan, outputs.copied(), &chunk_layout(source), budget)
            })
        };
        let errors = plan.accuracy.as_ref().map(|accuracy| &accuracy.errors);
        let scales = plan.accuracy.as_ref().map(|it| [&it.scales[..], &it.sizes].concat());
        let scheduled = |source| (source, schedules(source, &[], errors));
        let artifacts = artifacts.into_iter().map(|artifact| artifact.map(scheduled)).collect();
        let reference =
            shared.reference.map(|source| schedules(source, &plan.unexpected, scales.as_ref()));
        Self {
            plan,
            is_sized: plan.items.is_empty(),
            budget,
            shared,
            large_inputs,
            reference,
            artifacts,
        }
    }

    /// Whether any file has chunks that span samples.
    pub fn samples_share_chunks(&self) -> bool {
        self.files(0..self.artifacts.len()).any(|(_, schedule)| schedule.in_chunk > 1)
    }

    /// These artifacts as far as they can be read, and then the reference.
    fn files(
        &self,
        artifacts: impl Iterator<Item = usize>,
    ) -> impl Iterator<Item = (&'a dyn Source, &Schedule)> {
        let artifacts = artifacts.flat_map(|index| &self.artifacts[index]);
        let artifacts = artifacts.map(|(source, schedules)| (*source, schedules));
        let all = artifacts.chain(self.shared.reference.zip(self.reference.as_ref()));
        all.map(|(source, schedules)| (self.large_inputs.unwrap_or(source), &schedules[1]))
    }

    /// Cuts work into batches of samples that are small, or that lie in the same chunks of the file
    /// whose chunks span most.
    pub fn split(&self, all: &Batch) -> Vec<Batch> {
        let files = self.files(all.artifacts.iter().copied());
        let widest = files.min_by_key(|(_, schedule)| Reverse(schedule.in_chunk));
        let chunk_of = |sample: usize| match widest {
            Some((source, &Schedule { in_chunk: len @ 2.., together, .. })) => {
                // Where memory is short, a chunk is cut into equal parts.
                let (store, row) = source.place(sample);
                (store, row / len, row % len * len.div_ceil(together) / len)
            }
            _ => (0, sample, 0),
        };
        let (mut small, mut batches) = (self.budget.small_samples(self.plan), vec![]);
        if !self.is_sized {
            small =
                (all.samples.len() / (16 * rayon::current_num_threads())).clamp(1, MOST_UNSIZED);
        }
        let ordered = all.samples.iter().copied().sorted_by_key(|&it| chunk_of(it)).collect_vec();
        for alike in ordered.chunk_by(|&a, &b| chunk_of(a) == chunk_of(b)) {
            match batches.last_mut().filter(|it: &&mut Vec<usize>| it.len() + alike.len() <= small)
            {
                Some(batch) => batch.extend(alike),
                None => batches.push(alike.to_vec()),
            }
        }
        batches.into_iter().map(|samples| all.of(samples.into_iter().sorted().collect())).collect()
    }

    /// Measures on all threads. Of several bad samples, the first is the one reported.
    pub fn measure(
        &self,
        batches: &[Batch],
        receive: &Receiver,
        advance: &(dyn Fn(usize) + Sync),
    ) -> Result<(), BadSample> {
        // With fewer batches than threads, several go through the same chunks side by side.
        let parts = (rayon::current_num_threads() / batches.len().max(1)).max(1);
        let batches = batches.iter().flat_map(|batch| batch.in_parts(parts));
        let queue = Mutex::new((batches.enumerate(), Vec::new()));
        let lock = || queue.lock().unwrap_or_else(PoisonError::into_inner);
        // Batches are handed out in order, so files are read from front to back.
        let next =
            || Some(lock()).filter(|queue| queue.1.is_empty()).and_then(|mut queue| queue.0.next());
        (0..rayon::current_num_threads()).into_par_iter().with_max_len(1).for_each(|_| {
            let mut interpreter = Interpreter::default();
            while let Some((index, batch)) = next() {
                if let Err(bad) = self.batch(&mut interpreter, &batch, receive) {
                    lock().1.push((index, bad));
                }
                advance(batch.samples.len());
            }
        });
        let faults = std::mem::take(&mut lock().1);
        faults.into_iter().min_by_key(|(index, _)| *index).map_or(Ok(()), |(_, bad)| Err(bad))
    }

    /// Measures these samples into tables for the reference and each artifact.
    pub(crate) fn tables(&self, samples: &[usize]) -> Result<Measured, BadSample> {
        let with_accuracy =
            self.plan.accuracy.is_some() && self.reference.is_some() && !self.artifacts.is_empty();
        let batches = self.split(&Batch {
            samples: samples.to_vec(),
            reference: self.reference.is_some(),
            artifacts: (0..self.artifacts.len()).collect(),
            with_accuracy,
        });
        let empty = || MeasurementTable::new(self.plan.coordinates.len());
        let artifacts = self.artifacts.iter().map(|_| empty()).collect();
        let tables = Mutex::new(Measured { reference: empty(), artifacts });
        let receive = |artifact: Option<usize>, rows| {
            let Measured { reference, artifacts } =
                &mut *tables.lock().unwrap_or_else(PoisonError::into_inner);
            artifact.map_or(reference, |index| &mut artifacts[index]).insert(rows);
        };
        self.measure(&batches, &receive, &|_| ())?;
        Ok(tables.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    fn batch(
        &self,
        interpreter: &mut Interpreter,
        batch: &Batch,
        receive: &Receiver,
    ) -> Result<(), BadSample> {
        if !self.is_sized {
            return self.unsized_batch(interpreter, batch, receive);
        }
        let (plan, samples) = (self.plan, batch.samples.as_slice());
        let variant = usize::from(batch.with_accuracy);
        let bad = |origin, fault| Err(BadSample { origin, sample: samples[0], fault });
        let unread = |fault: &ReadError| Rows::unread(samples, plan.coordinates.len(), fault);
        // Accuracy needs the reference's scale, even where its truths are known.
        let reference = self.reference.as_ref().filter(|_| batch.reference || batch.with_accuracy);
        let of_reference = reference.map(|schedules| &schedules[variant]);
        let mut jobs =
            Vec::from_iter(of_reference.map(|schedule| Job { schedule, artifact: None }));
        let mut readable = vec![];
        for &index in &batch.artifacts {
            match &self.artifacts[index] {
                Ok((source, schedules)) => {
                    jobs.push(Job { schedule: &schedules[variant], artifact: Some(*source) });
                    readable.push(index);
                }
                Err(fault) if fault.is_of_machine() => return bad(Origin::Answer, fault.clone()),
                Err(fault) => receive(Some(index), unread(fault)),
            }
        }
        let mut outcomes =
            interpreter.run(plan, self.budget, self.shared, &jobs, samples).into_iter();

        // A fault in a batch is tracked down by measuring each half alone.
        let mut halves = |reference: bool, artifacts: Vec<usize>| {
            let rest = Batch { reference, artifacts, ..batch.clone() };
            rest.in_parts(2).try_for_each(|half| self.batch(interpreter, &half, receive))
        };
        let truths = match reference.and_then(|_| outcomes.next()).transpose() {
            Ok(truths) => truths,
            Err(_) if samples.len() > 1 => return halves(batch.reference, readable),
            Err((origin, fault)) => return bad(origin, fault),
        };
        if let Some(truths) = &truths {
            let rows = row::of_reference(plan, samples, truths, batch.with_accuracy);
            if let Some((sample, fault)) = rows
                .faults
                .first()
                .cloned()
                .or_else(|| row::unexpected_values(plan, samples, truths))
                .or_else(|| batch.with_accuracy.then(|| row::zero_scale(plan, samples, truths))?)
            {
                return Err(BadSample { origin: Origin::Reference, sample, fault });
            }
            if batch.reference {
                receive(None, rows);
            }
        }
        let scales = truths.as_ref().filter(|_| batch.with_accuracy);
        let mut failed = vec![];
        for (index, outcome) in readable.into_iter().zip(outcomes) {
            match outcome {
                Ok(outputs) => receive(Some(index), row::rows(plan, samples, &outputs, scales)),
                Err(_) if samples.len() > 1 => failed.push(index),
                Err((Origin::Answer, fault)) if !fault.is_of_machine() => {
                    receive(Some(index), unread(&fault))
                }
                Err((origin, fault)) => return bad(origin, fault),
            }
        }
        if failed.is_empty() { Ok(()) } else { halves(false, failed) }
    }
}
