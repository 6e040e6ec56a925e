//! The analysis `prediction`.
