//! What claimc tells a user about a fault or a doubt. Every phase may import this module.

mod render;
mod source;
mod wording;

use std::collections::HashSet;
use std::fmt::{self, Display};
use std::path::Path;

pub use source::{Source, Span};
pub use wording::{count, decimal, listing, nearest, offer, printable, sentence, steers_terminal};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Severity {
    Error,
    Warning,
    /// Nothing is wrong, but the user should know.
    Note,
}

/// One problem: what it is, where, the numbers behind it, and what to do.
#[derive(Clone, Debug)]
pub struct Diagnostic(Box<Parts>);

#[derive(Clone, Debug)]
struct Parts {
    severity: Severity,
    code: &'static str,
    title: String,
    labels: Vec<(Span, String)>,
    notes: Vec<String>,
    help: Option<String>,
}

impl Diagnostic {
    pub fn error(code: &'static str, title: impl Display) -> Self {
        Self::new(Severity::Error, code, title)
    }

    pub fn warning(code: &'static str, title: impl Display) -> Self {
        Self::new(Severity::Warning, code, title)
    }

    pub fn remark(code: &'static str, title: impl Display) -> Self {
        Self::new(Severity::Note, code, title)
    }

    fn new(severity: Severity, code: &'static str, title: impl Display) -> Self {
        let title = title.to_string();
        Self(Box::new(Parts { severity, code, title, labels: vec![], notes: vec![], help: None }))
    }

    pub fn cannot_read(path: &Path, cause: impl Display) -> Self {
        Self::error("cannot-read", format!("cannot read {}", path.display())).note(reason(cause))
    }

    pub fn cannot_write(path: &Path, cause: impl Display) -> Self {
        Self::error("cannot-write", format!("cannot write {}", path.display())).note(reason(cause))
    }

    /// Points at a cause. The first label is the diagnostic's own place.
    pub fn at(mut self, span: &Span, label: impl Display) -> Self {
        self.0.labels.push((span.clone(), label.to_string()));
        self
    }

    pub fn note(mut self, note: impl Display) -> Self {
        self.0.notes.push(note.to_string());
        self
    }

    pub fn help(mut self, help: impl Display) -> Self {
        self.0.help = Some(help.to_string());
        self
    }

    pub fn is_error(&self) -> bool {
        self.0.severity == Severity::Error
    }

    fn place(&self) -> Option<(&str, usize)> {
        self.0.labels.first().map(|(span, _)| (span.source.name.as_str(), span.start))
    }
}

/// A cause as a sentence, without the system's number for it.
fn reason(cause: impl Display) -> String {
    let cause = cause.to_string();
    let words = cause.split(" (os error ").next().unwrap_or_default();
    if words.ends_with('.') { words.to_owned() } else { sentence(words) }
}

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
        match self.list.iter().any(|own| own.0.title == diagnostic.0.title) {
            true => Reported,
            false => self.report(diagnostic),
        }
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
    fn in_order(&self) -> Vec<&Diagnostic> {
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

impl Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

// `unwrap` and a failing `main` print with Debug, and should be as readable as the terminal.
impl fmt::Debug for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl std::error::Error for Diagnostics {}
