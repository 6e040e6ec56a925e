//! The changes under which a record is ranked again: to its contracts, or to its budget.

mod amendment;
mod frontier;
mod shortfalls;

pub(super) use amendment::{AmendedContracts, ContractChange};
pub(super) use frontier::affordable;
pub(super) use shortfalls::Shortfalls;
