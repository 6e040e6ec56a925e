//! Why data could not be read, and whose fault that is.

use std::fmt::{self, Display};
use std::sync::Arc;

/// Its message is a phrase that can stand in `verdicts.csv`. Code never looks at the words.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ReadError {
    pub blame: Blame,
    pub remedy: Option<Remedy>,
    message: Arc<str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Blame {
    /// This sample is missing or damaged, and the file's others may be sound.
    Sample,
    /// The file is missing, damaged, or not laid out as the study says.
    File,
    /// The file may be sound. The command must stop, so that no method is charged for it.
    Machine,
}

/// What the user could change, where the error shows that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Remedy {
    /// The `stored` line, since a dataset is absent or has another shape.
    Layout,
    /// The `stored` line, and the message already offers one that would fit.
    OfferedLayout,
    /// The schema's mask, since some values are not finite.
    Mask,
}

impl ReadError {
    pub fn of_sample(message: impl Display) -> Self {
        Self::new(Blame::Sample, message)
    }

    pub fn of_file(message: impl Display) -> Self {
        Self::new(Blame::File, message)
    }

    pub fn of_machine(message: impl Display) -> Self {
        Self::new(Blame::Machine, message)
    }

    fn new(blame: Blame, message: impl Display) -> Self {
        Self { blame, remedy: None, message: message.to_string().into() }
    }

    pub fn with(self, remedy: Remedy) -> Self {
        Self { remedy: Some(remedy), ..self }
    }

    /// The same error with more words around its message.
    pub fn reworded(&self, reword: impl FnOnce(&str) -> String) -> Self {
        Self { message: reword(&self.message).into(), ..*self }
    }

    pub fn message(&self) -> &str {
        &self.message
    }

    pub fn is_of_machine(&self) -> bool {
        self.blame == Blame::Machine
    }

    /// Whether a file does not fit its `stored` line.
    pub fn is_misfit(&self) -> bool {
        matches!(self.remedy, Some(Remedy::Layout | Remedy::OfferedLayout))
    }
}

impl Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

// TODO: the stores still give words. This goes once they give errors of their own.
impl From<String> for ReadError {
    fn from(words: String) -> Self {
        let has = |some: &[&str]| some.iter().any(|part| words.contains(part));
        if has(&["too many files are open", "set TMPDIR"]) {
            Self::of_machine(&words)
        } else if has(&["would fit"]) {
            Self::of_file(&words).with(Remedy::OfferedLayout)
        } else if has(&["no dataset", "has the shape", "no group"]) {
            Self::of_file(&words).with(Remedy::Layout)
        } else {
            Self::of_file(&words)
        }
    }
}
