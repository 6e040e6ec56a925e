//! Runs a plan over a batch of samples.
//!
//! A [`Schedule`] sorts the plan's reductions into *sweeps*, each one loop over the points that
//! they share. A sample is read in *blocks*, and a sweep goes through a block in *tiles* small
//! enough to stay in the processor's nearest cache.
//!
//! The order of every sum depends on the claim and on the layout of the file being measured, and
//! on the inputs that take up room in a block. It does not depend on the batch, the threads, the
//! processor or the other methods.

mod blocks;
mod count;
mod domain;
mod finisher;
mod fold;
mod kernel;
mod program;
mod reader;
mod reorder;
mod schedule;
mod sweep;
#[cfg(test)]
mod tests;
mod tiles;
mod walk;

use std::iter::repeat;

pub use blocks::MemoryBudget;
pub(crate) use blocks::is_mostly_inputs;
use common::ReadError;
use common::interrupt::checkpoint;
use domain::Need;
use itertools::Itertools;
use lang::contract::GridRegion;
use lang::plan::{NodeId, Op, Origin, Plan};
use reader::{BlockReader, Keep};
use schedule::Pass;
pub use schedule::Schedule;
use sweep::Totals;
use tiles::Registers;

use crate::Source;

/// One file to be measured.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub schedule: &'a Schedule,
    /// The artifact, or none if the reference itself is measured.
    pub artifact: Option<&'a dyn Source>,
}

/// What all of an object's jobs read.
#[derive(Clone, Copy)]
pub struct Shared<'a> {
    pub reference: Option<&'a dyn Source>,
    pub inputs: Option<&'a dyn Source>,
}

/// The values of a job's outputs, sample after sample.
pub struct Outputs {
    held: Totals,
    samples: usize,
    /// By node, the value of each constant.
    numbers: Vec<f64>,
}

impl Outputs {
    pub fn of(&self, node: NodeId, sample: usize) -> &[f64] {
        let values = &self.held[node];
        let size = values.len() / self.samples;
        &values[sample * size..][..size]
    }

    fn followed_by(mut self, later: Self) -> Self {
        self.held.iter_mut().zip(later.held).for_each(|(values, more)| values.extend(more));
        Self { samples: self.samples + later.samples, ..self }
    }
}

pub type JobResult = Result<Outputs, (Origin, ReadError)>;

/// One thread's buffers.
#[derive(Default)]
pub struct Interpreter {
    artifact: BlockReader,
    reference: BlockReader,
    inputs: BlockReader,
    registers: Registers,
}

impl Interpreter {
    /// A batch is as large as one file's chunks need. Jobs with larger blocks take it in parts.
    pub fn run(
        &mut self,
        plan: &Plan,
        budget: MemoryBudget,
        shared: Shared,
        jobs: &[Job],
        samples: &[usize],
    ) -> Vec<JobResult> {
        if jobs.iter().all(|job| job.schedule.together >= samples.len()) {
            return self.run_together(plan, budget, shared, jobs, samples);
        }
        let mut outcomes = jobs.iter().map(|_| None).collect_vec();
        for group in cut_alike(jobs) {
            let alike = group.iter().map(|&index| jobs[index]).collect_vec();
            let together = alike.iter().map(|job| job.schedule.together).max().unwrap_or(1);
            for part in samples.chunks(together) {
                let found = self.run_together(plan, budget, shared, &alike, part);
                for (&index, later) in group.iter().zip(found) {
                    outcomes[index] = Some(match outcomes[index].take() {
                        Some(Ok(earlier)) => {
                            later.map(|later| Outputs::followed_by(earlier, later))
                        }
                        earlier => earlier.unwrap_or(later),
                    });
                }
            }
        }
        outcomes.into_iter().flatten().collect()
    }

    fn run_together(
        &mut self,
        plan: &Plan,
        budget: MemoryBudget,
        shared: Shared,
        jobs: &[Job],
        samples: &[usize],
    ) -> Vec<JobResult> {
        // Jobs that cut a sample alike go through it together, and share each block of the
        // reference while it is in cache. But a second look at the data should not read it again:
        // then a sample that fits is kept whole, and the jobs go one at a time.
        let fits = budget.holds(plan, samples.len());
        let one_at_a_time = fits && jobs.iter().any(|job| job.schedule.passes.len() > 2);
        let groups = match one_at_a_time {
            true => (0..jobs.len()).map(|index| vec![index]).collect(),
            false => cut_alike(jobs),
        };
        let needed_again =
            groups.iter().skip(1).flatten().any(|&job| jobs[job].schedule.reads_reference);
        let keep = |otherwise| if one_at_a_time { Keep::SampleAndCopies } else { otherwise };
        self.reference.start(keep(if fits && needed_again { Keep::Sample } else { Keep::Block }));
        self.inputs.start(if fits { Keep::Parts } else { Keep::Block });

        let start = |job: &Job| {
            let numbers = BatchJob { plan, shared, job, samples }.numbers()?;
            Ok(Outputs {
                held: job.schedule.empty(plan, samples.len()),
                samples: samples.len(),
                numbers,
            })
        };
        let mut outcomes: Vec<JobResult> = jobs.iter().map(start).collect();
        for group in groups {
            self.artifact.start(keep(Keep::Block));
            let passes =
                group.iter().map(|&job| jobs[job].schedule.passes.len()).max().unwrap_or(0);
            let blocks = blocks::all(plan, &jobs[group[0]].schedule.block);
            for (pass, block) in
                (0..passes).cartesian_product(blocks.iter().map(Some).chain([None]))
            {
                checkpoint();
                self.reference.move_on();
                self.inputs.move_on();
                for &index in &group {
                    self.artifact.move_on();
                    let (job, outcome) = (&jobs[index], &mut outcomes[index]);
                    let (Some(pass), Ok(outputs)) = (job.schedule.passes.get(pass), &mut *outcome)
                    else {
                        continue;
                    };
                    let batch = BatchJob { plan, shared, job, samples };
                    self.registers.numbers.clone_from(&outputs.numbers);
                    if let Err(fault) = self.step(batch, pass, block, &mut outputs.held) {
                        *outcome = Err(fault);
                    }
                }
            }
        }
        outcomes
    }

