//! Expected support: S averaged over every way of dealing the judged groups into the two roles. It
//! uses the evaluation references, and changes no verdict. Where the roles are not exchangeable,
//! it is S itself.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use common::interrupt::checkpoint;
use common::random::Stream;
use itertools::Itertools;
use rayon::prelude::*;

use super::estimates::{Estimates, LineageEstimates, OF_DRAWS};
use super::fixed::{DRAWS, FixedRoles, Redraws};
use super::pool::{Pool, PooledSample};
use super::swap::{self, MergedPools, SWAPS_IN_WORD};
use crate::evidence::{GroupNumbers, Sample, count_groups};
use crate::ranking::nesting::Nested;
use crate::ranking::standing::Endpoint;
use crate::study::{Bootstrap, Role, Subject};
use crate::trial::Audited;

pub(in crate::ranking) struct ExpectedSupport<'a> {
    /// In the order of the estimates' lineages.
    lineages: Vec<PooledLineage<'a>>,
    seed: u64,
    /// By pair and first word, each lineage's leads. A part of the lineages reuses them.
    swapped: Mutex<HashMap<([usize; 2], usize), Leads>>,
}

type Leads = Arc<Vec<Vec<f64>>>;

/// From a word of coins for each group.
type SwappedLeads<'a> = dyn Fn(&[u64]) -> [f64; SWAPS_IN_WORD] + Sync + 'a;

struct PooledLineage<'a> {
    /// By run and claim.
    trials: Vec<Vec<&'a Audited<'a>>>,
    strata: Vec<PooledStratum>,
    has_fixed_roles: bool,
    groups: usize,
    /// How many of its groups calibrate. They come first.
    known: usize,
    /// For each of its groups, the block that it lies in, if groups depend on each other.
    blocks: Option<Vec<usize>>,
}

/// A stratum of one claim that has evaluation groups.
struct PooledStratum {
    claim: usize,
    stratum: usize,
    /// Its share of the lineage's S.
    share: f64,
    /// The place of each of its groups among the lineage's. The calibration groups come first.
    rows: Vec<usize>,
    /// Of both roles, with the groups numbered as `rows` has them.
    samples: Vec<Sample>,
}

impl<'a> ExpectedSupport<'a> {
    /// `trials` gives a subject's trials by run and claim. None of them is under `selection`.
    pub fn new(
        nested: &Nested,
        seeds: Vec<usize>,
        are_random: Vec<bool>,
        settings: Bootstrap,
        trials: impl Fn(&Subject) -> Vec<Vec<&'a Audited<'a>>>,
    ) -> (Estimates, Self) {
        let mut estimates = Estimates {
            endpoint: Endpoint::S,
            resample: settings.resample(),
            seeds,
            are_random,
            lineages: vec![],
        };
        let mut lineages = vec![];
        for (subject, family, weight) in nested.weighted() {
            let (lineage, cells) = PooledLineage::new(subject, nested, trials(subject));
            let mut sums = estimates.lineage(family, weight, cells);
            // The swap test has the streams of the seed itself.
            let seed = settings.seed.wrapping_add(1 + lineages.len() as u64);
            lineage.add_to(&mut sums, &estimates, seed);
            estimates.lineages.push(sums);
            lineages.push(lineage);
        }
        (estimates, Self { lineages, seed: settings.seed, swapped: Mutex::default() })
    }

    /// The swap test's chance that the first method leads the second as far as it does. Seeds are
    /// paired in order, and any that one method has more of are left out.
    pub fn swap_test(&self, estimates: &Estimates, pair @ [a, b]: [usize; 2]) -> f64 {
        let runs = estimates.runs(a).zip(estimates.runs(b)).collect_vec();
        let swapped = || self.swapped.lock().unwrap_or_else(PoisonError::into_inner);
        swap::p_value(|words| {
            let known = swapped().get(&(pair, words.start)).cloned();
            let all = known.unwrap_or_else(|| self.leads(&runs, words.clone()).into());
            swapped().insert((pair, words.start), all.clone());
            let mut leads = vec![0.0; all[0].len()];
            for lineage in &estimates.lineages {
                leads
                    .iter_mut()
                    .zip(&all[lineage.place])
                    .for_each(|(sum, it)| *sum += lineage.weight * it);
            }
            leads
        })
    }

