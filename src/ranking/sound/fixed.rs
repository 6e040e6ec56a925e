//! Support where the roles are not exchangeable, as under `reweight` or among shifted samples, so
//! that groups cannot be dealt anew. A bootstrap of the calibration groups stands for their luck.

use std::collections::HashMap;

use common::random::Stream;
use itertools::Itertools;

use super::pool::Pool;
use super::swap::SWAPS_IN_WORD;
use crate::evidence::Calibration;

pub(super) const DRAWS: usize = 256;

/// A bootstrap of one stratum's calibration groups, which draws groups or whole blocks.
pub(super) struct Redraws {
    /// What is drawn, by cell. Each cell has its own stream, so that all claims and runs see the
    /// same draws.
    cells: HashMap<usize, Vec<usize>>,
    /// What each group is drawn with.
    units: Vec<usize>,
}

impl Redraws {
    /// From each group's cell, which it shares with the groups that share all its strata.
    pub fn of_groups(cells: impl ExactSizeIterator<Item = usize>) -> Self {
        Self { units: (0..cells.len()).collect(), cells: cells.zip(0..).into_group_map() }
    }

    /// From the block of each calibration group of any stratum, and the `rows` of this one's.
    pub fn of_blocks(blocks: &[usize], rows: &[usize]) -> Self {
        let cells = HashMap::from([(0, blocks.iter().copied().unique().collect())]);
        Self { cells, units: rows.iter().map(|&row| blocks[row]).collect() }
    }

    /// How often each group is there in each draw.
    pub fn all(&self, seed: u64) -> impl Iterator<Item = Vec<u32>> {
        let stream = |(&cell, units)| (Stream::new(seed, cell as u64), units);
        let mut streams: Vec<(_, &Vec<usize>)> = self.cells.iter().map(stream).collect();
        let count = self.cells.values().flatten().max().map_or(0, |last| last + 1);
        (0..DRAWS).map(move |_| {
            let mut times = vec![0; count];
            for (stream, units) in &mut streams {
                (0..units.len()).for_each(|_| times[units[stream.below(units.len())]] += 1);
            }
            self.units.iter().map(|&unit| times[unit]).collect()
        })
    }
}

/// One run or two on the same groups, of which the calibration groups come first.
pub(super) struct FixedRoles<'a> {
    calibration: &'a Calibration,
    /// What each group counts for in a calibration.
    counts: Vec<f64>,
    /// The calibration scores and the evaluation depths, ascending.
    events: Vec<Event>,
}

struct Event {
    value: f64,
    group: usize,
    is_second: bool,
    /// For a depth: its sample's share of its group.
    share: Option<f64>,
}

impl<'a> FixedRoles<'a> {
    pub fn new(pools: &[Pool], calibration: &'a Calibration, counts: Vec<f64>) -> Self {
        let (mut events, known) = (vec![], calibration.groups());
        for (pool, is_second) in pools.iter().zip([false, true]) {
            let scores = pool.scores[..known].iter().zip(0..).map(|(&it, group)| (it, group, None));
            let judged = pool.samples.iter().filter(|sample| sample.group >= known);
            let all = scores.chain(judged.map(|it| (it.depth, it.group, Some(it.weight))));
            events.extend(all.map(|(value, group, share)| Event {
                value,
                group,
                is_second,
                share,
            }));
        }
        // The sort is stable, so a score that equals a depth is within it. Adding 0 makes -0 equal to 0.
        events.sort_by_key(|event| event.share.is_some());
        events.sort_by(|a, b| (a.value + 0.0).total_cmp(&(b.value + 0.0)));
        Self { calibration, counts, events }
    }

    /// Each evaluation group's share of supported samples.
    pub fn by_group(&self) -> Vec<f64> {
        let mut shares = vec![0.0; self.counts.len()];
        self.supported(|_| 1.0).for_each(|(group, share)| shares[group] += share);
        shares.split_off(self.calibration.groups())
    }

    /// S, if each calibration group is there so many `times`.
    pub fn redrawn(&self, times: &[u32]) -> f64 {
        self.support(|event| times.get(event.group).map_or(1.0, |&times| f64::from(times)))
    }

    /// The first run's lead in S under each swap, given a word of coins for each group.
    pub fn leads(&self, coins: &[u64]) -> [f64; SWAPS_IN_WORD] {
        std::array::from_fn(|swap| {
            let is_second =
                |event: &Event| event.is_second != (coins[event.group] >> swap & 1 == 1);
            self.support(|it| f64::from(!is_second(it)))
                - self.support(|it| f64::from(is_second(it)))
        })
    }

    fn support(&self, times: impl Fn(&Event) -> f64) -> f64 {
        let groups = self.counts.len() - self.calibration.groups();
        self.supported(times).map(|(_, share)| share).sum::<f64>() / groups as f64
    }

    /// The group and the share of each supported sample, if each event is there so many `times`.
    fn supported(&self, times: impl Fn(&Event) -> f64) -> impl Iterator<Item = (usize, f64)> {
        let scores = self.events.iter().filter(|event| event.share.is_none());
        let total = scores.map(|it| times(it) * self.counts[it.group]).sum1().unwrap_or(0.0);
        let mut within = 0.0;
        self.events.iter().filter_map(move |event| {
            let Some(share) = event.share else {
                within += times(event) * self.counts[event.group];
                return None;
            };
            (within >= self.calibration.needed(total, self.counts[event.group]))
                .then(|| (event.group, times(event) * share))
        })
    }
}
