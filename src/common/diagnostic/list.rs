//! Gathers diagnostics, so that one run reports every fault.

use std::collections::HashSet;

use super::message::{Diagnostic, Severity};

/// The errors and warnings that one step found. It prints as they would on a terminal.
#[derive(Clone, Default)]
pub struct Diagnostics {
    list: Vec<Diagnostic>,
    /// A claim is checked once per lineage, and its faults should be told once.
    told: HashSet<(String, Option<(String, usize)>)>,
}

impl Diagnostics {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        let place = diagnostic.place().map(|(file, start)| (file.to_owned(), start));
        if self.told.insert((diagnostic.0.title.clone(), place)) {
            self.list.push(diagnostic);
        }
    }

    pub fn push_all(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        for diagnostic in diagnostics {
            self.push(diagnostic);
        }
    }

    pub fn absorb(&mut self, other: Diagnostics) {
        self.push_all(other.list);
    }

    /// Keeps the error, if it is one, so that the caller can go on and find more.
    pub fn keep<T>(&mut self, result: Result<T, Diagnostic>) -> Result<T, Reported> {
        result.map_err(|diagnostic| self.report(diagnostic))
    }

    pub fn report(&mut self, diagnostic: Diagnostic) -> Reported {
        self.push(diagnostic);
        Reported
    }

    /// Like [`Self::report`], for a fault that is the same wherever it is met.
    pub fn report_once(&mut self, diagnostic: Diagnostic) -> Reported {
        match self.list.iter().any(|earlier| earlier.0.title == diagnostic.0.title) {
            true => Reported,
            false => self.report(diagnostic),
        }
    }

    /// Those that pass the test, and the others.
    pub fn partition(self, test: impl Fn(&Diagnostic) -> bool) -> (Vec<Diagnostic>, Self) {
        let (passed, failed): (Vec<_>, Vec<_>) = self.list.into_iter().partition(test);
        let mut others = Self::default();
        others.push_all(failed);
        (passed, others)
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.list.iter().filter(|diagnostic| diagnostic.0.severity == severity).count()
    }

    /// Succeeds only while no error has been found.
    pub fn gate(&self) -> Result<(), Reported> {
        if self.count(Severity::Error) == 0 { Ok(()) } else { Err(Reported) }
    }

    /// Whether there is nothing to tell.
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// File by file and from the top; those without a place come last, as they were found.
    pub(super) fn in_order(&self) -> Vec<&Diagnostic> {
        let mut ordered: Vec<_> = self.list.iter().collect();
        ordered.sort_by_key(|&diagnostic| (diagnostic.place().is_none(), diagnostic.place()));
        ordered
    }
}

/// Stands for an error that is already among the [`Diagnostics`].
#[derive(Clone, Copy, Debug)]
pub struct Reported;

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        let mut diagnostics = Self::default();
        diagnostics.push(diagnostic);
        diagnostics
    }
}
