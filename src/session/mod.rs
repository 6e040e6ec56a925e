//! An open study, and the one way to measure it: [`Session::measure`].
//!
//! A session holds the cache of measurements, the share of the samples that is this process's, and
//! the log of warnings and progress. No command sets those up itself.

mod artifacts;
mod cluster;
mod data_checks;
mod drift;
mod files;
mod groups;
mod log;
mod measure;
mod open;
mod pilots;
mod request;
mod roles;
mod sealed;
mod shard;
mod spot_checks;
mod spread;
mod state;
mod tables;

pub(crate) use artifacts::header_fault;
pub use cluster::Cluster;
pub(crate) use drift::{refuse_changes, refuse_drift, unmeasured_protocol};
pub(crate) use files::SubjectFiles;
pub use log::{Log, Progress};
pub(crate) use request::Request;
pub(crate) use sealed::{References, Sealed};
pub use shard::Shard;
pub(crate) use spread::spread_fault;
pub(crate) use state::Session;
