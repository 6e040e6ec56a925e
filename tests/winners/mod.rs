//! Winner sets, intervals and the test of coverage.

mod cases;
mod simulation;
mod study;
