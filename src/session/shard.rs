//! A share of a study's samples, for one node of a cluster.

use std::str::FromStr;

#[derive(Clone, Copy, Debug)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    /// Share N is share 0, so that a job array may count from 0 or from 1.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const USAGE: &str = "write I/N, as in 3/10, with I at most N";
        let (index, count) = text.split_once('/').ok_or(USAGE)?;
        let index: u32 = index.parse().map_err(|_| USAGE)?;
        let count: u32 = count.parse().map_err(|_| USAGE)?;
        if count == 0 || index > count {
            return Err(USAGE);
        }
        Ok(Self { index: (index % count) as usize, count: count as usize })
    }
}

impl Shard {
    /// Its stretch of a list. Each list has another `offset`, which spreads short ones over the shards.
    pub(super) fn share(self, samples: &[usize], offset: usize) -> &[usize] {
        let place = (self.index + offset) % self.count;
        &samples[place * samples.len() / self.count..(place + 1) * samples.len() / self.count]
    }
}