    /// Reads and sweeps one block, or with no block finishes the pass.
    fn step(
        &mut self,
        batch @ BatchJob { plan, job, samples, .. }: BatchJob,
        pass: &Pass,
        block: Option<&GridRegion>,
        held: &mut Totals,
    ) -> Result<(), (Origin, ReadError)> {
        if block.is_none() {
            for finisher in &pass.finishers {
                finisher.run(plan, samples.len(), held, &mut self.registers);
            }
            return Ok(());
        }
        let sweeps = pass.sweeps.iter();
        let pieces = sweeps.flat_map(|sweep| repeat(sweep).zip(sweep.domain.pieces(plan, block)));
        let pieces = pieces.collect_vec();
        let needs = pieces.iter().flat_map(|(sweep, piece)| sweep.needs(plan, piece)).collect_vec();
        for (origin, reader) in [
            (Origin::Reference, &mut self.reference),
            (Origin::Input, &mut self.inputs),
            (Origin::Answer, &mut self.artifact),
        ] {
            let needs = needs.iter().filter(|need| batch.origin_of(need.origin) == origin);
            let needs = needs.cloned().collect_vec();
            if !needs.is_empty() {
                let load = |source| reader.load(plan, source, samples, needs, &job.schedule.order);
                batch.source(origin).and_then(load).map_err(|fault| (origin, fault))?;
            }
        }
        let find = |need: Need| {
            let reader = match batch.origin_of(need.origin) {
                Origin::Answer => &self.artifact,
                Origin::Reference => &self.reference,
                Origin::Input => &self.inputs,
            };
            reader.find(&need, &job.schedule.order)
        };
        for (sweep, piece) in &pieces {
            sweep.run(plan, piece, samples.len(), &find, held, &mut self.registers);
        }
        Ok(())
    }
}

/// The jobs' places, grouped by the shape of their blocks.
fn cut_alike(jobs: &[Job]) -> Vec<Vec<usize>> {
    let block = |&index: &usize| jobs[index].schedule.block;
    let shapes = (0..jobs.len()).map(|index| block(&index)).unique();
    shapes.map(|shape| (0..jobs.len()).filter(|index| block(index) == shape).collect()).collect()
}

/// One job on one batch of samples.
#[derive(Clone, Copy)]
struct BatchJob<'a> {
    plan: &'a Plan,
    shared: Shared<'a>,
    job: &'a Job<'a>,
    samples: &'a [usize],
}

impl<'a> BatchJob<'a> {
    /// The reference is its own answer.
    fn origin_of(self, origin: Origin) -> Origin {
        if origin == Origin::Answer && self.job.artifact.is_none() {
            Origin::Reference
        } else {
            origin
        }
    }

    fn source(self, origin: Origin) -> Result<&'a dyn Source, ReadError> {
        let source = match origin {
            Origin::Answer => self.job.artifact,
            Origin::Reference => self.shared.reference,
            Origin::Input => self.shared.inputs,
        };
        source.ok_or_else(|| ReadError::of_file("there is nothing to read this from"))
    }

    /// By node, each constant. A threshold is rounded as the values that it is compared with were.
    fn numbers(self) -> Result<Vec<f64>, (Origin, ReadError)> {
        let mut numbers = vec![0.0; self.plan.nodes.len()];
        for &node in &self.job.schedule.numbers {
            let Op::Number { value, like } = self.plan.nodes[node].op else { continue };
            numbers[node] = value.0;
            let Some((origin, field)) = like else { continue };
            let origin = self.origin_of(origin);
            let encodings =
                self.samples.iter().map(|&sample| self.source(origin)?.encoding(field, sample));
            let rounded = encodings.dedup().map_ok(|encoding| encoding.as_read(value.0)).dedup();
            let unlike = |_| ReadError::of_sample("these samples must be read one by one");
            numbers[node] =
                rounded.exactly_one().map_err(unlike).flatten().map_err(|fault| (origin, fault))?;
        }
        Ok(numbers)
    }
}
