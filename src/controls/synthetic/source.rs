//! A source whose samples are copies of stored ones, or flat fields, with a warp and noise.

use common::random::scramble;
use common::{Encoding, ReadResult};
use engine::{ChunkLayout, Placement, Source, Values};
use lang::contract::{FieldId, GridRegion};

use super::grid::{GridIndex, fill, points};
use super::moments::Moments;
use super::read_cache::ReadCache;
use super::warp::Warp;

/// How to make one sample.
#[derive(Clone, Default)]
pub(crate) struct Recipe {
    /// The stored sample to start from. Without one, each field starts flat at its mean.
    pub sample: Option<usize>,
    pub warp: Warp,
    pub noise: Noise,
}

/// Noise for every cell, with the seed that it follows from.
#[derive(Clone, Copy, Default)]
pub(crate) enum Noise {
    #[default]
    None,
    /// Leaves a sample all but exact.
    Faint(u64),
    /// Varies as much as the field does, and afresh in every cell.
    Loud(u64),
}

impl Recipe {
    pub fn copy_of(sample: usize) -> Self {
        Self { sample: Some(sample), ..Self::default() }
    }
}

impl Noise {
    /// The most that faint noise adds, as a part of the field's spread.
    const FAINT: f64 = 1e-4;

    /// Adds itself to a line of cells, the first of which has the index `first` along the line.
    /// A cell's noise depends on where it lies, and not on how the field is cut into reads.
    fn add(self, field: FieldId, line: &GridIndex, first: usize, spread: f64, values: &mut [f64]) {
        let (Noise::Faint(seed) | Noise::Loud(seed)) = self else { return };
        let of_field = scramble(scramble(seed) ^ field as u64);
        let of_line = line.iter().fold(of_field, |key, &index| scramble(key ^ index as u64));
        let signed = |word: u64| word as i64 as f64 / i64::MAX as f64;
        for (index, value) in (first..).zip(values) {
            let of_cell = signed(scramble(of_line ^ index as u64));
            *value += match self {
                // Half is common to all cells, so that a mean does not average it away. It keeps
                // zeros and signs, which a root or a logarithm may rely on.
                Noise::Faint(_) => {
                    Self::FAINT * spread.min(value.abs()) * (signed(of_field) + of_cell) / 2.0
                }
                _ => 3f64.sqrt() * spread * of_cell,
            };
        }
    }
}

pub(crate) struct SyntheticSource<'a, R> {
    pub cache: &'a ReadCache<'a>,
    /// The moments of each field.
    pub moments: &'a [Moments],
    pub recipe_of: R,
}

impl<R: Fn(usize) -> Recipe + Sync> Source for SyntheticSource<'_, R> {
    fn chunk_layout(&self) -> ChunkLayout {
        self.cache.chunk_layout()
    }

    fn encoding(&self, field: FieldId, sample: usize) -> ReadResult<Encoding> {
        let stored = (self.recipe_of)(sample).sample;
        stored.map_or(Ok(Encoding::default()), |sample| self.cache.source.encoding(field, sample))
    }

    fn read(
        &self,
        field: FieldId,
        samples: &[usize],
        region: &GridRegion,
        into: &mut Values,
    ) -> ReadResult<Vec<Placement>> {
        let (schema, moments) = (self.cache.schema, self.moments[field]);
        // The work goes line by line, along the field's last axis.
        let (along, across) = match schema.fields[field].axes.split_last() {
            Some((&last, others)) => (region[last].clone(), others),
            None => (0..1, &[][..]),
        };
        fill(schema, field, samples, region, into, |sample, values| {
            let Recipe { sample, warp, noise } = (self.recipe_of)(sample);
            match sample {
                Some(sample) => values.copy_from_slice(&self.cache.read(field, sample, region)?),
                None => values.fill(moments.mean),
            }
            let change = warp.of_field(field, schema, moments);
            for (values, line) in values.chunks_mut(along.len()).zip(points(across, region)) {
                change(&line, along.start, values);
                noise.add(field, &line, along.start, moments.spread, values);
            }
            Ok(())
        })
    }
}
