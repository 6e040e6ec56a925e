//! Why data could not be read, and whose fault that is.

use std::fmt::{self, Display};
use std::io;
use std::sync::Arc;

pub type ReadResult<T> = Result<T, ReadError>;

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
    /// The `stored` line, and the message already suggests a name for its dataset.
    Spelling,
    /// The schema's mask, since some values are not finite.
    Mask,
}

impl ReadError {
    pub const CUT_SHORT: &str = "the file is cut short; it may not have been copied whole";
    pub const NEVER_WRITTEN: &str = "they were never written";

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
        matches!(self.remedy, Some(Remedy::Layout | Remedy::OfferedLayout | Remedy::Spelling))
    }
}

impl Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::*;
        // These have no `ErrorKind`, and the same numbers on Linux and macOS.
        const EIO: i32 = 5;
        const ENFILE: i32 = 23;
        const EMFILE: i32 = 24;
        match (error.kind(), error.raw_os_error()) {
            (NotFound, _) => Self::of_file("the file does not exist"),
            (UnexpectedEof, _) => Self::of_file(Self::CUT_SHORT),
            (_, Some(ENFILE | EMFILE)) if cfg!(unix) => {
                Self::of_machine("too many files are open; raise the limit with `ulimit -n`")
            }
            (OutOfMemory | StorageFull | QuotaExceeded | PermissionDenied, _)
            | (StaleNetworkFileHandle | TimedOut | ResourceBusy | NotConnected, _)
            | (_, Some(EIO)) => Self::of_machine(error),
            _ => Self::of_file(error),
        }
    }
}

/// For data that is looked at only if it can be read.
pub trait Optional<T> {
    /// Passes over an error of the data, but never one of the machine.
    fn optional(self) -> ReadResult<Option<T>>;
}

impl<T> Optional<T> for ReadResult<T> {
    fn optional(self) -> ReadResult<Option<T>> {
        match self {
            Err(error) if error.is_of_machine() => Err(error),
            result => Ok(result.ok()),
        }
    }
}

/// A [`ReadError`] that blames the file, with a message as for `format!`.
#[macro_export]
macro_rules! file_error {
    ($($message:tt)+) => { $crate::ReadError::of_file(format_args!($($message)+)) };
}

/// Returns a [`file_error!`].
#[macro_export]
macro_rules! bail {
    ($($message:tt)+) => { return Err($crate::file_error!($($message)+)) };
}

/// Returns a [`file_error!`] unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            $crate::bail!($($message)+);
        }
    };
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn the_machine_is_blamed_for_its_handles_memory_and_disk() {
        let blame = |errno| ReadError::from(io::Error::from_raw_os_error(errno)).blame;
        // EIO, ENOMEM, EACCES, ENFILE, EMFILE and ENOSPC.
        assert_eq!([5, 12, 13, 23, 24, 28].map(blame), [Blame::Machine; 6]);
        // ENOENT, ENOTDIR and EINVAL.
        assert_eq!([2, 20, 22].map(blame), [Blame::File; 3]);
    }
}
