//! One function for each command, from its options to a typed result. The command line and Python
//! only call these, through [`execute`]. Nothing here prints.

mod analyze;
mod audit;
mod calibrate;
mod check;
mod choice;
mod controls;
mod design;
mod execute;
mod explain;
mod fmt;
mod freeze;
mod init;
mod measure;
mod new_inputs;
mod report;
mod run;
mod samples;
mod save;
mod verdict;
mod verdict_artifact;
mod verify;

pub(crate) use analyze::{ANALYSES, analyze};
pub(crate) use audit::audit;
pub(crate) use calibrate::calibrate;
pub(crate) use check::plan;
pub use check::{Checked, check};
pub(crate) use controls::controls;
pub(crate) use design::design;
pub use execute::{Outcome, execute};
pub(crate) use explain::{Question, explain};
pub(crate) use fmt::fmt;
pub use freeze::{Frozen, freeze};
pub(crate) use init::{OwnFiles, demo, init, init_from};
pub(crate) use measure::measure;
pub use measure::measure_share;
pub(crate) use report::report;
pub use run::{Rankings, run};
pub use samples::{ListedSample, contracts, samples};
pub use save::{Destination, Whose};
pub(crate) use verdict::verdict;
pub(crate) use verdict_artifact::{NewArtifact, verdict_on_artifact};
pub use verify::{Verified, verify};

pub use crate::cache::ShardRows;
pub use crate::document::Report;
pub(crate) use crate::inspect::inspect;
pub use crate::output::Target;
pub use crate::session::{Cluster, Log, Progress, Shard};
