//! What a command needs of the machine: threads, and room for open files.

use std::num::NonZeroU16;

use common::diagnostic::Diagnostic;
use common::interrupt::Interrupt;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// One thread for each core, unless there is a `count`.
pub(crate) fn pool(
    count: Option<NonZeroU16>,
    interrupt: &Interrupt,
) -> Result<ThreadPool, Diagnostic> {
    let interrupt = interrupt.clone();
    let pool = ThreadPoolBuilder::new()
        .num_threads(count.map_or(0, |count| count.get().into()))
        .stack_size(8 << 20)
        .start_handler(move |_| interrupt.obey());
    pool.build().map_err(|cause| {
        Diagnostic::error("threads", "cannot start the threads")
            .note(cause)
            .help("ask for fewer with `--threads`")
    })
}

/// Every run of an object is open at once, and macOS allows 256 files unless asked for more.
pub(crate) fn allow_many_files() {
    let _ = rlimit::increase_nofile_limit(1 << 16);
}
