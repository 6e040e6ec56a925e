//! A fault of the machine may pass: a stale handle, a writer that is about to close, a lack of handles.

use std::time::Duration;

use common::ReadResult;

const PAUSES: [Duration; 2] = [Duration::from_millis(50), Duration::from_millis(450)];

pub(super) fn retried<T>(mut attempt: impl FnMut() -> ReadResult<T>) -> ReadResult<T> {
    for pause in PAUSES {
        match attempt() {
            Err(error) if error.is_of_machine() => std::thread::sleep(pause),
            outcome => return outcome,
        }
        common::interrupt::checkpoint();
    }
    attempt()
}
