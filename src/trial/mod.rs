//! A study's runs put to its claims: `evidence`, with the names that results are filed under.

mod audited;
mod coverage;
mod dependent;
mod judged;
mod shift;

pub(crate) use audited::{Audited, audit_all, failed_guarantees};
pub(crate) use coverage::CoverageTest;
pub(crate) use judged::{Trial, judge_all, promises, trials};
pub(crate) use shift::shifts;
