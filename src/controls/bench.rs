//! Finds cases for one contract, and measures artifacts for them.

use common::random::Stream;
use engine::{BadSample, Evaluator, MemoryBudget, Shared, Source};
use itertools::Itertools;
use lang::contract::Contract;
use lang::plan::Plan;

use super::forge::{Forgery, Recipe, Shelf, Warp};
use super::hunt::{GUESSES, Guess, Hunt};
use super::stock::Stock;
use super::zone::Zone;

/// A zone is out of reach once this many searches have failed, and none has succeeded.
const SCOUTS: usize = 12;

/// How often the searches that failed are made up for.
const WAVES: usize = 6;

/// A reference, as it is or warped, and its measured coordinate.
pub(super) struct Case {
    pub source: usize,
    /// Absent if the reference is used as it is.
    pub warp: Option<Warp>,
    pub truth: f64,
    /// Its place among the zones that were asked for.
    pub zone: usize,
}

impl Case {
    pub fn recipe(&self) -> Recipe {
        Recipe { warp: self.warp.clone().unwrap_or_default(), ..Recipe::copy_of(self.source) }
    }
}

pub(super) struct Bench<'a> {
    pub stock: &'a Stock<'a>,
    pub contract: &'a Contract,
    claim: usize,
    plan: Plan,
    inputs: Shelf<'a>,
}

impl<'a> Bench<'a> {
    /// `claim` is the contract's place among the applicable ones.
    pub fn new(stock: &'a Stock<'a>, claim: usize, contract: &'a Contract) -> Self {
        let schema = &stock.subject.object.schema;
        let plan = Plan::of_coordinates(schema, [(contract, &contract.coordinate.term)]);
        Self { stock, contract, claim, plan, inputs: Shelf::new(schema, stock.inputs) }
    }

    pub fn truth(&self, source: usize) -> f64 {
        self.stock.truths.column(self.claim).truth(source)
    }

    /// The coordinate of each sample of an artifact, if it is valid. Sample `i` is given the
    /// inputs of `sources[i]`, which are never warped.
    pub fn measure(
        &self,
        artifact: &dyn Source,
        sources: &[usize],
    ) -> Result<Vec<Option<f64>>, BadSample> {
        let recipe_of = |sample: usize| Recipe::copy_of(sources[sample]);
        let inputs = Forgery { shelf: &self.inputs, moments: &self.stock.moments, recipe_of };
        let shared = Shared { reference: None, inputs: Some(&inputs) };
        let evaluator =
            Evaluator::new(&self.plan, MemoryBudget::default(), shared, vec![Ok(artifact)]);
        let samples = (0..sources.len()).collect_vec();
        let (_, tables) = evaluator
            .tables(&samples, false, samples.len())
            .map_err(|bad| BadSample { sample: sources[bad.sample], ..bad })?;
        Ok(samples.iter().map(|&sample| tables[0].column(0).get(sample).ok()).collect())
    }

    /// Up to `wanted` cases, shared among the zones that can be reached. References that lie in a
    /// zone are taken as they are, and the rest are constructed.
    pub fn cases(
        &self,
        zones: &[Zone],
        sources: &[usize],
        wanted: usize,
        stream: &mut Stream,
    ) -> Result<Vec<Case>, BadSample> {
        let mut cases = self.as_they_are(zones, sources, wanted);
        // Sources that gave no case come first, so that the cases rest on as many as they can.
        let is_used = |source: &usize| cases.iter().any(|case| case.source == *source);
        let mut turns = sources.iter().copied().sorted_by_key(is_used).cycle();
        for wave in 0..WAVES {
            let orders = orders(zones.len(), &cases, wanted, wave == 0);
            let hunts = orders
                .iter()
                .zip(&mut turns)
                .map(|(&zone, source)| Hunt::new(source, self.truth(source), &zones[zone], stream));
            let mut hunts = hunts.collect_vec();
            self.pursue(&mut hunts, stream)?;
            if wave > 0 && hunts.iter().all(|hunt| hunt.found.is_none()) {
                break;
            }
            for (Hunt { source, found, .. }, zone) in hunts.into_iter().zip(orders) {
                let case = |Guess { warp, truth }| Case { source, warp: Some(warp), truth, zone };
                cases.extend(found.map(case));
            }
        }
        Ok(cases)
    }

    fn as_they_are(&self, zones: &[Zone], sources: &[usize], wanted: usize) -> Vec<Case> {
        let mut cases = vec![];
        for (index, zone) in zones.iter().enumerate() {
            let case = |&source: &usize| Case {
                source,
                warp: None,
                truth: self.truth(source),
                zone: index,
            };
            let inside =
                sources.iter().map(case).filter(|case| zone.accepted.contains(&case.truth));
            cases.extend(inside.take(wanted / zones.len()));
        }
        cases
    }

    /// Measures a guess of every hunt at once, round after round.
    fn pursue(&self, hunts: &mut [Hunt], stream: &mut Stream) -> Result<(), BadSample> {
        let fields = self.stock.moments.len();
        for _ in 0..GUESSES {
            let mut open = hunts.iter_mut().filter(|hunt| !hunt.is_over()).collect_vec();
            if open.is_empty() {
                break;
            }
            let sources = open.iter().map(|hunt| hunt.source).collect_vec();
            let warps = open.iter_mut().map(|hunt| hunt.next_warp(fields, stream)).collect_vec();
            let recipe_of =
                |at: usize| Recipe { warp: warps[at].clone(), ..Recipe::copy_of(sources[at]) };
            let truths = self.measure(&self.stock.forge(recipe_of), &sources)?;
            for (hunt, warp, truth) in itertools::izip!(open, warps, truths) {
                hunt.learn(Guess { warp, truth: truth.unwrap_or(f64::NAN) });
            }
        }
        Ok(())
    }
}

/// The zone of each search to make next, which evens out the zones. Scouts go to those that have
/// no case yet, and all later searches to those that have.
fn orders(zones: usize, cases: &[Case], wanted: usize, is_scouting: bool) -> Vec<usize> {
    let mut counts = vec![0; zones];
    cases.iter().for_each(|case| counts[case.zone] += 1);
    let open = counts.iter().positions(|&count| (count == 0) == is_scouting).collect_vec();
    let mut orders = vec![];
    for _ in cases.len()..wanted {
        let Some(&zone) = open.iter().min_by_key(|&&zone| counts[zone]) else { break };
        if is_scouting && counts[zone] == SCOUTS {
            break;
        }
        counts[zone] += 1;
        orders.push(zone);
    }
    orders
}
