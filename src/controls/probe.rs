//! Puts one contract to the oracle and to the controls.

use common::random::Stream;
use engine::BadSample;
use itertools::Itertools;
use lang::contract::Interval;

use super::artifact::{Control, oracle};
use super::bench::{Bench, Case};
use super::binomial::Counts;
use super::evidence::{Demand, Judge};
use super::stock::Stock;
use super::zone::Zone;
use crate::evidence::{Prediction, Verdict};

/// How many cases are sought on each side, and near the boundaries.
const SEPARATED: usize = 96;
const NEAR: usize = 48;
pub(crate) const CASES: usize = 2 * SEPARATED + NEAR;

/// On each side there are as many calibration cases as the level needs, within these limits.
const CALIBRATION: [usize; 2] = [24, 2000];

/// What came of it. With no sources, all is empty.
#[derive(Default)]
pub(crate) struct Probe {
    /// A hit is a case that the oracle supports, refutes rightly, and leaves unknown.
    pub focal: Regime,
    pub complement: Regime,
    pub near: Regime,
    /// The complements in which no case was found.
    pub unreached: Vec<String>,
    pub calibration_cases: usize,
    /// The oracle's.
    pub radius: Option<f64>,
    pub controls: Vec<Response>,
}

#[derive(Default)]
pub(crate) struct Regime {
    pub counts: Counts,
    /// How many of its cases are warped references.
    pub constructed: usize,
}

/// A control on the separated cases. A hit is a verdict that names the right set.
pub(crate) struct Response {
    pub control: Control,
    pub radius: Option<f64>,
    pub counts: Counts,
}

/// `object` is the object's place in the study.
pub(super) fn probe(
    bench: &Bench,
    object: usize,
    donor: Option<&Stock>,
) -> Result<Probe, BadSample> {
    if bench.stock.sources.is_empty() {
        return Ok(Probe::default());
    }
    // Every contract starts the same stream, so that adding one changes no other's cases.
    let mut prober = Prober { bench, object, stream: Stream::new(0, 2) };
    let (set_aside, sources) = bench.stock.divided();
    let each_side =
        Demand::of(bench.contract.primary()).groups_needed().clamp(CALIBRATION[0], CALIBRATION[1]);
    let calibration = prober.separated(set_aside, each_side)?;
    let separated = prober.separated(sources, SEPARATED)?;

    let estimates = oracle(bench, &calibration.cases, &mut prober.stream)?;
    let judge = prober.calibrate(&calibration.cases, estimates);
    let zones = Zone::near(bench.contract.resolved_sets(), judge.radius().unwrap_or(0.0));
    let near = bench.cases(&zones, sources, NEAR, &mut prober.stream)?;
    let (focal, complement) = separated.cases.split_at(separated.focal);
    let mut probe = Probe {
        focal: prober.regime(&judge, focal, |_, is_right| is_right)?,
        complement: prober.regime(&judge, complement, |_, is_right| is_right)?,
        near: prober.regime(&judge, &near, |verdict, _| verdict == Verdict::Unknown)?,
        unreached: separated.unreached,
        calibration_cases: calibration.cases.len(),
        radius: judge.radius(),
        controls: vec![],
    };
    for control in Control::ALL {
        let response = prober.response(control, donor, &calibration.cases, &separated.cases)?;
        probe.controls.extend(response);
    }
    Ok(probe)
}

struct Prober<'a> {
    bench: &'a Bench<'a>,
    object: usize,
    stream: Stream,
}

struct Separated {
    /// So many focal-true cases, and then the complement-true ones.
    focal: usize,
    cases: Vec<Case>,
    unreached: Vec<String>,
}

impl<'a> Prober<'a> {
    fn separated(&mut self, sources: &[usize], each_side: usize) -> Result<Separated, BadSample> {
        let bench = self.bench;
        let sets = bench.contract.resolved_sets();
        let truths = bench.stock.sources.iter().map(|&source| bench.truth(source)).collect_vec();
        let zone = |set: &Interval| Zone::separated(set, bench.contract.coordinate.range, &truths);

        let zones = Vec::from_iter(zone(&sets.focal));
        let mut cases = bench.cases(&zones, sources, each_side, &mut self.stream)?;
        let focal = cases.len();
        let (names, zones): (Vec<_>, Vec<_>) =
            sets.complements.iter().filter_map(|(name, set)| Some((name, zone(set)?))).unzip();
        cases.extend(bench.cases(&zones, sources, each_side, &mut self.stream)?);

        let is_reached = |name| cases[focal..].iter().any(|case| names[case.zone] == name);
        let all = sets.complements.iter().map(|(name, _)| name);
        let unreached = all.filter(|&name| !is_reached(name)).cloned().collect();
        Ok(Separated { focal, cases, unreached })
    }

    /// Each case is a score of its own, or a few sources could give no radius at all.
    fn calibrate(&self, cases: &[Case], estimates: Vec<Option<f64>>) -> Judge<'a> {
        let score = |(case, estimate): (&Case, _)| {
            plain(estimate).map_or(f64::INFINITY, |family| family.score(case.truth))
        };
        Judge::new(self.bench.contract, cases.iter().zip(estimates).map(score).enumerate())
    }

    fn regime(
        &mut self,
        judge: &Judge,
        cases: &[Case],
        is_hit: fn(Verdict, bool) -> bool,
    ) -> Result<Regime, BadSample> {
        let estimates = oracle(self.bench, cases, &mut self.stream)?;
        let constructed = cases.iter().filter(|case| case.warp.is_some()).count();
        Ok(Regime { counts: self.count(judge, cases, estimates, is_hit), constructed })
    }

    fn response(
        &mut self,
        control: Control,
        donor: Option<&Stock>,
        calibration: &[Case],
        cases: &[Case],
    ) -> Result<Option<Response>, BadSample> {
        let mut estimates = |cases| control.estimates(self.bench, donor, cases, &mut self.stream);
        let Some((scored, judged)) = estimates(calibration)?.zip(estimates(cases)?) else {
            return Ok(None);
        };
        let judge = self.calibrate(calibration, scored);
        let counts = self.count(&judge, cases, judged, |_, is_right| is_right);
        Ok(Some(Response { control, radius: judge.radius(), counts }))
    }

    fn count(
        &self,
        judge: &Judge,
        cases: &[Case],
        estimates: Vec<Option<f64>>,
        is_hit: fn(Verdict, bool) -> bool,
    ) -> Counts {
        let mut counts = Counts::default();
        for (case, estimate) in cases.iter().zip(estimates) {
            let (verdict, is_right) = judge.judge(plain(estimate), case.truth);
            counts.add((self.object, case.source), is_hit(verdict, is_right));
        }
        counts
    }
}

/// A forged artifact has no uncertainty of its own to scale its region by.
fn plain(estimate: Option<f64>) -> Option<Prediction> {
    estimate.map(|estimate| Prediction::Plain { estimate })
}