    /// For each lineage, its leads under some words of swaps. Before the word 0 comes one with no swap.
    fn leads(&self, runs: &[(usize, usize)], words: Range<usize>) -> Vec<Vec<f64>> {
        let of_lineage = |(index, lineage): (usize, &PooledLineage)| {
            // A group or a block keeps its coin across claims and seeds, which depend on each other.
            let toss_all = |word: usize| {
                let mut stream = Stream::new(self.seed, (index as u64) << 32 | word as u64);
                let coins = (0..lineage.groups).map(|_| stream.word()).collect_vec();
                match &lineage.blocks {
                    Some(blocks) => blocks.iter().map(|&block| coins[block]).collect(),
                    None => coins,
                }
            };
            let unswapped = (words.start == 0).then(|| vec![0; lineage.groups]);
            let coins = unswapped.into_iter().chain(words.clone().map(toss_all)).collect_vec();
            let of_runs = |(stratum, &(a, b)): (&PooledStratum, &(usize, usize))| {
                let pools = [a, b].map(|run| stratum.pool(&lineage.trials[run]));
                let leads: Box<SwappedLeads> = if lineage.has_fixed_roles {
                    let fixed = stratum.fixed(&lineage.trials[a], &pools);
                    Box::new(move |coins| fixed.leads(coins))
                } else {
                    let merged = MergedPools::new(pools);
                    Box::new(move |coins| merged.leads(coins))
                };
                let share = stratum.share / runs.len() as f64;
                let of_word = |coins: &Vec<u64>| {
                    checkpoint();
                    leads(&stratum.rows.iter().map(|&row| coins[row]).collect_vec())
                        .map(|lead| share * lead)
                };
                coins.par_iter().flat_map_iter(of_word).collect::<Vec<_>>()
            };
            let parts = lineage.strata.iter().cartesian_product(runs).collect_vec();
            let mut leads = vec![0.0; coins.len() * SWAPS_IN_WORD];
            for part in parts.into_par_iter().map(of_runs).collect::<Vec<_>>() {
                leads.iter_mut().zip(part).for_each(|(lead, part)| *lead += part);
            }
            leads
        };
        self.lineages.iter().enumerate().map(of_lineage).collect()
    }
}

impl<'a> PooledLineage<'a> {
    /// Also gives each group a number for the strata that it lies in.
    fn new(
        subject: &Subject,
        nested: &Nested,
        trials: Vec<Vec<&'a Audited<'a>>>,
    ) -> (Self, Vec<usize>) {
        let (calibration, evaluation) =
            (subject.samples.of(Role::Calibration), nested.samples(subject));
        let judged = calibration.iter().chain(evaluation).copied().collect_vec();
        let mut numbers = GroupNumbers::default();
        judged.iter().for_each(|sample| _ = numbers.of(sample.group));
        let groups = numbers.groups.clone();
        let whole = (count_groups(evaluation) * trials[0].len()) as f64;
        let (mut strata, mut cells) = (vec![], vec![0_usize; groups.len()]);
        for (claim, Audited { trial, .. }) in trials[0].iter().enumerate() {
            for (stratum, mut samples) in trial.strata.divide(&judged).into_iter().enumerate() {
                let mut members = GroupNumbers::default();
                samples.iter_mut().for_each(|sample| sample.group = members.of(sample.group));
                let rows = members.groups.iter().map(|&group| numbers.of(group)).collect_vec();
                let share =
                    (rows.len() - trial.verdicts.calibrations[stratum].groups()) as f64 / whole;
                strata.extend((share > 0.0).then_some(PooledStratum {
                    claim,
                    stratum,
                    share,
                    rows,
                    samples,
                }));
            }
            // Each cell so far is divided by this claim's strata.
            let mut numbers = BTreeMap::new();
            for (cell, &group) in cells.iter_mut().zip(&groups) {
                let next = numbers.len();
                *cell = *numbers.entry((*cell, trial.strata.of_group[group])).or_insert(next);
            }
        }
        let has_fixed_roles = nested.shift.is_some()
            || trials[0].iter().any(|it| it.trial.criterion.standard.reweight().is_some());
        let known = count_groups(calibration);
        if has_fixed_roles {
            cells
                .iter_mut()
                .enumerate()
                .for_each(|(row, it)| *it = 2 * *it + usize::from(row < known));
            cells.extend([OF_DRAWS; DRAWS]);
        }
        let blocks = subject.samples.blocks(&[calibration, evaluation]);
        let blocks = blocks.map(|blocks| groups.iter().map(|&group| blocks.of(group)).collect());
        (Self { trials, strata, has_fixed_roles, groups: groups.len(), known, blocks }, cells)
    }

