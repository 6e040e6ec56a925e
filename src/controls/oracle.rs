//! Puts one contract to the oracle and to the controls.

use common::random::Stream;
use engine::{BadSample, MeasurementTable, Rows};
use itertools::Itertools;
use lang::contract::{Conformal, Guarantee, Interval};

use super::artifact::{Control, oracle};
use super::binomial::Counts;
use super::cases::{CaseFinder, OracleCase};
use super::pool::ReferencePool;
use super::zone::Zone;
use crate::evidence::{
    Audit, Calibration, Predictions, Rule, Sample, Scores, Strata, Verdict, as_region, audit,
    calibrate, judge,
};

/// How many cases are sought on each side, and near the boundaries.
const SEPARATED: usize = 96;
const NEAR: usize = 48;
pub(crate) const CASES: usize = 2 * SEPARATED + NEAR;

/// On each side there are as many calibration cases as the level needs, within these limits.
const CALIBRATION: [usize; 2] = [24, 2000];

/// How the oracle and the controls fared on one contract. With no sources, all of it is empty.
#[derive(Default)]
pub(super) struct ContractTest {
    /// The oracle hits a focal case by supporting it, a complement case by refuting it rightly, and
    /// a near case by leaving it unknown.
    pub focal: Regime,
    pub complement: Regime,
    pub near: Regime,
    /// The complements in which no case was found.
    pub unreached: Vec<String>,
    pub calibration_cases: usize,
    pub oracle_radius: Option<f64>,
    /// Each control with its radius, and its right verdicts on the separated cases.
    pub controls: Vec<(Control, Option<f64>, Counts)>,
}

/// The verdicts on one kind of case.
#[derive(Default)]
pub(super) struct Regime {
    pub counts: Counts,
    /// How many of its cases are warped references.
    pub constructed: usize,
}

type IsHit = fn(Verdict, Audit) -> bool;

fn is_right(_: Verdict, audit: Audit) -> bool {
    audit.correct == Some(true)
}

pub(super) fn test_contract(
    finder: &CaseFinder,
    donor: Option<&ReferencePool>,
) -> Result<ContractTest, BadSample> {
    if finder.pool.sources.is_empty() {
        return Ok(ContractTest::default());
    }
    // Every contract starts the same stream, so that adding one changes no other's cases.
    let stream = &mut Stream::new(0, 2);
    let (standard, sets) = (finder.contract.primary(), finder.contract.resolved_sets());
    let each_side = standard.groups_needed().clamp(CALIBRATION[0], CALIBRATION[1]);
    let (set_aside, sources) = finder.pool.divided();
    let (calibration, ..) = separated(finder, set_aside, each_side, stream)?;
    let (cases, focal_cases, unreached) = separated(finder, sources, SEPARATED, stream)?;

    let plain_region = Conformal { is_decision: false, reweight: None, ..as_region(standard) };
    let guarantee = &Guarantee::Conformal(plain_region.into());
    let rule = Rule { guarantee, sets, strata: &Strata::single(calibration.len().max(CASES)) };
    let count = |calibrated: &Calibration, cases: &[OracleCase], estimates, is_hit: IsHit| {
        let samples = samples(cases);
        let verdicts = judge(rule, plain(&estimates), vec![calibrated.clone()], &[&samples]);
        let mut counts = Counts::default();
        for (case, sample) in cases.iter().zip(&samples) {
            let ruling = verdicts.ruling(sample);
            let is_hit = is_hit(ruling.verdict, audit(&ruling, case.truth, sets));
            counts.add((finder.pool.subject.id, case.source), is_hit);
        }
        counts
    };

    let calibrated = calibrate_on(rule, &calibration, &oracle(finder, &calibration, stream)?);
    let zones = Zone::near(sets, calibrated.radius.unwrap_or(0.0));
    let near = finder.cases(&zones, sources, NEAR, stream)?;
    let mut regime = |cases: &[OracleCase], is_hit| {
        let counts = count(&calibrated, cases, oracle(finder, cases, stream)?, is_hit);
        Ok(Regime { counts, constructed: cases.iter().filter(|case| case.warp.is_some()).count() })
    };
    let mut test = ContractTest {
        focal: regime(&cases[..focal_cases], is_right)?,
        complement: regime(&cases[focal_cases..], is_right)?,
        near: regime(&near, |verdict, _| verdict == Verdict::Unknown)?,
        unreached,
        calibration_cases: calibration.len(),
        oracle_radius: calibrated.radius,
        controls: vec![],
    };
    for control in Control::ALL {
        let mut estimates = |cases| control.estimates(finder, donor, cases, stream);
        if let Some((scored, judged)) = estimates(&calibration)?.zip(estimates(&cases)?) {
            let calibrated = calibrate_on(rule, &calibration, &scored);
            let counts = count(&calibrated, &cases, judged, is_right);
            test.controls.push((control, calibrated.radius, counts));
        }
    }
    Ok(test)
}

/// The cases clearly inside the focal set and then those inside a complement, the number of the
/// former, and the complements that got no case.
fn separated(
    finder: &CaseFinder,
    sources: &[usize],
    each_side: usize,
    stream: &mut Stream,
) -> Result<(Vec<OracleCase>, usize, Vec<String>), BadSample> {
    let sets = finder.contract.resolved_sets();
    let truths = finder.pool.sources.iter().map(|&source| finder.truth(source)).collect_vec();
    let zone = |set: &Interval| Zone::separated(set, finder.contract.coordinate.range, &truths);

    let mut cases = finder.cases(zone(&sets.focal).as_slice(), sources, each_side, stream)?;
    let focal = cases.len();
    let (names, zones): (Vec<_>, Vec<_>) =
        sets.complements.iter().filter_map(|(name, set)| Some((name, zone(set)?))).unzip();
    cases.extend(finder.cases(&zones, sources, each_side, stream)?);

    let is_reached = |name| cases[focal..].iter().any(|case| names[case.zone] == name);
    let all = sets.complements.iter().map(|(name, _)| name);
    let unreached = all.filter(|&name| !is_reached(name)).cloned().collect();
    Ok((cases, focal, unreached))
}

fn calibrate_on(rule: Rule, cases: &[OracleCase], estimates: &MeasurementTable) -> Calibration {
    let mut truths = MeasurementTable::new(1);
    let values = cases.iter().flat_map(|case| [case.truth, f64::NAN]).collect();
    let all = (0..cases.len()).collect();
    truths.insert(Rows { samples: all, values, faults: vec![], were_read: true });
    calibrate(rule, &Scores::of_claim(plain(estimates), truths.column(0)), &samples(cases))
        .remove(0)
}

/// Each case is a group of its own, or a few sources could give no radius at all.
fn samples(cases: &[OracleCase]) -> Vec<Sample> {
    (0..cases.len()).map(|position| Sample { position, group: position }).collect()
}

/// A synthetic artifact has no uncertainty to scale its region by.
fn plain(estimates: &MeasurementTable) -> Predictions<'_> {
    Predictions { estimates: estimates.column(0), scales: None, spreads: None, weights: None }
}
