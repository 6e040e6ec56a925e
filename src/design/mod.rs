//! What each claim can expect, from the validation role alone. Of the other roles it knows only
//! how many groups they have.

mod outlook;
mod truths;

use engine::MeasurementTable;
use itertools::Itertools;
use lang::contract::{Contract, Criterion, Object};
pub(crate) use outlook::Outlook;
use truths::Truths;

use crate::controls::{Demand, RISK};
use crate::evidence::Sample;
use crate::study::{Method, Role, Study, Subject};

/// An object's measurements of its validation samples.
pub(crate) struct Validation {
    pub reference: MeasurementTable,
    /// By run.
    pub artifacts: Vec<HeldRows>,
}

pub(crate) struct HeldRows {
    pub table: MeasurementTable,
    /// The positions of the validation samples that the file holds, ascending.
    pub held: Vec<usize>,
}

/// One stratum of one contract, under its primary standard.
pub(crate) struct Forecast<'a> {
    pub object: &'a Object,
    pub contract: &'a Contract,
    pub stratum: &'a str,
    /// Absent with no validation samples.
    pub truths: Option<Truths>,
    pub calibration_groups: usize,
    pub groups_needed: usize,
    /// What one draw of the calibration groups in twenty falls below, if they give a region.
    pub coverage_at_worst: Option<f64>,
    pub outlooks: Vec<Outlook<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) enum Finding {
    NoValidation,
    AlwaysTrue,
    AlwaysFalse,
    InTheGap,
    TooWide,
    TooFewGroups,
}

impl Finding {
    pub fn name(self) -> &'static str {
        match self {
            Self::NoValidation => "no-validation",
            Self::AlwaysTrue => "always-true",
            Self::AlwaysFalse => "always-false",
            Self::InTheGap => "in-the-gap",
            Self::TooWide => "too-wide",
            Self::TooFewGroups => "too-few-groups",
        }
    }
}

/// By contract, and then by stratum. A stratum with nothing to judge is left out.
pub(crate) fn forecasts<'a>(
    study: &'a Study,
    subject: &'a Subject,
    validation: &Validation,
) -> Vec<Forecast<'a>> {
    let mut forecasts = vec![];
    for criterion in subject.object.criteria().into_iter().filter(|own| own.is_primary) {
        let strata = subject.samples.strata(criterion.contract);
        let [validating, calibrating, judged] =
            [Role::Validation, Role::Calibration, Role::Evaluation]
                .map(|role| strata.divide(subject.samples.of(role)));
        for index in judged.iter().positions(|samples| !samples.is_empty()) {
            let stratum = Stratum {
                subject,
                criterion,
                name: &strata.names[index],
                samples: &validating[index],
                calibration_groups: groups(&calibrating[index]),
            };
            forecasts.push(stratum.forecast(&study.methods, validation));
        }
    }
    forecasts
}

struct Stratum<'a, 's> {
    subject: &'a Subject,
    criterion: Criterion<'a>,
    name: &'a str,
    /// Those of the validation role.
    samples: &'s [Sample],
    calibration_groups: usize,
}

impl<'a> Stratum<'a, '_> {
    fn forecast(&self, methods: &'a [Method], validation: &Validation) -> Forecast<'a> {
        let Criterion { contract, standard, coordinate_column, .. } = self.criterion;
        let (demand, truths) =
            (Demand::of(standard), validation.reference.column(coordinate_column));
        let has_region = self.has_enough_groups() && standard.conformal().is_some();
        let entered = self.subject.runs.iter().map(|run| run.method).unique();
        let outlook = |index: usize| Outlook {
            method: &methods[index],
            expected: outlook::expected(self, index, validation),
        };
        Forecast {
            object: &self.subject.object,
            contract,
            stratum: self.name,
            truths: Truths::of(self.samples, truths, contract.resolved_sets()),
            calibration_groups: self.calibration_groups,
            groups_needed: demand.groups_needed(),
            coverage_at_worst: has_region
                .then(|| demand.coverage_at_worst(self.calibration_groups, RISK)),
            outlooks: entered.map(outlook).collect(),
        }
    }

    fn has_enough_groups(&self) -> bool {
        self.calibration_groups >= self.criterion.standard.groups_needed()
    }
}

impl Forecast<'_> {
    pub fn findings(&self) -> Vec<Finding> {
        let level = Demand::of(self.contract.primary()).level();
        let truths = self.truths.as_ref();
        let tests = [
            (Finding::NoValidation, truths.is_none()),
            // The region of a constant guess must hold the level's share of the truths, so it can
            // fit in the focal set exactly when that set does.
            (Finding::AlwaysTrue, truths.is_some_and(|own| own.focal.value >= level)),
            (Finding::AlwaysFalse, truths.is_some_and(|own| own.outside >= level)),
            (Finding::InTheGap, truths.is_some_and(|own| own.neither > 0.5)),
            (Finding::TooWide, self.is_too_narrow_for_every_method()),
            (Finding::TooFewGroups, self.calibration_groups < self.groups_needed),
        ];
        tests.into_iter().filter(|&(_, holds)| holds).map(|(finding, _)| finding).collect()
    }

    fn is_too_narrow_for_every_method(&self) -> bool {
        let focal = &self.contract.resolved_sets().focal;
        let mut expected = self.outlooks.iter().filter_map(|outlook| outlook.expected.as_ref());
        let narrowest = expected.clone().filter_map(|own| own.width).reduce(f64::min);
        // Regions that vary in width may fit now and then.
        narrowest.is_some_and(|width| width > focal.upper.at - focal.lower.at)
            && expected.all(|own| own.support == 0.0)
    }
}

fn groups(samples: &[Sample]) -> usize {
    samples.iter().map(|sample| sample.group).unique().count()
}
