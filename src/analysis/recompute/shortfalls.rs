//! What a study lacks for parts of an analysis, with the records that it concerns.

use common::diagnostic::{listing, sentence};
use itertools::Itertools;

#[derive(Default)]
pub(crate) struct Shortfalls(Vec<(String, Vec<String>)>);

impl Shortfalls {
    /// `lack` is a phrase, with no capital or full stop.
    pub fn note(&mut self, record: &str, lack: impl Into<String>) {
        let lack = lack.into();
        match self.0.iter_mut().find(|(known, _)| *known == lack) {
            Some((_, records)) => records.push(record.to_owned()),
            None => self.0.push((lack, vec![record.to_owned()])),
        }
    }

    /// A sentence for each lack. It names its records, unless it concerns `all` of them.
    pub fn sentences(&self, all: usize) -> Vec<String> {
        let say = |(lack, records): &(String, Vec<String>)| {
            let names = records.iter().unique().map(|name| format!("`{name}`")).collect_vec();
            if names.len() == all {
                sentence(lack)
            } else {
                sentence(format!("on {}, {lack}", listing(names)))
            }
        };
        self.0.iter().map(say).collect()
    }
}
