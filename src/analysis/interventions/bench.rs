//! Manipulates a run for one claim, and judges it again.
//!
//! Calibration and evaluation samples are changed by one rule, which looks at no other sample. So
//! they stay exchangeable, and the radius that is calibrated afresh keeps its guarantee.

use common::ReadError;
use engine::{BadSample, Evaluator, MeasurementTable, MemoryBudget, Rows, Shared, Source};
use itertools::Itertools;
use lang::plan::Plan;

use super::manipulation::{Manipulation, Target};
use super::rescaled::{Rescaled, Rescaling};
use crate::evidence::{Predictions, Sample, Scores};
use crate::ranking;
use crate::study::{Role, Study, Subject};
use crate::trial::{Audited, Trial};

/// One manipulation of one run, for one claim.
pub(crate) struct Case<'a> {
    pub(super) original: &'a Audited<'a>,
    pub(super) manipulation: Manipulation,
    /// Or why it does not apply.
    pub(super) result: Result<Changes, &'static str>,
}

pub(super) struct Changes {
    /// By evaluation sample.
    pub samples: Vec<Change>,
    /// How many samples were left as they were, since the change would have made them invalid.
    pub infeasible: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Change {
    /// Not finite if the sample was changed, and lacks a q before or after.
    pub delta_q: f64,
    /// W, before and after.
    pub supported: [bool; 2],
}

/// One object, set up for manipulations.
pub(crate) struct Bench<'a> {
    study: &'a Study,
    subject: &'a Subject,
    truths: &'a MeasurementTable,
    reference: &'a dyn Source,
    inputs: &'a dyn Source,
    plan: Plan,
    /// The calibration and evaluation samples, ascending.
    pub samples: Vec<usize>,
}

