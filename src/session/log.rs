//! Where a command's warnings and progress go.

use std::sync::{Mutex, MutexGuard, PoisonError};

use common::diagnostic::{Diagnostic, Diagnostics, Reported};

/// Keeps the user informed while a command runs. By default it shows nothing.
pub trait Progress: Sync {
    fn show(&self, _diagnostics: Diagnostics) {}
    fn say(&self, _text: &str) {}
    fn start(&self, _task: &str, _samples: usize) {}
    fn advance(&self, _samples: usize) {}
}

/// Gathers warnings until they are shown, and remembers them afterwards for the manifest.
pub struct Log<'a> {
    pub progress: &'a dyn Progress,
    waiting: Mutex<Diagnostics>,
    shown: Mutex<Diagnostics>,
}

impl<'a> Log<'a> {
    pub fn new(progress: &'a dyn Progress) -> Self {
        Self { progress, waiting: Mutex::default(), shown: Mutex::default() }
    }

    pub fn warn(&self, warnings: impl IntoIterator<Item = Diagnostic>) {
        lock(&self.waiting).push_all(warnings);
    }

    pub fn absorb(&self, diagnostics: Diagnostics) {
        lock(&self.waiting).absorb(diagnostics);
    }

    /// Adds these, and fails if there is an error among all that wait.
    pub fn check(&self, found: impl IntoIterator<Item = Diagnostic>) -> Result<(), Diagnostics> {
        self.collect(|diagnostics| {
            diagnostics.push_all(found);
            diagnostics.gate()
        })
    }

    /// Runs a step that goes on after a fault, to find them all. If it fails, the error holds the
    /// waiting warnings too.
    pub fn collect<T>(
        &self,
        step: impl FnOnce(&mut Diagnostics) -> Result<T, Reported>,
    ) -> Result<T, Diagnostics> {
        let mut diagnostics = self.take();
        let Ok(value) = step(&mut diagnostics) else { return Err(diagnostics) };
        self.absorb(diagnostics);
        Ok(value)
    }

    /// Shows the waiting warnings now, so that the user need not wait for a long run to end. Those that
    /// spoil the results, and are not `accepted`, wait on.
    pub(crate) fn flush(&self, accepted: &[String]) {
        let (stopping, waiting) = self.take().partition(|warning| warning.stops_run(accepted));
        self.warn(stopping);
        lock(&self.shown).absorb(waiting.clone());
        self.progress.show(waiting);
    }

    /// Fails on all the warnings that spoil the results and are not `accepted`.
    pub(crate) fn refuse_spoilt(&self, accepted: &[String]) -> Result<(), Diagnostics> {
        let (stopping, others) = self.take().partition(|warning| warning.stops_run(accepted));
        self.absorb(others);
        self.check(stopping.into_iter().map(Diagnostic::into_refusal))
    }

    /// Removes the diagnostics that have not been shown.
    pub fn take(&self) -> Diagnostics {
        std::mem::take(&mut lock(&self.waiting))
    }

    /// All diagnostics so far, whether shown or waiting.
    pub(crate) fn all(&self) -> Diagnostics {
        let mut all = lock(&self.shown).clone();
        all.absorb(lock(&self.waiting).clone());
        all
    }
}

fn lock(diagnostics: &Mutex<Diagnostics>) -> MutexGuard<'_, Diagnostics> {
    diagnostics.lock().unwrap_or_else(PoisonError::into_inner)
}
