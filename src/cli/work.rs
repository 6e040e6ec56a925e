//! What the commands that read a study's arrays have in common.

use std::num::NonZeroU16;
use std::path::PathBuf;

use clap::Args;
use common::diagnostic::{Diagnostics, Reported};
use common::interrupt::Interrupt;

use crate::run::threads;

#[derive(Args)]
pub(super) struct Work {
    /// The study.toml
    pub study: PathBuf,
    /// The folder for the results
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// How many threads to use [default: all cores]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroU16>,
}

/// Ctrl-C ends the whole process, so nothing raises the interrupt.
pub(super) fn on_threads<T: Send>(
    count: Option<NonZeroU16>,
    diagnostics: &mut Diagnostics,
    work: impl FnOnce(&mut Diagnostics) -> Result<T, Reported> + Send,
) -> Result<T, Reported> {
    diagnostics.keep(threads::pool(count, &Interrupt::default()))?.install(|| work(diagnostics))
}
