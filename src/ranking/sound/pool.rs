//! One stratum's calibration and evaluation groups together, and the support that a run has on
//! average over every way of dealing them into the two roles.

use itertools::Itertools;

/// One run on one claim. Groups are numbered from 0.
pub(super) struct Pool {
    /// By group.
    pub scores: Vec<f64>,
    pub samples: Vec<PooledSample>,
    pub calibration_groups: usize,
    /// The rank of the radius among the calibration scores.
    pub rank: usize,
}

#[derive(Clone, Copy)]
pub(super) struct PooledSample {
    pub group: usize,
    /// The largest radius that supports it.
    pub depth: f64,
    /// Its share of its group.
    pub weight: f64,
}

impl Pool {
    /// By c: the chance that calibration groups, drawn from so many `others` of which c have a score
    /// within a sample's depth, give a radius within that depth.
    pub fn chances(&self, others: usize) -> Vec<f64> {
        let (n, k) = (self.calibration_groups, self.rank);
        if k > n {
            return vec![0.0; others + 2];
        }
        // The chance that the radius is the score in each place, against that of the likeliest.
        let rise = |place: usize| {
            place as f64 / (place + 1 - k) as f64
                * ((others - place - (n - k)) as f64 / (others - place) as f64)
        };
        let (mut chances, last) = (vec![0.0; others + 1], others - (n - k));
        let likeliest = (k..last).find(|&place| rise(place) <= 1.0).unwrap_or(last);
        // A smaller one would be slow to multiply.
        let kept = |chance: f64| if chance < 1e-300 { 0.0 } else { chance };
        chances[likeliest] = 1.0;
        (likeliest..last).for_each(|place| chances[place + 1] = kept(chances[place] * rise(place)));
        (k..likeliest)
            .rev()
            .for_each(|place| chances[place] = kept(chances[place + 1] / rise(place)));
        (1..=others).for_each(|place| chances[place] += chances[place - 1]);
        chances.push(chances[others]);
        // Dividing by their sum makes a certainty exactly 1.
        chances.iter().map(|chance| chance / chances[others]).collect()
    }

    /// For each group, a value whose mean is the expected support and whose spread is the jackknife's.
    /// With a single evaluation group there is no jackknife, and all the values are equal.
    pub fn pseudo_values(&self) -> Vec<f64> {
        let groups = self.scores.len();
        let sorted = self
            .scores
            .iter()
            .copied()
            .zip(0..groups)
            .sorted_unstable_by(|a, b| a.0.total_cmp(&b.0))
            .collect_vec();
        let mut count = 0;
        // Each sample, with how many scores are within its depth.
        let samples = self
            .samples
            .iter()
            .copied()
            .sorted_unstable_by(|a, b| a.depth.total_cmp(&b.depth))
            .map(|sample| {
                count +=
                    sorted[count..].iter().take_while(|(score, _)| *score <= sample.depth).count();
                (sample, count)
            });
        let samples = samples.collect_vec();
        let covers_itself = |sample: &PooledSample| self.scores[sample.group] <= sample.depth;
        let within =
            |(sample, count): &(PooledSample, usize)| count - usize::from(covers_itself(sample));
        let with_all = self.chances(groups - 1);
        if groups < self.calibration_groups + 2 {
            let sum: f64 = samples.iter().map(|it| it.0.weight * with_all[within(it)]).sum();
            return vec![sum / groups as f64; groups];
        }
        let with_one_less = self.chances(groups - 2);
        let (mut values, mut shared) = (vec![0.0; groups], 0.0);
        // What the samples from each place on lose, if a group within their depths is left out.
        let mut losses = vec![0.0; samples.len() + 1];
        for (place, counted @ (sample, _)) in samples.iter().enumerate().rev() {
            let count = within(counted);
            let loss =
                sample.weight * (with_one_less[count] - with_one_less[count.saturating_sub(1)]);
            losses[place] = losses[place + 1] + loss;
            shared += sample.weight * (with_all[count] - with_one_less[count]);
            values[sample.group] += sample.weight * with_one_less[count]
                - if covers_itself(sample) { loss } else { 0.0 };
        }
        let mut place = 0;
        for (score, group) in sorted {
            place += samples[place..].iter().take_while(|(sample, _)| sample.depth < score).count();
            values[group] += shared + losses[place];
        }
        values
    }
}

#[cfg(test)]
mod tests {
    use common::random::Stream;

    use super::*;

    /// S, averaged over every choice of calibration groups among those that are `kept`.
    fn by_every_deal(pool: &Pool, kept: &[usize]) -> f64 {
        let deals = kept.iter().copied().combinations(pool.calibration_groups).collect_vec();
        let support = |deal: &Vec<usize>| {
            let scores = deal
                .iter()
                .map(|&group| pool.scores[group])
                .sorted_by(f64::total_cmp)
                .collect_vec();
            let judged = pool
                .samples
                .iter()
                .filter(|sample| kept.contains(&sample.group) && !deal.contains(&sample.group));
            let supported = judged.filter(|sample| scores[pool.rank - 1] <= sample.depth);
            supported.map(|sample| sample.weight).sum::<f64>() / (kept.len() - deal.len()) as f64
        };
        deals.iter().map(support).sum::<f64>() / deals.len() as f64
    }

    #[test]
    fn pseudo_values_are_those_of_leaving_each_group_out_of_every_deal() {
        let mut stream = Stream::new(0, 0);
        for _ in 0..200 {
            let (groups, calibration_groups) = (6 + stream.below(3), 1 + stream.below(4));
            let rank = 1 + stream.below(calibration_groups);
            // Few values, so that there are ties, and invalid samples among them.
            let scores =
                (0..groups).map(|_| [0.0, 1.0, 2.0, 3.0, f64::INFINITY][stream.below(5)]).collect();
            let mut samples = vec![];
            for group in 0..groups {
                let size = 1 + stream.below(3);
                let depth = |at: usize| [f64::NEG_INFINITY, -1.0, 1.0, 2.0, 2.5, 9.0][at];
                samples.extend((0..size).map(|_| PooledSample {
                    group,
                    depth: depth(stream.below(6)),
                    weight: 1.0 / size as f64,
                }));
            }
            let (pool, all) =
                (Pool { scores, samples, calibration_groups, rank }, (0..groups).collect_vec());
            for (group, found) in pool.pseudo_values().into_iter().enumerate() {
                let others = [&all[..group], &all[group + 1..]].concat();
                let expected = groups as f64 * by_every_deal(&pool, &all)
                    - (groups - 1) as f64 * by_every_deal(&pool, &others);
                assert!((found - expected).abs() < 1e-10, "{found} is not {expected}");
            }
        }
    }
}
