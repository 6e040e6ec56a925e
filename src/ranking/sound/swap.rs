//! The swap test: a coin gives each group's scores and depths to one method or the other. It guards
//! the t test where a few large scores decide the radii.

use itertools::Itertools;
use statrs::distribution::{ContinuousCDF, Normal};

use super::pool::Pool;

/// The bits of a word are the coins of so many swaps.
pub(super) const SWAPS_IN_WORD: usize = 64;

/// The scores and depths of two runs on the same groups, in ascending order.
pub(super) struct MergedPools {
    events: Vec<Event>,
    chances: Vec<f64>,
}

struct Event {
    value: f64,
    /// For a depth, its sample's weight.
    weight: f64,
    group: u32,
    is_second: bool,
    /// For a depth, whether the score of its own group is within it. A score has none.
    covers_itself: Option<bool>,
}

impl MergedPools {
    pub fn new(pools: [Pool; 2]) -> Self {
        let groups = pools[0].scores.len();
        let mut events = Vec::with_capacity(2 * (groups + pools[0].samples.len()));
        for (pool, is_second) in pools.iter().zip([false, true]) {
            let scores = pool.scores.iter().zip(0..);
            events.extend(scores.map(|(&value, group)| Event {
                value,
                weight: 0.0,
                group,
                is_second,
                covers_itself: None,
            }));
            events.extend(pool.samples.iter().map(|sample| Event {
                value: sample.depth,
                weight: sample.weight / groups as f64,
                group: sample.group as u32,
                is_second,
                covers_itself: Some(pool.scores[sample.group] <= sample.depth),
            }));
        }
        // A score that equals a depth is within it. Adding 0 makes -0 equal to 0.
        events.sort_unstable_by(|a, b| {
            (a.value + 0.0)
                .total_cmp(&(b.value + 0.0))
                .then(a.covers_itself.is_some().cmp(&b.covers_itself.is_some()))
        });
        // Nothing is supported at a depth that too few scores are within.
        let enough =
            events.iter().positions(|event| event.covers_itself.is_none()).nth(pools[0].rank - 1);
        let mut place = 0..;
        events.retain(|event| {
            place.next() >= enough.or(Some(usize::MAX)) || event.covers_itself.is_none()
        });
        Self { events, chances: pools[0].chances(groups - 1) }
    }

    /// The first run's lead in expected support under each swap, given a word of coins for each group.
    pub fn leads(&self, coins: &[u64]) -> [f64; SWAPS_IN_WORD] {
        leads(&self.events, &self.chances, coins)
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn leads(events: &[Event], chances: &[f64], coins: &[u64]) -> [f64; SWAPS_IN_WORD] {
    // How many of the scores so far there are, and how many of them the second side has.
    let (mut all, mut seconds, mut leads) = (0, [0_u32; SWAPS_IN_WORD], [0.0; SWAPS_IN_WORD]);
    // The coins are scattered in memory. In a loop of their own, many are fetched at once.
    let sides = |it: &Event| coins[it.group as usize] ^ if it.is_second { u64::MAX } else { 0 };
    for (event, sides) in events.iter().zip(events.iter().map(sides).collect_vec()) {
        let halves = [sides as u32, (sides >> 32) as u32];
        let side = |swap: usize| halves[swap / 32] >> (swap % 32) & 1;
        let Some(covers_itself) = event.covers_itself else {
            (0..SWAPS_IN_WORD).for_each(|swap| seconds[swap] += side(swap));
            all += 1;
            continue;
        };
        let within: [u32; SWAPS_IN_WORD] = std::array::from_fn(|swap| {
            (if side(swap) == 1 { seconds[swap] } else { all - seconds[swap] })
                - u32::from(covers_itself)
        });
        // In a large pool nearly every chance is 0 or 1 under all swaps.
        let [least, most] =
            [within.into_iter().fold(u32::MAX, u32::min), within.into_iter().fold(0, u32::max)]
                .map(|it| chances[it as usize]);
        let found = if least == most {
            [most; SWAPS_IN_WORD]
        } else {
            within.map(|it| chances[it as usize])
        };
        for swap in 0..SWAPS_IN_WORD {
            leads[swap] += found[swap] * if side(swap) == 1 { -event.weight } else { event.weight };
        }
    }
    leads
}

/// The chance of a lead as large as the one that is seen, given the `leads` under some words of swaps.
/// The first words come after one with no swap.
pub(super) fn p_value(leads: impl Fn(std::ops::Range<usize>) -> Vec<f64>) -> f64 {
    const FIRST_WORDS: usize = 3;
    const WORDS: usize = 32;
    /// So many standard deviations settle the test after the first words.
    const OVERWHELMING: f64 = 8.0;
    let mut swapped = leads(0..FIRST_WORDS);
    let seen = swapped.drain(..SWAPS_IN_WORD).next().unwrap_or_default();
    let hits = |swapped: &[f64]| swapped.iter().filter(|&&lead| lead >= seen - 1e-12).count();
    let deviate = |swapped: &[f64]| {
        let count = swapped.len() as f64;
        let mean = swapped.iter().sum::<f64>() / count;
        (seen - mean)
            / (swapped.iter().map(|lead| (lead - mean).powi(2)).sum::<f64>() / count).sqrt()
    };
    // No test is made at a risk above 2.5%.
    let is_hopeless = hits(&swapped) > WORDS * SWAPS_IN_WORD / 40;
    if !is_hopeless && (hits(&swapped) > 0 || deviate(&swapped) < OVERWHELMING) {
        swapped.extend(leads(FIRST_WORDS..WORDS));
    }
    let counted = (1 + hits(&swapped)) as f64 / (1 + swapped.len()) as f64;
    // The swaps are too few to resolve a smaller chance.
    if hits(&swapped) == 0 {
        counted.min(Normal::standard().sf(deviate(&swapped)))
    } else {
        counted
    }
}

#[cfg(test)]
mod tests {
    use common::random::Stream;

    use super::super::pool::PooledSample;
    use super::*;

    #[test]
    fn each_swap_gives_the_lead_of_the_swapped_pools() {
        const GROUPS: usize = 12;
        let mut stream = Stream::new(0, 0);
        let mut group = || [(); 3].map(|()| stream.below(8) as f64);
        let runs = [(); 2].map(|()| [(); GROUPS].map(|()| group()));
        let pool = |side: &dyn Fn(usize) -> usize| {
            let samples = (0..GROUPS).cartesian_product([1, 2]);
            Pool {
                scores: (0..GROUPS).map(|group| runs[side(group)][group][0]).collect(),
                samples: samples
                    .map(|(group, at)| PooledSample {
                        group,
                        depth: runs[side(group)][group][at],
                        weight: 0.5,
                    })
                    .collect(),
                calibration_groups: 5,
                rank: 4,
            }
        };
        let coins = [(); GROUPS].map(|()| stream.word());
        let leads = MergedPools::new([pool(&|_| 0), pool(&|_| 1)]).leads(&coins);
        for (swap, found) in leads.into_iter().enumerate() {
            let support = |first: usize| {
                let swapped = pool(&|group| first ^ (coins[group] >> swap & 1) as usize);
                swapped.pseudo_values().iter().sum::<f64>() / GROUPS as f64
            };
            assert!((found - (support(0) - support(1))).abs() < 1e-12);
        }
    }
}
