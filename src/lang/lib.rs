//! The claim language: text to syntax, to checked contracts, to a plan. It reads no file.

pub mod check;
pub mod contract;
pub mod editor;
pub mod plan;
pub mod registry;
pub mod stack;
pub mod syntax;
