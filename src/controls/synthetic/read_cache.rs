//! Keeps what was lately read from a source, since many cases start from one reference.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use common::ReadResult;
use engine::{ChunkLayout, Source, read_array};
use lang::contract::{FieldId, GridRegion, GridTable, Schema};
use ndarray::Array6;

use super::grid::GridIndex;

/// A cache that would hold more values than this is emptied.
const CAPACITY: usize = 1 << 23;

/// What an entry costs beside its values, counted in values.
const OVERHEAD: usize = 32;

/// A region of one sample, with the field's last axis changing fastest.
type Cached = Arc<Vec<f64>>;

pub(crate) struct ReadCache<'a> {
    pub schema: &'a Schema,
    pub source: &'a dyn Source,
    /// The schema's mask, if it has one.
    mask: Option<Array6<bool>>,
    held: Mutex<CachedPieces>,
}

#[derive(Default)]
struct CachedPieces {
    pieces: HashMap<(FieldId, usize, GridRegion), Cached>,
    size: usize,
}

impl<'a> ReadCache<'a> {
    pub fn new(schema: &'a Schema, source: &'a dyn Source) -> Self {
        let mask = schema.mask.as_ref().map(|mask| {
            let shape: GridIndex = std::array::from_fn(|axis| mask.len_of(axis));
            Array6::from_shape_vec(shape, mask.values().map(|value| value != 0.0).collect())
                .expect("the shape is the mask's")
        });
        Self { schema, source, mask, held: Mutex::default() }
    }

    /// Tells whether a cell of a field counts. A masked one may hold anything.
    pub(super) fn unmasked(&self, field: FieldId) -> impl Fn(&GridIndex) -> bool {
        let axes = &self.schema.fields[field].axes;
        let applies =
            self.schema.mask.iter().flat_map(GridTable::axes).all(|axis| axes.contains(&axis));
        let mask = self.mask.as_ref().filter(|_| applies);
        move |point| {
            mask.is_none_or(|mask| {
                let index: GridIndex = std::array::from_fn(|axis| point[axis] % mask.shape()[axis]);
                mask[index]
            })
        }
    }

    /// The source's layout, except that samples are read one at a time.
    pub fn chunk_layout(&self) -> ChunkLayout {
        ChunkLayout { samples: 1, ..self.source.chunk_layout() }
    }

    pub fn clear(&self) {
        *self.held.lock().unwrap_or_else(PoisonError::into_inner) = CachedPieces::default();
    }

    pub fn read(&self, field: FieldId, sample: usize, region: &GridRegion) -> ReadResult<Cached> {
        let lock = || self.held.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (field, sample, region.clone());
        if let Some(values) = lock().pieces.get(&key) {
            return Ok(values.clone());
        }
        let array =
            read_array(self.source, field, sample, region, &self.schema.fields[field].axes)?;
        let values = Arc::new(array.into_raw_vec_and_offset().0);
        let mut held = lock();
        if held.size + values.len() > CAPACITY {
            *held = CachedPieces::default();
        }
        held.size += values.len() + OVERHEAD;
        held.pieces.insert(key, values.clone());
        Ok(values)
    }
}
