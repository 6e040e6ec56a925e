//! The references from which one object's controls are made.

use common::random::Stream;
use engine::{BadSample, Evaluator, MeasurementTable, MemoryBudget, Shared, Source};
use itertools::Itertools;
use lang::plan::{Origin, Plan};
use rayon::prelude::*;

use super::forge::{Forgery, Moments, Recipe, Shelf, Survey};
use crate::study::{Role, Subject};

/// The most references that are read for one object.
const MOST_SOURCES: usize = 512;

/// With fewer sources than this, none can be spared for calibration alone.
const FEWEST_TO_DIVIDE: usize = 4;

pub(crate) struct Stock<'a> {
    pub(super) subject: &'a Subject,
    pub(super) reference: Shelf<'a>,
    pub(super) inputs: &'a dyn Source,
    /// One fit or validation sample from each group, less any that repeats another.
    pub(super) sources: Vec<usize>,
    pub(super) truths: MeasurementTable,
    /// By field. With no sources, they are those of the ranked references.
    pub(super) moments: Vec<Moments>,
    pub(super) account: Account,
}

/// How many groups an object's controls rest on.
#[derive(Clone, Copy, Default)]
pub(crate) struct Account {
    /// In the fit and validation roles.
    pub available: usize,
    pub read: usize,
    pub distinct: usize,
    /// Of the distinct ones, those that serve calibration alone.
    pub set_aside: usize,
}

impl<'a> Stock<'a> {
    pub fn gather(
        subject: &'a Subject,
        reference: &'a dyn Source,
        inputs: &'a dyn Source,
    ) -> Result<Self, BadSample> {
        let schema = &subject.object.schema;
        let mut sources = one_of_each_group(subject, [Role::Fit, Role::Validation]);
        let available = sources.len();
        sources.truncate(MOST_SOURCES);
        let read = sources.len();
        let truths = truths(subject, reference, inputs, &sources)?;
        let reference = Shelf::new(schema, reference);

        let mut surveys = survey(&reference, &sources)?;
        let claims = subject.object.applicable().count();
        // Equal answers with other inputs are different samples, if a claim can tell them apart.
        let identity = |(sample, survey): &(usize, &Survey)| {
            let truth = |claim| truths.column(claim).truth(*sample).to_bits();
            (survey.fingerprint, (0..claims).map(truth).collect_vec())
        };
        let distinct = sources.into_iter().zip(&surveys).unique_by(identity);
        let sources = distinct.map(|(sample, _)| sample).collect_vec();
        if sources.is_empty() {
            let ranked = one_of_each_group(subject, Role::JUDGED);
            surveys = survey(&reference, &ranked[..ranked.len().min(MOST_SOURCES)])?;
        }
        reference.clear();

        let distinct = sources.len();
        let set_aside = if distinct < FEWEST_TO_DIVIDE { 0 } else { distinct / 3 };
        let account = Account { available, read, distinct, set_aside };
        let moments = Survey::moments(&surveys, schema.fields.len());
        Ok(Self { subject, reference, inputs, sources, truths, moments, account })
    }

    /// The sources of the calibration cases, and those of the judged cases.
    pub(super) fn divided(&self) -> (&[usize], &[usize]) {
        match self.account.set_aside {
            0 => (&self.sources, &self.sources),
            set_aside => self.sources.split_at(set_aside),
        }
    }

    pub(super) fn forge<R: Fn(usize) -> Recipe>(&self, recipe_of: R) -> Forgery<'_, R> {
        Forgery { shelf: &self.reference, moments: &self.moments, recipe_of }
    }
}

/// In a random order.
fn one_of_each_group(subject: &Subject, roles: [Role; 2]) -> Vec<usize> {
    let mut samples = roles.map(|role| subject.samples.of(role)).concat();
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
    let evaluator = Evaluator::new(&plan, MemoryBudget::default(), shared, vec![]);
    let (truths, _) = evaluator.tables(&samples, false, subject.reference.ids.len())?;
    for (claim, contract) in subject.object.applicable().enumerate() {
        if let Some(&sample) = samples.iter().find(|&&at| truths.column(claim).get(at).is_err()) {
            let fault = format!("the coordinate of `{}` is NaN or infinite", contract.claim);
            return Err(BadSample {
                origin: Origin::Reference,
                sample,
                fault: common::ReadError::of_sample(fault),
            });
        }
    }
    Ok(truths)
}

fn survey(reference: &Shelf, samples: &[usize]) -> Result<Vec<Survey>, BadSample> {
    let of_sample = |&sample: &usize| {
        let bad = |fault| BadSample { origin: Origin::Reference, sample, fault };
        Survey::of(reference, sample).map_err(bad)
    };
    // Collected in two steps, so that the fault reported is the first on any number of threads.
    samples.par_iter().map(of_sample).collect::<Vec<_>>().into_iter().collect()
}
