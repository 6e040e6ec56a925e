//! Seeded random draws. They use ChaCha's raw output alone, so that a split or an interval does
//! not change with the version of a library.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

pub struct Stream(ChaCha8Rng);

impl Stream {
    /// One of a seed's independent streams.
    pub fn new(seed: u64, stream: u64) -> Self {
        let mut generator = ChaCha8Rng::seed_from_u64(seed);
        generator.set_stream(stream);
        Self(generator)
    }

    pub fn word(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// Uniform in (0, 1).
    pub fn uniform(&mut self) -> f64 {
        (f64::from(self.0.next_u32()) + 0.5) / (1u64 << 32) as f64
    }

    /// Uniform below `n`, by Lemire's method of multiplying and rarely rejecting.
    #[inline]
    pub fn below(&mut self, n: usize) -> usize {
        let n = n as u32;
        loop {
            let product = u64::from(self.0.next_u32()) * u64::from(n);
            if product as u32 >= n || product as u32 >= n.wrapping_neg() % n {
                return (product >> 32) as usize;
            }
        }
    }

    /// Draws with replacement as many items as there are, and adds to each item's count.
    ///
    /// One random word serves several draws: they are the digits, in base `n`, of one uniform
    /// number below a power of `n`.
    #[inline]
    pub fn resample(&mut self, counts: &mut [u32]) {
        let n = counts.len() as u64;
        // Sixty bits at most, so that few words are rejected.
        let digits = 60 / (n.max(1).ilog2() + 1);
        let power = n.pow(digits);
        let mut left = counts.len();
        while left > 0 {
            let mut word = self.0.next_u64();
            let rest = word.wrapping_mul(power);
            if rest < power && rest < power.wrapping_neg() % power {
                continue;
            }
            for _ in 0..left.min(digits as usize) {
                let product = u128::from(word) * u128::from(n);
                counts[(product >> 64) as usize] += 1;
                word = product as u64;
            }
            left = left.saturating_sub(digits as usize);
        }
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}

/// A word that looks random and depends on the key alone, for draws that are needed in any order.
/// It is the output step of SplitMix64.
pub fn scramble(key: u64) -> u64 {
    let word = key.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ (word >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ (word >> 31)
}

#[cfg(test)]
mod tests {
    use super::Stream;

    /// Each count is binomial, with mean 1 and variance 1 - 1/n.
    #[test]
    fn resampled_counts_are_multinomial() {
        const ROUNDS: usize = 40_000;
        for n in [1, 2, 3, 20, 31, 32, 300] {
            let (mut sums, mut squares) = (vec![0; n], 0);
            for round in 0..ROUNDS {
                let mut counts = vec![0; n];
                Stream::new(7, round as u64).resample(&mut counts);
                assert_eq!(counts.iter().sum::<u32>() as usize, n);
                sums.iter_mut().zip(&counts).for_each(|(sum, count)| *sum += count);
                squares += counts.iter().map(|count| count.abs_diff(1).pow(2)).sum::<u32>();
            }
            // Five standard errors.
            let slack = 5.0 / (ROUNDS as f64).sqrt();
            assert!(
                sums.iter().all(|&sum| (f64::from(sum) / ROUNDS as f64 - 1.0).abs() < slack),
                "{n}"
            );
            let variance = f64::from(squares) / (ROUNDS * n) as f64;
            assert!((variance - (1.0 - 1.0 / n as f64)).abs() < slack / 2.0, "{n}: {variance}");
        }
    }
}
