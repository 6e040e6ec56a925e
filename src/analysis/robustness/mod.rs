//! The analysis `robustness`.
