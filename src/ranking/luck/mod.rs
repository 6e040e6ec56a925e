//! The luck of calibration: how S would have moved with other calibration groups.
//!
//! Each radius gets a ladder of the values that it might have had, and each rung a change in S.
//! A recalibration picks a rung on every ladder of a lineage. These are made beforehand, so a
//! bootstrap draw only adds one of them to its S, and visits no score and no sample.

mod correlation;
mod ladder;
mod rungs;

use common::random::Stream;
use correlation::RadiusCorrelation;
use itertools::Itertools;
use ladder::Ladder;
use rayon::prelude::*;
use rungs::{Coverages, MIDDLE, RUNGS, rung_at};

use super::panel::{Lineage, OutcomePanel};
use crate::evidence::Verdict;
use crate::study::Bootstrap;
use crate::trial::Trial;

/// Bounds on a lineage's recalibrations. Many lineages need few each, since a draw combines them.
const FEWEST: usize = 200;
const MOST: usize = 10_000;

pub(super) struct Luck {
    runs: usize,
    recalibrations: usize,
    /// For each lineage, a row for each recalibration, holding the change in each run's S.
    changes: Vec<Vec<f64>>,
}

impl Luck {
    pub fn new(panel: &OutcomePanel, settings: Bootstrap) -> Self {
        let lineages = panel.lineages().collect_vec();
        let count =
            (settings.draws / lineages.len().pow(2)).clamp(FEWEST, MOST).next_multiple_of(2);
        let trials = lineages.iter().flat_map(|lineage| lineage.runs.iter().flatten());
        let coverages = Coverages::new(trials.flat_map(|trial| &trial.verdicts.calibrations));
        let changes = lineages.par_iter().map(|lineage| {
            // The draws count their streams up from 0.
            let mut stream = Stream::new(settings.seed, u64::MAX - lineage.index as u64);
            recalibrations(lineage, &coverages, count, &mut stream)
        });
        Self { runs: panel.seeds.iter().sum(), recalibrations: count, changes: changes.collect() }
    }

    /// No luck at all: every radius stays as it is.
    pub fn none(panel: &OutcomePanel) -> Self {
        Self { runs: 0, recalibrations: 1, changes: vec![vec![]; panel.lineages().count()] }
    }

    /// The change in each run's S on one lineage, under one recalibration.
    pub fn draw(&self, lineage: &Lineage, stream: &mut Stream) -> &[f64] {
        let row = stream.below(self.recalibrations);
        &self.changes[lineage.index][row * self.runs..][..self.runs]
    }
}

/// The radius of one trial in one stratum.
struct StratumRadius<'a> {
    trial: &'a Trial<'a>,
    stratum: usize,
    /// The run's place in the lineage.
    run: usize,
    /// On each rung, the change in that run's S.
    changes: [f64; RUNGS],
    /// Where each group's score ranks against the radius; see [`Ladder::profile`].
    profile: Vec<f64>,
}

impl<'a> StratumRadius<'a> {
    /// Its calibration groups: the column that makes the strata, and which of them.
    fn source(&self) -> (Option<&'a String>, usize) {
        (self.trial.contract.stratum.as_ref().map(|(column, _)| column), self.stratum)
    }
}

fn recalibrations(
    lineage: &Lineage,
    coverages: &Coverages,
    count: usize,
    stream: &mut Stream,
) -> Vec<f64> {
    let runs = lineage.runs.len();
    let mut rows = vec![0.0; count * runs];
    for radii in by_stratum(radii(lineage, coverages)) {
        let members = radii.iter().map(|radius| (radius.trial.run.method, &radius.profile[..]));
        let correlation = RadiusCorrelation::new(&members.collect_vec());
        // Each recalibration comes with its mirror image, so that they are balanced.
        for rows in rows.chunks_mut(2 * runs) {
            for (radius, deviate) in radii.iter().zip(correlation.deviates(stream)) {
                rows[radius.run] += radius.changes[rung_at(deviate)];
                rows[runs + radius.run] += radius.changes[rung_at(-deviate)];
            }
        }
    }
    rows
}

/// Gathers the radii that come from the same calibration groups. The study's order plays no part.
fn by_stratum(mut radii: Vec<StratumRadius>) -> Vec<Vec<StratumRadius>> {
    radii.sort_by_key(|radius| {
        (radius.source(), &radius.trial.method.name, radius.run, &radius.trial.contract.claim)
    });
    let strata = radii.into_iter().chunk_by(StratumRadius::source);
    strata.into_iter().map(|(_, radii)| radii.collect()).collect()
}

fn radii<'a>(lineage: &Lineage<'a>, coverages: &Coverages) -> Vec<StratumRadius<'a>> {
    let trials = lineage.runs.par_iter().enumerate();
    let trials = trials.flat_map(|(run, trials)| trials.par_iter().map(move |&trial| (run, trial)));
    trials.flat_map_iter(|(run, trial)| radii_of(trial, run, lineage, coverages)).collect()
}

/// A stratum that can have no radius is left out, and so keeps its verdicts.
fn radii_of<'a>(
    trial: &'a Trial<'a>,
    run: usize,
    lineage: &Lineage,
    coverages: &Coverages,
) -> Vec<StratumRadius<'a>> {
    common::interrupt::checkpoint();
    let ladder = |calibration| Ladder::new(calibration, coverages);
    let ladders = trial.verdicts.calibrations.iter().map(ladder).collect_vec();
    // By stratum, the share of S that is supported on exactly the lowest so many rungs.
    let mut shares = vec![[0.0; RUNGS + 1]; ladders.len()];
    let claims = lineage.runs[run].len() as f64;
    for sample in trial.samples() {
        let stratum = trial.strata.of_group[sample.group];
        let Some(ladder) = &ladders[stratum] else { continue };
        let is_supported = trial.ruling(sample).verdict == Verdict::Supported;
        let rungs = ladder.rungs_supported(trial.critical_radius(sample), is_supported);
        shares[stratum][rungs] += lineage.weight(sample) / claims;
    }
    let radius = |(stratum, ladder): (usize, &Option<Ladder>)| {
        let profile = ladder.as_ref()?.profile();
        Some(StratumRadius { trial, stratum, run, changes: changes(&shares[stratum]), profile })
    };
    ladders.iter().enumerate().filter_map(radius).collect()
}

/// The changes in S are summed outwards from the real radius, so that a rung which moves no verdict has exactly 0.
fn changes(shares: &[f64; RUNGS + 1]) -> [f64; RUNGS] {
    let mut changes = [0.0; RUNGS];
    for rung in (0..MIDDLE).rev() {
        changes[rung] = changes[rung + 1] + shares[rung + 1];
    }
    for rung in MIDDLE + 1..RUNGS {
        changes[rung] = changes[rung - 1] - shares[rung];
    }
    changes
}
