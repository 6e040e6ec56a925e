//! What every other crate needs: messages for users, errors and encodings of data, and a way to stop.

pub mod diagnostic;
mod encoding;
pub mod interrupt;
pub mod random;
mod read_error;
mod sparse;
pub mod text;

pub use encoding::{Encoding, Linear, StoredType};
pub use read_error::{Blame, Optional, ReadError, ReadResult, Remedy};
pub use sparse::Sparse;
