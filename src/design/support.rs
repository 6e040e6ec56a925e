//! A method's support, with the validation samples standing in for both calibration and evaluation.

use engine::Measured;
use itertools::Itertools;
use lang::contract::{Criterion, Guarantee, quantile};
use serde::Serialize;

use crate::evidence::{
    Predictions, Rule, Sample, Scores, Strata, Verdict, as_region, calibrate, judge,
};
use crate::study::{Study, Subject};

/// An object's measurements of its validation samples.
pub(crate) struct ValidationRows {
    pub measured: Measured,
    /// For each run, the positions of the validation samples that its file holds, ascending.
    pub held: Vec<Vec<usize>>,
}

#[derive(Serialize)]
pub(crate) struct MethodForecast {
    pub method: String,
    /// The fewest that any of its seeds predicts.
    pub validation_groups: usize,
    /// The mean over its seeds. Absent if none has a valid prediction for a validation sample.
    pub support: Option<f64>,
    /// The median width of its regions, if it has any.
    pub width: Option<f64>,
}

impl ValidationRows {
    /// `samples` are the validation samples of a stratum that has so many `calibration_groups`.
    pub(super) fn forecast(
        &self,
        study: &Study,
        subject: &Subject,
        method: usize,
        criterion: Criterion,
        (samples, calibration_groups): (&[Sample], usize),
    ) -> MethodForecast {
        let guarantee = &Guarantee::Conformal(as_region(criterion.standard).into());
        let strata = &Strata::single(subject.samples.groups.len());
        let rule = Rule { guarantee, ..Rule::new(criterion, strata) };
        let (mut groups, mut supports, mut widths) = (vec![], vec![], vec![]);
        for run in subject.runs.iter().filter(|run| run.method == method) {
            let (artifact, mut samples) = (&self.measured.artifacts[run.id], samples.to_vec());
            samples.retain(|sample| self.held[run.id].binary_search(&sample.position).is_ok());
            // A file may fill the rows that it does not predict with NaN.
            if samples.iter().all(|sample| artifact.fault(sample.position).is_some()) {
                continue;
            }
            let scores =
                Scores::new(&subject.object, criterion, artifact, &self.measured.reference);
            let calibrations = calibrate(rule, &scores, &samples).into_iter();
            let calibrations =
                calibrations.map(|it| it.into_forecast(calibration_groups)).collect();
            let verdicts =
                judge(rule, Predictions::of(criterion, artifact), calibrations, &[&samples]);

            // The validation samples are taken to be like the calibration samples, so their weights
            // tell how often the like of each is evaluated.
            let sizes = samples.iter().counts_by(|sample| sample.group);
            let (mut supported, mut all, mut regions) = (0.0, 0.0, vec![]);
            for sample in &samples {
                let ruling = verdicts.ruling(sample);
                let weight = scores.weight(sample.position) / sizes[&sample.group] as f64;
                supported += weight * f64::from(ruling.verdict == Verdict::Supported);
                all += weight;
                regions.extend(ruling.region().map(|region| region.width()));
            }
            groups.push(sizes.len());
            supports.push(supported / all);
            widths.extend(median(regions));
        }
        let support = supports.iter().sum::<f64>() / supports.len() as f64;
        MethodForecast {
            method: study.methods[method].name.clone(),
            validation_groups: groups.into_iter().min().unwrap_or(0),
            support: (!supports.is_empty()).then_some(support),
            width: median(widths),
        }
    }
}

fn median(values: Vec<f64>) -> Option<f64> {
    (!values.is_empty()).then(|| quantile(values.into_iter().map(|value| (value, 1.0)), 0.5))
}
