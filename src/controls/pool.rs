//! The references from which one object's controls are made.

use common::ReadError;
use common::random::Stream;
use engine::{BadSample, MeasurementTable, Shared, Source, evaluate};
use itertools::Itertools;
use lang::plan::{Origin, Plan};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::synthetic::{Moments, ReadCache, Recipe, SampleSummary, SyntheticSource};
use crate::study::{Role, Subject};

/// The most references that are read for one object.
const MOST_SOURCES: usize = 512;

/// With fewer sources than this, none can be spared for calibration alone.
const FEWEST_TO_DIVIDE: usize = 4;

pub(crate) struct ReferencePool<'a> {
    pub(super) subject: &'a Subject,
    pub(super) reference: ReadCache<'a>,
    pub(super) inputs: &'a dyn Source,
    /// One fit or validation sample from each group, less any that repeats another.
    pub(super) sources: Vec<usize>,
    pub(super) truths: MeasurementTable,
    /// The moments of each field. With no sources, they are those of the ranked references.
    pub(super) moments: Vec<Moments>,
    pub(super) counts: SourcesRecord,
}

/// The fit and validation groups of one object, from which the oracle's cases are made.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SourcesRecord {
    pub object: String,
    pub groups: usize,
    pub read: usize,
    pub distinct: usize,
    /// How many of the distinct ones serve calibration alone.
    pub set_aside: usize,
    /// The object whose references serve as the task-swapped artifacts.
    pub swapped_with: Option<String>,
}

impl<'a> ReferencePool<'a> {
    pub fn gather(
        subject: &'a Subject,
        reference: &'a dyn Source,
        inputs: &'a dyn Source,
    ) -> Result<Self, BadSample> {
        let schema = &subject.object.schema;
        let mut sources = one_of_each_group(subject, [Role::Fit, Role::Validation]);
        let groups = sources.len();
        sources.truncate(MOST_SOURCES);
        let read = sources.len();
        let truths = truths(subject, reference, inputs, &sources)?;
        let reference = ReadCache::new(schema, reference);

        let mut summaries = summarise(&reference, &sources)?;
        let claims = subject.object.applicable().count();
        // Equal answers with other inputs are different samples, if a claim can tell them apart.
        let identity = |(sample, summary): &(usize, &SampleSummary)| {
            let truth = |claim| truths.column(claim).truth(*sample).to_bits();
            (summary.fingerprint, (0..claims).map(truth).collect_vec())
        };
        let distinct = sources.into_iter().zip(&summaries).unique_by(identity);
        let sources = distinct.map(|(sample, _)| sample).collect_vec();
        if sources.is_empty() {
            let ranked = one_of_each_group(subject, Role::JUDGED);
            summaries = summarise(&reference, &ranked[..ranked.len().min(MOST_SOURCES)])?;
        }
        reference.clear();

        let distinct = sources.len();
        let set_aside = if distinct < FEWEST_TO_DIVIDE { 0 } else { distinct / 3 };
        let object = subject.object.name.clone();
        let counts =
            SourcesRecord { object, groups, read, distinct, set_aside, swapped_with: None };
        let moments = SampleSummary::moments(&summaries, schema.fields.len());
        Ok(Self { subject, reference, inputs, sources, truths, moments, counts })
    }

    /// The sources of the calibration cases, and those of the judged cases.
    pub(super) fn divided(&self) -> (&[usize], &[usize]) {
        match self.counts.set_aside {
            0 => (&self.sources, &self.sources),
            set_aside => self.sources.split_at(set_aside),
        }
    }

    pub(super) fn synthesise<R: Fn(usize) -> Recipe>(
        &self,
        recipe_of: R,
    ) -> SyntheticSource<'_, R> {
        SyntheticSource { cache: &self.reference, moments: &self.moments, recipe_of }
    }
}

/// One sample of each group of these roles, in a random order.
fn one_of_each_group(subject: &Subject, roles: [Role; 2]) -> Vec<usize> {
    let mut samples = roles.map(|role| subject.samples.unshifted(role)).concat();
    Stream::new(0, 0).shuffle(&mut samples);
    // A group's chance of coming early must not grow with its size.
    let firsts = samples.iter().unique_by(|sample| sample.group);
    let mut positions = firsts.map(|sample| sample.position).collect_vec();
    Stream::new(0, 1).shuffle(&mut positions);
    positions
}

fn truths(
    subject: &Subject,
    reference: &dyn Source,
    inputs: &dyn Source,
    samples: &[usize],
) -> Result<MeasurementTable, BadSample> {
    let plan = Plan::of_object(&subject.object);
    let shared = Shared { reference: Some(reference), inputs: Some(inputs) };
    let samples = samples.iter().copied().sorted().collect_vec();
    let truths = evaluate(&plan, shared, vec![], &samples)?.reference;
    for (claim, contract) in subject.object.applicable().enumerate() {
        if let Some(&sample) = samples.iter().find(|&&at| truths.column(claim).get(at).is_err()) {
            let fault = format!("the coordinate of `{}` is NaN or infinite", contract.claim);
            let fault = ReadError::of_sample(fault);
            return Err(BadSample { origin: Origin::Reference, sample, fault });
        }
    }
    Ok(truths)
}

fn summarise(reference: &ReadCache, samples: &[usize]) -> Result<Vec<SampleSummary>, BadSample> {
    let of_sample = |&sample: &usize| {
        let bad = |fault| BadSample { origin: Origin::Reference, sample, fault };
        SampleSummary::of(reference, sample).map_err(bad)
    };
    // Collected in two steps, so that the fault reported is the first on any number of threads.
    samples.par_iter().map(of_sample).collect::<Vec<_>>().into_iter().collect()
}
