//! What is explained: one sample of one run, under one standard.

use engine::MeasurementTable;
use itertools::Itertools;
use lang::contract::{Contract, Criterion, Standard};

use super::numbers::NumberFormat;
use crate::document::unbroken;
use crate::evidence::{Audit, Calibration, Ruling, Sample, Verdict, audit};
use crate::study::{Role, Run, Study, Subject};
use crate::trial::{Audited, Trial, trials};

/// One run's measurements for one claim. They hold the calibration samples and the sample to be
/// explained; under selection, the artifact has a row for every evaluation sample.
#[derive(Clone, Copy)]
pub(crate) struct Evidence<'a> {
    pub study: &'a Study,
    pub subject: &'a Subject,
    pub contract: &'a Contract,
    pub run: &'a Run,
    pub artifact: &'a MeasurementTable,
    pub reference: &'a MeasurementTable,
}

impl<'a> Evidence<'a> {
    /// The sample under each standard of the claim, with the primary one first.
    pub(super) fn cases(&self, sample: Sample) -> Vec<SampleCase<'a>> {
        let Self { study, subject, contract, run, artifact, reference } = *self;
        let case = |trial: Trial<'a>| {
            let audited = Audited::new(trial, artifact, reference);
            let (trial, truth) = (&audited.trial, audited.truths.truth(sample.position));
            let ruling = trial.ruling(&sample);
            let numbers = NumberFormat::telling_apart(contract, &ruling, truth);
            let audit = audit(&ruling, truth, trial.sets);
            SampleCase { evidence: *self, audited, sample, ruling, audit, numbers }
        };
        let trials = trials(study, subject, run, artifact, reference).into_iter();
        trials.filter(|trial| trial.contract.claim == contract.claim).map(case).collect()
    }
}

pub(super) struct SampleCase<'a> {
    pub evidence: Evidence<'a>,
    pub audited: Audited<'a>,
    pub sample: Sample,
    /// The ruling counts only if this is an evaluation sample.
    pub ruling: Ruling<'a>,
    pub audit: Audit,
    pub numbers: NumberFormat,
}

impl<'a> SampleCase<'a> {
    pub fn trial(&self) -> &Trial<'a> {
        &self.audited.trial
    }

    pub fn standard(&self) -> &'a Standard {
        self.trial().criterion.standard
    }

    pub fn standard_name(&self) -> String {
        let name = self.trial().evidence();
        match self.trial().criterion.is_primary {
            true => name,
            false if self.trial().is_native() => format!("{name}, the native track"),
            false => format!("{name}, a secondary standard"),
        }
    }

    pub fn calibration(&self) -> &Calibration {
        self.trial().calibration(&self.sample)
    }

    pub fn radius(&self) -> Option<f64> {
        self.audited.radius_for(&self.sample)
    }

    pub fn weight(&self) -> f64 {
        self.audited.scores.weight(self.sample.position)
    }

    /// The samples of a role in this sample's stratum, and for evaluation in its batch.
    pub fn peers(&self, role: Role) -> Vec<Sample> {
        let (strata, all) = (self.trial().strata, &self.evidence.subject.samples);
        let samples =
            if role == Role::Evaluation { all.batch_of(&self.sample) } else { all.of(role) };
        strata.divide(samples).swap_remove(strata.of(&self.sample))
    }

    /// Each calibration group of the stratum, with its score.
    pub fn group_scores(&self) -> Vec<(usize, f64)> {
        let groups = self.peers(Role::Calibration).into_iter().map(|sample| sample.group).unique();
        groups.zip(self.calibration().scores.iter().copied()).collect()
    }

    /// " in the stratum …", or nothing if the claim has none.
    pub fn in_stratum(&self) -> String {
        let Some(column) = self.evidence.contract.stratum() else { return String::new() };
        let strata = self.trial().strata;
        format!(" in the stratum `{}` of `{column}`", strata.names[strata.of(&self.sample)])
    }

    pub fn id(&self, sample: &Sample) -> &str {
        &self.evidence.subject.reference.ids[sample.position]
    }

    pub fn group_name(&self, group: usize) -> &str {
        &self.evidence.subject.samples.groups[group]
    }

    /// A score or a radius, whose unit a scale divides.
    pub fn score(&self, value: f64) -> String {
        let unit = &self.evidence.contract.coordinate.unit;
        match self.standard().scale() {
            Some(scale) => self.numbers.with_unit(value, &unit.times(&scale.unit.power(-1.0))),
            None => self.numbers.value(value),
        }
    }

    /// The focal set or a complement, by name and ends.
    pub fn set_name(&self, complement: Option<usize>) -> String {
        let sets = self.trial().sets;
        let Some((name, set)) = complement.map(|index| &sets.complements[index]) else {
            return format!("the focal set {}", self.numbers.set(&sets.focal));
        };
        format!("the {} {}", unbroken(&format!("complement `{name}`")), self.numbers.set(set))
    }

    /// The verdict on other measurements, or at another rate of selection.
    pub fn judged_anew(&self, artifact: &MeasurementTable, standard: &Standard) -> Verdict {
        let criterion = Criterion { standard, ..self.trial().criterion };
        let trial = self.trial().again(criterion, artifact, self.evidence.reference);
        trial.ruling(&self.sample).verdict
    }
}
