//! Gives a command what it needs of the machine: threads, and room for open files.

use std::num::NonZeroU16;

use common::diagnostic::{Diagnostic, Diagnostics};
use common::interrupt::Interrupt;

use crate::session::{Log, Progress};

pub struct Outcome<T> {
    /// Absent if the command failed.
    pub result: Option<T>,
    /// The errors, and the warnings that have not been shown yet.
    pub diagnostics: Diagnostics,
}

/// There is one thread for each core, unless `threads` are given. The pool is the command's own,
/// since a lasting one would not survive a fork of Python's.
pub fn execute<T: Send>(
    progress: &dyn Progress,
    threads: Option<NonZeroU16>,
    interrupt: &Interrupt,
    command: impl FnOnce(&Log) -> Result<T, Diagnostics> + Send,
) -> Outcome<T> {
    // Every run of an object is open at once, and macOS allows 256 files unless asked for more.
    let _ = rlimit::increase_nofile_limit(1 << 16);
    let (log, interrupt) = (Log::new(progress), interrupt.clone());
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads.map_or(0, |threads| threads.get().into()))
        .stack_size(8 << 20)
        .start_handler(move |_| interrupt.obey());
    let result = match pool.build() {
        Ok(pool) => pool.install(|| command(&log)),
        Err(cause) => {
            let error = Diagnostic::error("threads", "cannot start the threads").note(cause);
            Err(error.help("ask for fewer with `--threads`").into())
        }
    };
    Outcome { result: result.map_err(|errors| log.absorb(errors)).ok(), diagnostics: log.take() }
}
