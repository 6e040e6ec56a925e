//! The analysis `mechanism`.
