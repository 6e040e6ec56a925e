//! The chunks that were decoded last, of all open datasets together. A chunk that two reads share,
//! on one thread or on two, is decoded once.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};

use common::ReadResult;
use itertools::Itertools;
use lru::LruCache;

const BYTES_PER_THREAD: usize = 32 << 20;

/// However large they are, a thread may keep a chunk of the reference and one of an artifact.
const CHUNKS_PER_THREAD: usize = 2;

/// What an entry costs beside its values.
const OVERHEAD: usize = 512;

/// A chunk's values in row-major order and this machine's byte order, unless it is not stored.
pub type Decoded = ReadResult<Option<Vec<u8>>>;

pub(super) type Slot = Arc<OnceLock<Decoded>>;

struct Recent {
    /// By dataset and corner, each with its size.
    slots: LruCache<(u64, Vec<usize>), (Slot, usize)>,
    bytes: usize,
}

fn recent() -> MutexGuard<'static, Recent> {
    static RECENT: LazyLock<Mutex<Recent>> =
        LazyLock::new(|| Recent { slots: LruCache::unbounded(), bytes: 0 }.into());
    RECENT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One open dataset's entries. They go when it is closed.
pub(super) struct ChunkCache {
    dataset: u64,
    entry_bytes: usize,
}

impl ChunkCache {
    pub fn new(chunk_bytes: usize) -> Self {
        static OPENED: AtomicU64 = AtomicU64::new(0);
        Self {
            dataset: OPENED.fetch_add(1, Ordering::Relaxed),
            entry_bytes: chunk_bytes + OVERHEAD,
        }
    }

    /// The place for the chunk that starts at `corner`, and whether it is new.
    pub fn slot(&self, corner: &[usize]) -> (Slot, bool) {
        // Outside a pool, asking for the number of threads would start one.
        let threads = rayon::current_thread_index().map_or(1, |_| rayon::current_num_threads());
        // These are freed after the lock is given back.
        let mut dropped = vec![];
        let (key, mut recent) = ((self.dataset, corner.to_vec()), recent());
        if let Some((slot, _)) = recent.slots.get(&key) {
            return (slot.clone(), false);
        }
        recent.bytes += self.entry_bytes;
        while recent.bytes > threads * BYTES_PER_THREAD
            && recent.slots.len() >= threads * CHUNKS_PER_THREAD
            && let Some((_, (slot, bytes))) = recent.slots.pop_lru()
        {
            recent.bytes -= bytes;
            dropped.push(slot);
        }
        let slot = Slot::default();
        recent.slots.put(key, (slot.clone(), self.entry_bytes));
        (slot, true)
    }
}

impl Drop for ChunkCache {
    fn drop(&mut self) {
        let mut recent = recent();
        let own = recent.slots.iter().map(|(key, _)| key).filter(|key| key.0 == self.dataset);
        for key in own.cloned().collect_vec() {
            recent.slots.pop(&key);
            recent.bytes -= self.entry_bytes;
        }
    }
}
