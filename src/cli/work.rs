//! What the commands that read a study's arrays have in common.

use std::num::NonZeroU16;
use std::path::PathBuf;

use clap::Args;

use crate::diagnostic::{Diagnostic, Diagnostics, Reported};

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

pub(super) fn on_threads<T: Send>(
    threads: Option<NonZeroU16>,
    diagnostics: &mut Diagnostics,
    work: impl FnOnce(&mut Diagnostics) -> Result<T, Reported> + Send,
) -> Result<T, Reported> {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads.map_or(0, |threads| threads.get().into()))
        .stack_size(8 << 20)
        .build();
    let pool = pool.map_err(|cause| {
        Diagnostic::error("threads", "cannot start the threads")
            .note(cause)
            .help("ask for fewer with `--threads`")
    });
    diagnostics.keep(pool)?.install(|| work(diagnostics))
}
