//! The ids of a reference's samples. Row numbers take no memory until they are spelt.

use std::collections::HashMap;
use std::ops::Index;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

/// So many row numbers are spelt at a time.
const PAGE: usize = 256;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Ids {
    /// So many at the start are their own positions.
    #[serde(default)]
    numbered: usize,
    /// The rest.
    #[serde(rename = "ids")]
    listed: Vec<String>,
    #[serde(skip)]
    spelt: OnceLock<Vec<OnceLock<Box<[String]>>>>,
    #[serde(skip)]
    positions: OnceLock<HashMap<String, usize>>,
}

/// The number that an id spells in the plainest way.
fn row_number(id: &str) -> Option<usize> {
    id.parse().ok().filter(|_| id == "0" || !id.starts_with(['0', '+']))
}

impl Ids {
    pub fn of_rows(rows: usize) -> Self {
        Self { numbered: rows, ..Self::default() }
    }

    pub fn push(&mut self, id: String) {
        match self.listed.is_empty() && row_number(&id) == Some(self.numbered) {
            true => self.numbered += 1,
            false => self.listed.push(id),
        }
        (self.spelt, self.positions) = Default::default();
    }

    pub fn len(&self) -> usize {
        self.numbered + self.listed.len()
    }

    pub fn are_row_numbers(&self) -> bool {
        self.listed.is_empty()
    }

    /// Those that are not row numbers.
    pub fn names(&self) -> &[String] {
        &self.listed
    }

    pub fn iter(&self) -> impl Iterator<Item = &String> {
        (0..self.len()).map(|at| &self[at])
    }

    /// Of two samples with one id, the later.
    pub fn position(&self, id: &str) -> Option<usize> {
        let positions = || self.listed.iter().cloned().zip(self.numbered..).collect();
        let listed = self.positions.get_or_init(positions).get(id).copied();
        listed.or_else(|| row_number(id).filter(|&row| row < self.numbered))
    }

    /// The position of an id that comes twice.
    pub fn repeated(&self) -> Option<usize> {
        (self.numbered..self.len()).find(|&at| {
            let id = &self[at];
            self.position(id) != Some(at) || row_number(id).is_some_and(|row| row < self.numbered)
        })
    }

    pub fn span(&self) -> String {
        format!("from {} to {}", self[0], self[self.len() - 1])
    }
}

impl Index<usize> for Ids {
    type Output = String;

    fn index(&self, at: usize) -> &String {
        if at >= self.numbered {
            return &self.listed[at - self.numbered];
        }
        let pages = self.spelt.get_or_init(|| vec![OnceLock::new(); self.numbered.div_ceil(PAGE)]);
        let rows = (at - at % PAGE..self.numbered).take(PAGE);
        &pages[at / PAGE].get_or_init(|| rows.map(|row| row.to_string()).collect())[at % PAGE]
    }
}

impl FromIterator<String> for Ids {
    fn from_iter<I: IntoIterator<Item = String>>(all: I) -> Self {
        let mut ids = Self::default();
        all.into_iter().for_each(|id| ids.push(id));
        ids
    }
}
