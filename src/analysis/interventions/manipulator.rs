//! Manipulates a run for one claim, and judges it again.
//!
//! Calibration and evaluation samples are changed by one rule, which looks at no other sample. So
//! they stay exchangeable, and the radius that is calibrated afresh keeps its guarantee.

use common::ReadResult;
use engine::{BadSample, MeasurementTable, Shared, Source, evaluate};
use itertools::Itertools;
use lang::plan::Plan;

use super::manipulation::{ManipulatedClaim, Manipulation};
use super::rescaled::{Rescaled, Rescaling};
use crate::analysis::judged::JudgedStudy;
use crate::evidence::{Predictions, Sample, Scores};
use crate::ranking;
use crate::study::{Role, Subject};
use crate::trial::{Audited, Trial};

/// One manipulation of one run, for one claim.
pub(crate) struct ManipulatedTrial<'a> {
    pub(super) original: &'a Trial<'a>,
    pub(super) manipulation: Manipulation,
    /// What it changed, or why it does not apply.
    pub(super) changes: Result<TrialChanges, &'static str>,
}

pub(super) struct TrialChanges {
    /// The change in each evaluation sample.
    pub samples: Vec<SampleChange>,
    /// How many samples were left as they were, since the change would have made them invalid.
    pub infeasible: usize,
}

#[derive(Clone, Copy)]
pub(super) struct SampleChange {
    /// Not finite if the sample was changed, and lacks a q before or after.
    pub delta_q: f64,
    /// W, before and after.
    pub supported: [bool; 2],
}

/// One subject, set up for manipulations.
pub(crate) struct Manipulator<'a, 's> {
    judged: &'a JudgedStudy<'a>,
    subject: &'a Subject,
    reference: &'s dyn Source,
    inputs: &'s dyn Source,
    plan: Plan,
    /// One for each applicable contract.
    claims: Vec<ManipulatedClaim<'a>>,
    /// The calibration and evaluation samples, ascending.
    pub samples: Vec<usize>,
}

impl<'a, 's> Manipulator<'a, 's> {
    pub fn new(
        judged: &'a JudgedStudy<'a>,
        subject: &'a Subject,
        reference: &'s dyn Source,
        inputs: &'s dyn Source,
    ) -> Self {
        let object = &subject.object;
        let claims = object.applicable().map(|claim| ManipulatedClaim::new(&object.schema, claim));
        let samples = Role::JUDGED.iter().flat_map(|&role| subject.samples.positions(role));
        let (claims, samples) = (claims.collect(), samples.sorted().collect());
        Self { judged, subject, reference, inputs, plan: Plan::of_object(object), claims, samples }
    }

    /// The trials of the subject that some leaderboard ranks.
    pub fn originals(&self) -> Vec<&'a Audited<'a>> {
        let JudgedStudy { boards, trials, .. } = self.judged;
        let is_ranked =
            |audited: &&Audited| boards.iter().any(|(scope, _)| scope.admits(&audited.trial));
        let all = self.subject.runs.iter().flat_map(|run| trials.of_run(self.subject, run.id));
        all.filter(is_ranked).collect()
    }

    /// Every manipulation of a trial. `artifact` is the file of its run.
    pub fn manipulate(
        &self,
        original: &'a Audited<'a>,
        artifact: &ReadResult<&dyn Source>,
    ) -> Result<Vec<ManipulatedTrial<'a>>, BadSample> {
        let trial = &original.trial;
        let claim = &self.claims[trial.criterion.coordinate_column];
        let (reference, footprint) = (self.reference, &claim.footprint);
        let measure_rescaled = |rescaling: Rescaling| match *artifact {
            Ok(artifact) => self
                .measure(&self.plan, Ok(&Rescaled { artifact, reference, footprint, rescaling })),
            Err(_) => self.measure(&self.plan, artifact.clone()),
        };
        let mirrored = measure_rescaled(Rescaling::Mirror)?;
        let has_less_room = |sample: usize| {
            let room = |side: Predictions| side.critical_radius(sample, &trial.sets.focal);
            room(Predictions::of(trial.criterion, &mirrored)) < room(trial.verdicts.predictions)
        };
        let mut all = vec![];
        for manipulation in Manipulation::ALL {
            let changes = match (claim.obstacle(manipulation), manipulation) {
                (Some(obstacle), _) => Err(obstacle),
                (_, Manipulation::Concentrate) => {
                    let frames = &claim.split_frames;
                    let plan = Plan::of_frame_shares(footprint, frames);
                    let shares = &self.measure(&plan, artifact.clone())?;
                    let altered = measure_rescaled(Rescaling::Concentrate { frames, shares })?;
                    Ok(self.replace_rows(original, &altered, |_| true))
                }
                (_, Manipulation::Oppose) => {
                    Ok(self.replace_rows(original, &mirrored, has_less_room))
                }
                (_, Manipulation::ReverseBias) => {
                    Ok(self.replace_rows(original, &mirrored, |_| true))
                }
                (_, Manipulation::Widen) => {
                    let widening = self.judged.study.comparisons.analysis.widening.0;
                    let samples = self.changes(original, original.artifact, &[], widening);
                    Ok(TrialChanges { samples, infeasible: 0 })
                }
            };
            all.push(ManipulatedTrial { original: trial, manipulation, changes });
        }
        Ok(all)
    }

    fn measure(
        &self,
        plan: &Plan,
        artifact: ReadResult<&dyn Source>,
    ) -> Result<MeasurementTable, BadSample> {
        let shared = Shared { reference: Some(self.reference), inputs: Some(self.inputs) };
        Ok(evaluate(plan, shared, vec![artifact], &self.samples)?.artifacts.remove(0))
    }

    /// Judges the run with its `wanted` rows taken from `altered`. An invalid sample stays invalid,
    /// and a valid one valid.
    fn replace_rows(
        &self,
        original: &Audited,
        altered: &MeasurementTable,
        wanted: impl Fn(usize) -> bool,
    ) -> TrialChanges {
        let truths = &self.judged.trials.measured[self.subject.id].reference;
        let [before, after] = [original.artifact, altered]
            .map(|rows| Scores::new(&self.subject.object, original.trial.criterion, rows, truths));
        let (taken, infeasible): (Vec<_>, Vec<_>) = (self.samples.iter().copied())
            .filter(|&sample| before.get(sample).is_finite() && wanted(sample))
            .partition(|&sample| after.get(sample).is_finite());
        let mut table = original.artifact.clone();
        altered.records(&taken).for_each(|rows| table.insert(rows));
        let samples = self.changes(original, &table, &taken, 1.0);
        TrialChanges { samples, infeasible: infeasible.len() }
    }

    /// Judges the run again on `table`. Only the `altered` samples add to ΔQ, so the others need no q.
    fn changes(
        &self,
        before: &Audited,
        table: &MeasurementTable,
        altered: &[usize],
        widening: f64,
    ) -> Vec<SampleChange> {
        let after = self.judged.trials.again(before, before.trial.criterion, table, widening);
        let change = |sample: &Sample| {
            let [q_before, w_before] = ranking::outcome(&[before], sample);
            let [q_after, w_after] = ranking::outcome(&[&after], sample);
            let delta_q =
                altered.binary_search(&sample.position).map_or(0.0, |_| q_after - q_before);
            SampleChange { delta_q, supported: [w_before, w_after].map(|w| w == 1.0) }
        };
        before.trial.samples().iter().map(change).collect()
    }
}