impl<'a> Bench<'a> {
    pub fn new(
        study: &'a Study,
        subject: &'a Subject,
        truths: &'a MeasurementTable,
        [reference, inputs]: [&'a dyn Source; 2],
    ) -> Self {
        let samples = Role::JUDGED.iter().flat_map(|&role| subject.samples.positions(role));
        let (plan, samples) = (Plan::of_object(&subject.object), samples.sorted().collect());
        Self { study, subject, truths, reference, inputs, plan, samples }
    }

    /// A case for each manipulation. `artifact` is the file of the original's run.
    pub fn cases<'o>(
        &self,
        original: &'o Audited<'o>,
        target: &Target,
        artifact: &Result<&dyn Source, ReadError>,
    ) -> Result<Vec<Case<'o>>, BadSample> {
        let mirrored = self.measure_rescaled(artifact, target, Rescaling::Mirror)?;
        let has_less_room = |sample: usize| {
            let Trial { criterion, sets, verdicts, .. } = &original.trial;
            let room = |families: Predictions| families.critical_radius(sample, &sets.focal);
            room(Predictions::of(*criterion, &mirrored)) < room(verdicts.predictions)
        };
        let mut cases = vec![];
        for manipulation in Manipulation::ALL {
            let result = match (target.obstacle(manipulation), manipulation) {
                (Some(obstacle), _) => Err(obstacle),
                (_, Manipulation::Concentrate) => {
                    Ok(self.replaced(original, &self.concentrated(artifact, target)?, |_| true))
                }
                (_, Manipulation::Oppose) => Ok(self.replaced(original, &mirrored, has_less_room)),
                (_, Manipulation::ReverseBias) => Ok(self.replaced(original, &mirrored, |_| true)),
                (_, Manipulation::Widen) => Ok(self.widened(original)),
            };
            cases.push(Case { original, manipulation, result });
        }
        Ok(cases)
    }

    fn concentrated(
        &self,
        artifact: &Result<&dyn Source, ReadError>,
        target: &Target,
    ) -> Result<MeasurementTable, BadSample> {
        let frames = &target.split_frames;
        let plan = Plan::of_frame_shares(&target.footprint, frames);
        let shares = self.measure(&plan, artifact.clone())?;
        self.measure_rescaled(artifact, target, Rescaling::Concentrate { frames, shares: &shares })
    }

    fn measure_rescaled(
        &self,
        artifact: &Result<&dyn Source, ReadError>,
        target: &Target,
        rescaling: Rescaling,
    ) -> Result<MeasurementTable, BadSample> {
        let (reference, footprint) = (self.reference, &target.footprint);
        match *artifact {
            Ok(artifact) => self
                .measure(&self.plan, Ok(&Rescaled { artifact, reference, footprint, rescaling })),
            Err(_) => self.measure(&self.plan, artifact.clone()),
        }
    }

    fn measure(
        &self,
        plan: &Plan,
        artifact: Result<&dyn Source, ReadError>,
    ) -> Result<MeasurementTable, BadSample> {
        let shared = Shared { reference: Some(self.reference), inputs: Some(self.inputs) };
        let evaluator = Evaluator::new(plan, MemoryBudget::default(), shared, vec![artifact]);
        let len = self.subject.reference.ids.len();
        Ok(evaluator.tables(&self.samples, plan.accuracy.is_some(), len)?.1.remove(0))
    }

    /// Judges the run with the rows of `altered` in the place of its own, where they are `wanted`.
    /// An invalid sample stays invalid, and a valid one valid.
    fn replaced(
        &self,
        original: &Audited,
        altered: &MeasurementTable,
        wanted: impl Fn(usize) -> bool,
    ) -> Changes {
        let (object, criterion) = (&self.subject.object, original.trial.criterion);
        let [before, after] = [original.artifact, altered]
            .map(|own| Scores::new(object, criterion, own, self.truths));
        let (taken, infeasible): (Vec<_>, Vec<_>) = (self.samples.iter().copied())
            .filter(|&sample| before.get(sample).is_finite() && wanted(sample))
            .partition(|&sample| after.get(sample).is_finite());

        let table = self.blend(original.artifact, altered, &taken);
        let changed = Audited::new(self.retrial(original, &table), &table, self.truths);
        let samples = changes(original, &changed, |sample| taken.binary_search(&sample).is_ok());
        Changes { samples, infeasible: infeasible.len() }
    }

    /// The rows of `altered` for the `taken` samples, and those of `original` for the rest.
    fn blend(
        &self,
        original: &MeasurementTable,
        altered: &MeasurementTable,
        taken: &[usize],
    ) -> MeasurementTable {
        let mut table = MeasurementTable::new(self.subject.reference.ids.len(), original.columns());
        for rows in original.records(&self.samples).chain(altered.records(taken)) {
            table.insert(rows);
        }
        // Records leave out what could not be read.
        for &sample in &self.samples {
            if let Some(fault) = original.fault(sample) {
                table.insert(Rows::unread(&[sample], original.columns(), fault));
            }
        }
        table
    }

    fn widened(&self, original: &Audited) -> Changes {
        let factor = self.study.comparisons.analysis.widening.0;
        let mut trial = self.retrial(original, original.artifact);
        trial.verdicts.widen(factor);
        let changed = Audited::new(trial, original.artifact, self.truths);
        Changes { samples: changes(original, &changed, |_| false), infeasible: 0 }
    }

    /// The original's run and claim, calibrated on a table.
    fn retrial<'t>(&'t self, original: &'t Audited, table: &'t MeasurementTable) -> Trial<'t> {
        original.trial.again(original.trial.criterion, table, self.truths)
    }
}

/// A sample that was not altered adds nothing to ΔQ, whether or not it has a q.
fn changes(before: &Audited, after: &Audited, is_altered: impl Fn(usize) -> bool) -> Vec<Change> {
    let change = |sample: &Sample| {
        let [q_before, w_before] = ranking::outcome(&[before], sample);
        let [q_after, w_after] = ranking::outcome(&[after], sample);
        Change {
            delta_q: if is_altered(sample.position) { q_after - q_before } else { 0.0 },
            supported: [w_before, w_after].map(|w| w == 1.0),
        }
    };
    before.trial.samples().iter().map(change).collect()
}
