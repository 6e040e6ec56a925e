//! What claimc tells a user: errors, warnings and notes. Nothing here touches a file.

mod list;
mod message;
mod record;
mod render;
mod source;
mod wording;

pub use list::{Diagnostics, Reported};
pub use message::{Diagnostic, Severity};
pub use record::{DiagnosticRecord, LabelRecord};
pub use source::{SourceText, Span};
pub use wording::{count, decimal, listing, nearest, offer, printable, sentence, steers_terminal};
