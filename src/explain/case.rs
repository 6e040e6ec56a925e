//! What is explained: one sample of one run, under one standard.

use engine::MeasurementTable;
use itertools::Itertools;
use lang::contract::{Contract, Standard};

use super::numbers::NumberFormat;
use crate::document::unbroken;
use crate::evidence::{Audit, Calibration, Ruling, Sample, Verdict, audit};
use crate::study::{Role, Run, Study, Subject};
use crate::trial;
use crate::trial::{Audited, Trial};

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
    /// The claim's trials, with that of the primary standard first.
    fn trials(&self) -> Vec<Trial<'a>> {
        let mut trials =
            trial::trials(self.study, self.subject, self.run, self.artifact, self.reference);
        trials.retain(|trial| trial.contract.claim == self.contract.claim);
        trials
    }

    pub(super) fn cases(&self, sample: Sample) -> Vec<SampleCase<'a>> {
        let case = |trial: Trial<'a>| {
            let audited = Audited::new(trial, self.artifact, self.reference);
            let (trial, truth) = (&audited.trial, audited.truths.truth(sample.position));
            let ruling = trial.ruling(&sample);
            let numbers = NumberFormat::telling_apart(self.contract, &ruling, truth);
            let audit = audit(&ruling, truth, trial.sets);
            SampleCase { evidence: *self, audited, sample, ruling, audit, numbers }
        };
        self.trials().into_iter().map(case).collect()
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

    /// The samples of a role in this sample's stratum.
    pub fn peers(&self, role: Role) -> Vec<Sample> {
        let strata = self.trial().strata;
        strata
            .divide(self.evidence.subject.samples.of(role))
            .swap_remove(strata.of_group[self.sample.group])
    }

    /// Each calibration group of the stratum, with its score.
    pub fn group_scores(&self) -> Vec<(usize, f64)> {
        let groups = self.peers(Role::Calibration).into_iter().map(|sample| sample.group).unique();
        groups.zip(self.calibration().scores.iter().copied()).collect()
    }

    /// " in the stratum …", or nothing if the claim has none.
    pub fn in_stratum(&self) -> String {
        let (strata, column) = (self.trial().strata, &self.evidence.contract.stratum);
        let name = &strata.names[strata.of_group[self.sample.group]];
        let phrase =
            column.as_ref().map(|(column, _)| format!(" in the stratum `{name}` of `{column}`"));
        phrase.unwrap_or_default()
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
        match complement.map(|index| &sets.complements[index]) {
            Some((name, set)) => {
                format!(
                    "the {} {}",
                    unbroken(&format!("complement `{name}`")),
                    self.numbers.set(set)
                )
            }
            None => format!("the focal set {}", self.numbers.set(&sets.focal)),
        }
    }

    /// The verdict on other measurements, or at another rate of selection.
    pub fn judged_anew(&self, artifact: &MeasurementTable, selection: &Standard) -> Verdict {
        let criterion = lang::contract::Criterion { standard: selection, ..self.trial().criterion };
        self.trial()
            .again(criterion, artifact, self.evidence.reference)
            .ruling(&self.sample)
            .verdict
    }
}
