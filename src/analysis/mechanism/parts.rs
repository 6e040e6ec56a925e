//! The three parts of a margin, as means over samples.

use engine::Measured;
use itertools::Itertools;
use lang::contract::Contract;
use statrs::statistics::Statistics;

use super::Extras;
use crate::analysis::Locality;
use crate::analysis::recompute::Docket;
use crate::evidence::{Audit, Predictions, Ruling, audit};
use crate::study::{Role, Subject};
use crate::trial::Audited;

/// In the coordinate's unit. The margin is `clearance + directed_error - half_width`.
#[derive(Clone, Copy)]
pub(super) struct Parts {
    pub clearance: f64,
    /// How far the truth lies from the boundary, on either side.
    pub distance: f64,
    pub directed_error: f64,
    pub half_width: f64,
}

/// One method on one contract.
pub(super) struct Margin<'a> {
    pub subject: &'a Subject,
    pub contract: &'a Contract,
    pub method: &'a str,
    /// Absent if no verdict has a region.
    pub parts: Option<Parts>,
    /// The standard deviation of the calibration truths, if they vary.
    pub scale: Option<f64>,
    pub locality: Option<Locality>,
}

impl Parts {
    fn of((ruling, audit): (Ruling, Audit)) -> Option<Self> {
        let (clearance, directed_error) = (audit.clearance?, audit.directed_error?);
        let half_width = ruling.region?.width() / 2.0;
        Some(Self { clearance, distance: clearance.abs(), directed_error, half_width })
    }

    pub fn mean(all: impl IntoIterator<Item = Self>) -> Option<Self> {
        let all = all.into_iter().collect_vec();
        let mean = |part: fn(&Self) -> f64| all.iter().map(part).mean();
        (!all.is_empty()).then(|| Self {
            clearance: mean(|own| own.clearance),
            distance: mean(|own| own.distance),
            directed_error: mean(|own| own.directed_error),
            half_width: mean(|own| own.half_width),
        })
    }

    pub fn on_evaluation(audited: &Audited) -> Option<Self> {
        Self::mean(audited.trial.samples().iter().filter_map(|own| Self::of(audited.audit(own))))
    }

    /// The validation samples of the run in this place, under the trial's radii.
    pub fn on_validation(audited: &Audited, run: usize, rows: &Measured) -> Option<Self> {
        let trial = &audited.trial;
        let families = Predictions::of(trial.criterion, &rows.artifacts[run]);
        let truths = rows.reference.column(trial.criterion.coordinate_column);
        Self::mean(trial.subject.samples.of(Role::Validation).iter().filter_map(|sample| {
            let ruling = trial.verdicts.ruling_on(families, sample);
            Self::of((ruling, audit(&ruling, truths.truth(sample.position), trial.sets)))
        }))
    }

    pub fn in_units_of(self, scale: f64) -> Self {
        Self {
            clearance: self.clearance / scale,
            distance: self.distance / scale,
            directed_error: self.directed_error / scale,
            half_width: self.half_width / scale,
        }
    }

    /// Low for near boundaries, errors against the claim and wide evidence.
    pub fn geometry(self) -> f64 {
        self.distance + self.directed_error - self.half_width
    }
}

/// What makes coordinates of different units comparable.
pub(super) fn scale(audited: &Audited) -> Option<f64> {
    let samples = audited.trial.subject.samples.of(Role::Calibration);
    let truths = samples.iter().map(|own| audited.truths.truth(own.position)).collect_vec();
    (!truths.iter().all_equal()).then(|| truths.std_dev())
}

pub(super) fn margins<'a>(docket: &'a Docket, extras: &[Extras]) -> Vec<Margin<'a>> {
    let mut margins = vec![];
    for (index, claim, runs) in docket.by_contract_and_method() {
        let first = docket.trial(index, runs[0], claim);
        let localities = runs.iter().filter_map(|&run| extras[index].localities[run][claim]);
        let localities = localities.collect_vec();
        let error_share = localities.iter().map(|own| own.error_share).mean();
        let seeds = runs.iter().map(|&run| docket.trial(index, run, claim));
        margins.push(Margin {
            subject: first.trial.subject,
            contract: first.trial.contract,
            method: &first.trial.method.name,
            parts: Parts::mean(seeds.filter_map(Parts::on_evaluation)),
            scale: scale(first),
            locality: localities.first().map(|own| Locality { error_share, ..*own }),
        });
    }
    margins
}
