//! Answers to what an editor asks of texts that may be half typed. Nothing here knows a protocol.

mod completion;
mod hover;
mod project;
mod repairs;

pub use completion::{Completion, CompletionKind};
pub use project::Project;
pub use repairs::repairs;
