//! Lists that are as long as an axis or as large as a grid.

use std::any::Any;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use bytemuck::Pod;
use serde::Serialize;

/// A shorter list is not worth a search for its like.
const LONG: usize = 1 << 14;

/// Claims and lineages are checked one by one, and so work out the same axes and regions again.
static LONG_LISTS: Mutex<Vec<Weak<dyn Any + Send + Sync>>> = Mutex::new(vec![]);

/// An unchanging list of numbers. Long ones with the same bits share their memory.
#[derive(Clone, Debug, Default)]
pub struct List<T>(Arc<Vec<T>>);

impl<T: Pod + Send + Sync> From<Vec<T>> for List<T> {
    fn from(values: Vec<T>) -> Self {
        let new = Self(Arc::new(values));
        if new.len() < LONG {
            return new;
        }
        let mut all = LONG_LISTS.lock().unwrap_or_else(PoisonError::into_inner);
        all.retain(|known| known.strong_count() > 0);
        let mut known = all.iter().filter_map(|known| known.upgrade()?.downcast().ok()).map(Self);
        known.find(|known| *known == new).unwrap_or_else(|| {
            all.push(Arc::downgrade(&new.0) as _);
            new
        })
    }
}

impl<T: Pod + Send + Sync> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: Pod> List<T> {
    /// A few entries from all over it, which tell most lists apart.
    fn some(&self) -> impl Iterator<Item = &[u8]> {
        self.iter().step_by(self.len() >> 8 | 1).map(bytemuck::bytes_of)
    }
}

impl<T: Pod> PartialEq for List<T> {
    fn eq(&self, other: &Self) -> bool {
        let bytes = bytemuck::cast_slice::<T, u8>;
        Arc::ptr_eq(&self.0, &other.0)
            || self.len() == other.len()
                && (self.len() < LONG || self.some().eq(other.some()))
                && bytes(self) == bytes(other)
    }
}

impl<T: Pod> Eq for List<T> {}

impl<T: Pod> Hash for List<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_usize(self.len());
        self.some().for_each(|entry| state.write(entry));
    }
}

impl<T: Serialize> Serialize for List<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}
