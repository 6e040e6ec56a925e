//! What every other crate needs: messages for users, errors of reading, and a way to stop.

pub mod diagnostic;
pub mod interrupt;
pub mod random;
mod read_error;
pub mod text;

pub use read_error::{Blame, Optional, ReadError, ReadResult, Remedy};
