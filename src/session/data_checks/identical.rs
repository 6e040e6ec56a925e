//! Finds the samples of a source that are the same in every value.
//!
//! A hash of one probe tells most samples apart. Those that it does not are compared value by
//! value, a piece at a time, so a hash can cost time but never makes two samples count as one.

use std::hash::{DefaultHasher, Hasher};
use std::sync::atomic::{AtomicBool, Ordering};

use common::ReadError;
use engine::Source;
use itertools::Itertools;
use rayon::prelude::*;

use super::pieces::{FieldPieces, Piece};

/// Samples whose probes are read in one call.
const BATCH: usize = 256;

/// Where probes are taken. Values vary most in the middle, away from boundaries; the other places
/// spare a full comparison of samples that happen to be flat there.
const PLACES: [f64; 4] = [0.5, 0.0, 0.3, 0.8];

/// Two or more samples, ascending.
pub(super) type Alike = Vec<usize>;

pub(super) struct IdenticalSearch<'a> {
    source: &'a dyn Source,
    /// Probes, and then blocks that cover every field.
    pieces: Vec<Piece>,
    passed_over: AtomicBool,
}

impl<'a> IdenticalSearch<'a> {
    /// The first of `fields` is the one that is probed in every sample.
    pub fn new(source: &'a dyn Source, fields: &[FieldPieces]) -> Self {
        let probes = PLACES.iter().flat_map(|&place| fields.iter().map(move |f| f.probe(place)));
        let probes = probes.unique_by(|piece| (piece.field, piece.region.clone()));
        let pieces = probes.chain(fields.iter().flat_map(FieldPieces::blocks)).collect();
        Self { source, pieces, passed_over: false.into() }
    }

    /// Each set of identical samples, in the order of their first.
    pub fn among(&self, samples: &[usize], advance: &(dyn Fn(usize) + Sync)) -> Vec<Alike> {
        let hash_batch = |batch: &[usize]| {
            let hashes = self.hash_probes(batch);
            advance(batch.len());
            hashes
        };
        let batch = samples.len().div_ceil(rayon::current_num_threads()).clamp(1, BATCH);
        let candidates =
            sharing_a_hash(samples.par_chunks(batch).flat_map_iter(hash_batch).collect());
        let mut sets: Vec<_> =
            candidates.into_par_iter().flat_map_iter(|alike| self.confirm(alike)).collect();
        sets.sort();
        sets
    }

    /// Whether every sample could be read.
    pub fn was_complete(&self) -> bool {
        !self.passed_over.load(Ordering::SeqCst)
    }

    fn hash_probes(&self, samples: &[usize]) -> Vec<(u64, usize)> {
        let probe = &self.pieces[0];
        match probe.items.0.is_empty().then(|| self.bits(probe, samples)) {
            Some(Ok(bits)) => {
                bits.chunks(probe.len()).map(hash).zip(samples.iter().copied()).collect()
            }
            _ => {
                let alone = |&sample: &usize| Some((hash(&self.read(probe, sample)?), sample));
                samples.iter().filter_map(alone).collect()
            }
        }
    }

    fn confirm(&self, candidates: Alike) -> Vec<Alike> {
        let mut confirmed = vec![];
        // Each set, with the number of pieces in which its samples are known to agree.
        let mut open = vec![(candidates, 0)];
        while let Some((samples, agreed)) = open.pop() {
            let Some(piece) = self.pieces.get(agreed) else {
                confirmed.push(samples);
                continue;
            };
            let (same, others) = self.split(&samples, piece);
            if same.len() > 1 {
                open.push((same, agreed + 1));
            }
            open.extend(sharing_a_hash(others).into_iter().map(|alike| (alike, agreed)));
        }
        confirmed
    }

    /// The samples that agree with the first in a piece, and the others with their hashes of it.
    fn split(&self, samples: &[usize], piece: &Piece) -> (Vec<usize>, Vec<(u64, usize)>) {
        let first = self.read(piece, samples[0]);
        let compare = |&sample: &usize| {
            let bits = self.read(piece, sample)?;
            Some((sample, (first.as_ref() != Some(&bits)).then(|| hash(&bits))))
        };
        let compared: Vec<_> = samples[1..].par_iter().filter_map(compare).collect();
        let (mut same, mut others) = (vec![samples[0]], vec![]);
        for (sample, differing) in compared {
            match differing {
                Some(hash) => others.push((hash, sample)),
                None => same.push(sample),
            }
        }
        (same, others)
    }

    fn read(&self, piece: &Piece, sample: usize) -> Option<Vec<u64>> {
        let bits = self.bits(piece, &[sample]);
        self.passed_over.fetch_or(bits.is_err(), Ordering::SeqCst);
        bits.ok()
    }

    /// Values as words that are equal when they are: all NaNs are one, and so are 0 and -0.
    fn bits(&self, piece: &Piece, samples: &[usize]) -> Result<Vec<u64>, ReadError> {
        let word = |value: f64| if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() };
        Ok(piece.read(self.source, samples)?.into_iter().map(word).collect())
    }
}

fn hash(words: &[u64]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytemuck::cast_slice(words));
    hasher.finish()
}

fn sharing_a_hash(mut hashed: Vec<(u64, usize)>) -> Vec<Alike> {
    hashed.sort_unstable();
    let sets = hashed.chunk_by(|a, b| a.0 == b.0).filter(|set| set.len() > 1);
    sets.map(|set| set.iter().map(|&(_, sample)| sample).collect()).collect()
}
