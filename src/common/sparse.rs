//! A long list of which few entries may be used, such as one for each row of a reference.

use std::ops::{Index, IndexMut};

const PAGE: usize = 1024;
const UNWRITTEN: u32 = u32::MAX;

/// Only the pages that have been written to take memory. All other entries are `blank`.
#[derive(Clone, Debug, Default)]
pub struct Sparse<T> {
    /// For each stretch of `PAGE` entries, its place in `pages`.
    places: Vec<u32>,
    /// Each ends with the last entry that has been written to it.
    pages: Vec<Vec<T>>,
    blank: T,
}

impl<T: Clone> Sparse<T> {
    pub fn new(blank: T) -> Self {
        Self { places: vec![], pages: vec![], blank }
    }

    pub fn with(blank: T, entries: impl IntoIterator<Item = (usize, T)>) -> Self {
        let mut list = Self::new(blank);
        entries.into_iter().for_each(|(index, entry)| list[index] = entry);
        list
    }

    /// Every entry that has been written, and some blank ones, in order and with their indices.
    pub fn written(&self) -> impl Iterator<Item = (usize, &T)> {
        (0..self.places.len()).flat_map(|at| (at * PAGE..).zip(self.page(at)))
    }
}

impl<T> Sparse<T> {
    fn page(&self, at: usize) -> &[T] {
        self.places.get(at).and_then(|&it| self.pages.get(it as usize)).map_or(&[], Vec::as_slice)
    }
}

impl<T> Index<usize> for Sparse<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        self.page(index / PAGE).get(index % PAGE).unwrap_or(&self.blank)
    }
}

impl<T: Clone> IndexMut<usize> for Sparse<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        if self.places.len() <= index / PAGE {
            self.places.resize(index / PAGE + 1, UNWRITTEN);
        }
        let place = &mut self.places[index / PAGE];
        if *place == UNWRITTEN {
            *place = self.pages.len() as u32;
            self.pages.push(vec![]);
        }
        let page = &mut self.pages[*place as usize];
        if page.len() <= index % PAGE {
            page.resize(index % PAGE + 1, self.blank.clone());
        }
        &mut page[index % PAGE]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_come_in_order_however_they_were_written() {
        let list = Sparse::with(0, [(5 * PAGE, 3), (1, 1), (2 * PAGE - 1, 2), (5 * PAGE + 2, 4)]);
        let found = Vec::from_iter(list.written().filter(|(_, entry)| **entry > 0));
        assert_eq!(found, [(1, &1), (2 * PAGE - 1, &2), (5 * PAGE, &3), (5 * PAGE + 2, &4)]);
        assert_eq!([0, 1, 3 * PAGE, 5 * PAGE + 2, 9 * PAGE].map(|at| list[at]), [0, 1, 0, 4, 0]);
    }
}
