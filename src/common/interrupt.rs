//! Stops long work part-way, for a caller that must outlive Ctrl-C.
//!
//! The work's threads unwind from their next [`checkpoint`], so no phase needs a way to fail for
//! it. Results are written aside until they are complete, and unwinding removes them.

use std::any::Any;
use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

thread_local! {
    static OBEYED: OnceCell<Interrupt> = const { OnceCell::new() };
}

#[derive(Clone, Default)]
pub struct Interrupt(Arc<AtomicBool>);

/// What a thread unwinds with.
struct Stopped;

impl Interrupt {
    /// Makes this thread stop at its next checkpoint once the interrupt is raised.
    pub fn obey(&self) {
        OBEYED.with(|slot| drop(slot.set(self.clone())));
    }

    pub fn raise(&self) {
        self.0.store(true, Ordering::SeqCst);
    }

    /// Whether this is why a thread unwound, and not a panic.
    pub fn explains(payload: &(dyn Any + Send)) -> bool {
        payload.is::<Stopped>()
    }
}

/// Belongs in every loop that can take long, wherever stopping leaves nothing half done.
pub fn checkpoint() {
    if OBEYED.with(|slot| slot.get().is_some_and(|raised| raised.0.load(Ordering::SeqCst))) {
        std::panic::resume_unwind(Box::new(Stopped));
    }
}
