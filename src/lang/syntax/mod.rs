//! Text to syntax. Nothing here knows what a name means.

pub mod ast;
mod clause;
mod expression;
mod format;
mod grammar;
mod keyword;
mod mistake;
mod outline;
mod slip;

pub use clause::{parse, parse_grid, parse_layout};
pub use format::{format, on_one_line};
pub(crate) use keyword::Block;
pub(crate) use mistake::repeated_clause;
