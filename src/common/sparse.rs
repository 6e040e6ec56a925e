//! A long list of which few entries may be used, such as one for each row of a reference.

use std::ops::{Index, IndexMut};

const PAGE: usize = 1024;

/// Only the pages that have been written to take memory. All other entries are `blank`.
#[derive(Clone, Debug, Default)]
pub struct Sparse<T> {
    /// Each ends with the last entry that has been written to it.
    pages: Vec<Vec<T>>,
    blank: T,
}

impl<T: Clone> Sparse<T> {
    pub fn new(blank: T) -> Self {
        Self { pages: vec![], blank }
    }

    pub fn with(blank: T, entries: impl IntoIterator<Item = (usize, T)>) -> Self {
        let mut list = Self::new(blank);
        entries.into_iter().for_each(|(index, entry)| list[index] = entry);
        list
    }

    /// Every entry that has been written, and some blank ones, in order and with their indices.
    pub fn written(&self) -> impl Iterator<Item = (usize, &T)> {
        let pages = self.pages.iter().enumerate();
        pages.flat_map(|(at, page)| (at * PAGE..).zip(page))
    }
}

impl<T> Index<usize> for Sparse<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        self.pages.get(index / PAGE).and_then(|page| page.get(index % PAGE)).unwrap_or(&self.blank)
    }
}

impl<T: Clone> IndexMut<usize> for Sparse<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        if self.pages.len() <= index / PAGE {
            self.pages.resize(index / PAGE + 1, vec![]);
        }
        let page = &mut self.pages[index / PAGE];
        if page.len() <= index % PAGE {
            page.resize(index % PAGE + 1, self.blank.clone());
        }
        &mut page[index % PAGE]
    }
}