    fn add_to(&self, sums: &mut LineageEstimates, estimates: &Estimates, seed: u64) {
        let runs = estimates.all_runs();
        for stratum in &self.strata {
            let calibration =
                &self.trials[0][stratum.claim].trial.verdicts.calibrations[stratum.stratum];
            if stratum.rows.len() == calibration.groups() + 1
                && calibration.rank <= calibration.groups()
            {
                sums.untestable += stratum.share;
            }
            let (known, judged) =
                stratum.rows.split_at(if self.has_fixed_roles { calibration.groups() } else { 0 });
            let redraws = match &self.blocks {
                Some(blocks) => Redraws::of_blocks(&blocks[..self.known], known),
                None => Redraws::of_groups(known.iter().map(|&row| sums.cells[row])),
            };
            let of_run = |&(_, run): &(usize, usize)| {
                let pool = stratum.pool(&self.trials[run]);
                if !self.has_fixed_roles {
                    return (pool.pseudo_values(), None);
                }
                let fixed = stratum.fixed(&self.trials[run], &[pool]);
                let draws = redraws.all(seed).map(|it| fixed.redrawn(&it));
                (fixed.by_group(), Some(draws.collect_vec()))
            };
            for runs in runs.chunks(rayon::current_num_threads()) {
                checkpoint();
                let values: Vec<_> = runs.par_iter().map(of_run).collect();
                for (&(method, run), (values, draws)) in runs.iter().zip(values) {
                    let seeds = estimates.seeds[method];
                    sums.add((method, run), seeds, stratum.share, judged, &values);
                    draws.inspect(|draws| sums.add_draws(method, seeds, stratum.share, draws));
                }
            }
        }
        if let Some(blocks) = &self.blocks {
            let rows = (if self.has_fixed_roles { self.known } else { 0 })..blocks.len();
            let by_block = rows.into_group_map_by(|&row| blocks[row]).into_values();
            sums.join(&by_block.sorted().collect_vec());
        }
    }
}

impl PooledStratum {
    /// `trials` are one run's, by claim.
    fn pool(&self, trials: &[&Audited]) -> Pool {
        let Audited { trial, scores: of_sample, .. } = trials[self.claim];
        let (verdicts, groups) = (&trial.verdicts, self.rows.len());
        let (mut scores, mut sizes) = (vec![f64::NEG_INFINITY; groups], vec![0.0; groups]);
        for &Sample { position, group } in &self.samples {
            scores[group] = scores[group].max(verdicts.widening * of_sample.get(position));
            sizes[group] += 1.0;
        }
        let sample = |&Sample { position, group }: &Sample| PooledSample {
            group,
            depth: verdicts.depth(position),
            weight: 1.0 / sizes[group],
        };
        let calibration = &verdicts.calibrations[self.stratum];
        Pool {
            scores,
            samples: self.samples.iter().map(sample).collect(),
            calibration_groups: calibration.groups(),
            rank: calibration.rank,
        }
    }

    /// The weights are the same for every run, so any one's `trials` will do.
    fn fixed<'a>(&self, trials: &[&'a Audited], pools: &[Pool]) -> FixedRoles<'a> {
        let Audited { trial, scores, .. } = trials[self.claim];
        let (calibration, mut counts) =
            (&trial.verdicts.calibrations[self.stratum], vec![0.0; self.rows.len()]);
        for &Sample { position, group } in &self.samples {
            counts[group] = calibration.counts(scores.weight(position));
        }
        FixedRoles::new(pools, calibration, counts)
    }
}
