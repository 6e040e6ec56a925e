//! Finds cases for one contract, and measures artifacts for them.

use common::random::Stream;
use engine::{BadSample, MeasurementTable, Shared, Source, evaluate};
use itertools::Itertools;
use lang::contract::Contract;
use lang::plan::Plan;

use super::pool::ReferencePool;
use super::search::{CaseSearch, GUESSES, Guess};
use super::synthetic::{ReadCache, Recipe, SyntheticSource, Warp};
use super::zone::Zone;

/// A zone is out of reach once this many searches have failed, and none has succeeded.
const MOST_FIRST_TRIES: usize = 12;

/// Each pass after the first makes up for the searches that failed.
const PASSES: usize = 6;

/// A reference, as it is or warped, and its measured coordinate.
pub(super) struct OracleCase {
    pub source: usize,
    /// Absent if the reference is used as it is.
    pub warp: Option<Warp>,
    pub truth: f64,
    /// The place of its zone among those that were asked for.
    pub zone: usize,
}

impl OracleCase {
    pub fn recipe(&self) -> Recipe {
        Recipe { warp: self.warp.clone().unwrap_or_default(), ..Recipe::copy_of(self.source) }
    }
}

pub(super) struct CaseFinder<'a> {
    pub pool: &'a ReferencePool<'a>,
    pub contract: &'a Contract,
    claim: usize,
    plan: Plan,
    inputs: ReadCache<'a>,
}

impl<'a> CaseFinder<'a> {
    /// `claim` is the contract's place among the applicable ones.
    pub fn new(pool: &'a ReferencePool<'a>, claim: usize, contract: &'a Contract) -> Self {
        let schema = &pool.subject.object.schema;
        let plan = Plan::of_coordinates(schema, [(contract, &contract.coordinate.term)]);
        Self { pool, contract, claim, plan, inputs: ReadCache::new(schema, pool.inputs) }
    }

    pub fn truth(&self, source: usize) -> f64 {
        self.pool.truths.column(self.claim).truth(source)
    }

    /// A table whose one column is the coordinate of an artifact's samples. Sample `i` is given the
    /// inputs of `sources[i]`, which are never warped.
    pub fn measure(
        &self,
        artifact: &dyn Source,
        sources: &[usize],
    ) -> Result<MeasurementTable, BadSample> {
        let recipe_of = |sample: usize| Recipe::copy_of(sources[sample]);
        let inputs =
            SyntheticSource { cache: &self.inputs, moments: &self.pool.moments, recipe_of };
        let shared = Shared { reference: None, inputs: Some(&inputs) };
        let samples = (0..sources.len()).collect_vec();
        let mut measured = evaluate(&self.plan, shared, vec![Ok(artifact)], &samples)
            .map_err(|bad| BadSample { sample: sources[bad.sample], ..bad })?;
        Ok(measured.artifacts.remove(0))
    }

    /// Up to `wanted` cases, shared among the zones that can be reached. References that lie in a
    /// zone are taken as they are, and the rest are constructed.
    pub fn cases(
        &self,
        zones: &[Zone],
        sources: &[usize],
        wanted: usize,
        stream: &mut Stream,
    ) -> Result<Vec<OracleCase>, BadSample> {
        let mut cases = self.as_they_are(zones, sources, wanted);
        // Sources that gave no case come first, so that the cases rest on as many as they can.
        let is_used = |source: &usize| cases.iter().any(|case| case.source == *source);
        let mut turns = sources.iter().copied().sorted_by_key(is_used).cycle();
        for pass in 0..PASSES {
            let targets = next_zones(zones.len(), &cases, wanted, pass);
            let searches = targets.iter().zip(&mut turns).map(|(&zone, source)| {
                CaseSearch::new(source, self.truth(source), &zones[zone], stream)
            });
            let mut searches = searches.collect_vec();
            self.search(&mut searches, stream)?;
            if pass > 0 && searches.iter().all(|search| search.found.is_none()) {
                break;
            }
            for (CaseSearch { source, found, .. }, zone) in searches.into_iter().zip(targets) {
                let case =
                    |Guess { warp, truth }| OracleCase { source, warp: Some(warp), truth, zone };
                cases.extend(found.map(case));
            }
        }
        Ok(cases)
    }

    fn as_they_are(&self, zones: &[Zone], sources: &[usize], wanted: usize) -> Vec<OracleCase> {
        let mut cases = vec![];
        for (zone, Zone { accepted, .. }) in zones.iter().enumerate() {
            let case = |&source| OracleCase { source, warp: None, truth: self.truth(source), zone };
            let inside = sources.iter().map(case).filter(|case| accepted.contains(&case.truth));
            cases.extend(inside.take(wanted / zones.len()));
        }
        cases
    }

    /// Measures a guess of every search at once, round after round.
    fn search(&self, searches: &mut [CaseSearch], stream: &mut Stream) -> Result<(), BadSample> {
        let fields = self.pool.moments.len();
        for _ in 0..GUESSES {
            let mut open = searches.iter_mut().filter(|search| !search.is_over()).collect_vec();
            if open.is_empty() {
                break;
            }
            let sources = open.iter().map(|search| search.source).collect_vec();
            let warps =
                open.iter_mut().map(|search| search.next_warp(fields, stream)).collect_vec();
            let recipe_of =
                |at: usize| Recipe { warp: warps[at].clone(), ..Recipe::copy_of(sources[at]) };
            let truths = self.measure(&self.pool.synthesise(recipe_of), &sources)?;
            for (at, (search, warp)) in open.into_iter().zip(warps).enumerate() {
                search.learn(Guess { warp, truth: truths.column(0).get(at).unwrap_or(f64::NAN) });
            }
        }
        Ok(())
    }
}

/// The zone of each search to make next, which evens out the zones. The first pass tries the
/// zones that have no case yet, and later passes those that have one.
fn next_zones(zones: usize, cases: &[OracleCase], wanted: usize, pass: usize) -> Vec<usize> {
    let mut counts = vec![0; zones];
    cases.iter().for_each(|case| counts[case.zone] += 1);
    let open = counts.iter().positions(|&count| (count == 0) == (pass == 0)).collect_vec();
    let mut targets = vec![];
    for _ in cases.len()..wanted {
        let Some(&zone) = open.iter().min_by_key(|&&zone| counts[zone]) else { break };
        if pass == 0 && counts[zone] == MOST_FIRST_TRIES {
            break;
        }
        counts[zone] += 1;
        targets.push(zone);
    }
    targets
}
