//! Where a run keeps its measurements, which share of them is its own, and who is watching.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::atomic::{AtomicUsize, Ordering};

use common::diagnostic::{Diagnostic, Diagnostics};
use engine::Batch;

use crate::cache::Ledgers;

const MEASUREMENTS: &str = "measurements";

/// How a long run keeps its user informed.
pub(crate) trait Progress: Sync {
    /// Shows what has been found so far, and empties the list.
    fn tell(&self, diagnostics: &mut Diagnostics);
    fn say(&self, text: &str);
    fn start(&self, what: &str, samples: usize);
    fn advance(&self, samples: usize);
}

/// One of `count` shares of the samples.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shard {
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
    /// A stretch of a list. Each list has its `turn`, which spreads short ones over the shards.
    pub(super) fn share(self, samples: &[usize], turn: usize) -> &[usize] {
        let own = (self.index + turn) % self.count;
        &samples[own * samples.len() / self.count..(own + 1) * samples.len() / self.count]
    }
}

pub(super) struct Workshop<'a> {
    /// Absent for a command that writes no results.
    pub ledgers: Option<Ledgers>,
    pub shard: Option<Shard>,
    pub progress: &'a dyn Progress,
    folder: PathBuf,
    /// Rows, each one sample of one file.
    wanted: AtomicUsize,
    measured: AtomicUsize,
}

impl<'a> Workshop<'a> {
    pub fn new(
        out: Option<&Path>,
        shard: Option<Shard>,
        progress: &'a dyn Progress,
    ) -> Result<Self, Diagnostic> {
        let folder = out.unwrap_or(Path::new("")).join(MEASUREMENTS);
        let ledgers = out.map(|_| Ledgers::open(&folder)).transpose();
        let ledgers = ledgers.map_err(|cause| Diagnostic::cannot_write(&folder, cause))?;
        Ok(Self { ledgers, shard, progress, folder, wanted: 0.into(), measured: 0.into() })
    }

    /// That of a cluster's worker, which writes nothing to `out`.
    pub fn of_worker(out: &Path, shard: Shard, progress: &'a dyn Progress) -> Self {
        let folder = out.join(MEASUREMENTS);
        let (ledgers, shard) = (Some(Ledgers::of_worker(&folder)), Some(shard));
        Self { ledgers, shard, progress, folder, wanted: 0.into(), measured: 0.into() }
    }

    pub fn cannot_keep(&self, cause: std::io::Error) -> Diagnostic {
        Diagnostic::cannot_write(&self.folder, cause)
    }

    /// Starts on the batches that an object lacks of its `wanted` rows.
    pub fn begin(&self, object: &str, wanted: usize, batches: &[Batch]) {
        self.progress.start(object, batches.iter().map(|batch| batch.samples.len()).sum());
        let rows = |batch: &Batch| {
            batch.samples.len() * (batch.artifacts.len() + usize::from(batch.reference))
        };
        self.wanted.fetch_add(wanted, Ordering::Relaxed);
        self.measured.fetch_add(batches.iter().map(rows).sum(), Ordering::Relaxed);
    }

    pub fn account(&self) -> String {
        let wanted = self.wanted.load(Ordering::Relaxed);
        let measured = self.measured.load(Ordering::Relaxed);
        match wanted - measured {
            0 => format!("Measured {measured} predictions and references."),
            _ => format!(
                "Measured {measured} of {wanted} predictions and references; \
                 the rest needed no reading."
            ),
        }
    }
}
