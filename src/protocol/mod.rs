//! A study's protocol: all that decides its results except the data, in canonical words.
//!
//! A lock is a protocol that has been frozen. Its words are compared with those of every later
//! release, so they never change: something new gets a new entry, which is left out wherever a
//! study does not use it.

mod describe;
mod drift;
mod formula;
mod lock;

use std::collections::BTreeMap;

pub(crate) use drift::Drift;
use formula::TermFormulas;
use lang::contract::{Contract, Object};
pub(crate) use lock::{Amendment, Lock, LockRecord, Registration};

#[derive(Default)]
pub(crate) struct Protocol(BTreeMap<ProtocolPart, Entries>);

/// Keys and their values, in the order in which they are written.
type Entries = Vec<(String, String)>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ProtocolPart {
    Bootstrap,
    Analysis,
    Leaderboard(String),
    Contrast(String),
    Method(String),
    Object(String),
    /// A contract, by the names of its object and its claim.
    Contract(String, String),
    Samples(String),
}

impl Protocol {
    /// The value that it gives each of a contract's pilots, if it has that pilot.
    pub fn pilots(&self, object: &Object, contract: &Contract) -> Vec<Option<f64>> {
        let section = ProtocolPart::Contract(object.name.clone(), contract.claim.clone());
        let entries = self.0.get(&section).map_or(&[][..], Vec::as_slice);
        let value = |pilot: &String| entries.iter().find(|(key, _)| key == pilot)?.1.parse().ok();
        TermFormulas::new(&object.schema, &contract.pilots).pilots.iter().map(value).collect()
    }
}
