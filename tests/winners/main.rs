//! Winner sets that allow for the luck of calibration, and the levels that are resampled.

mod cases;
#[path = "../oracle/dice.rs"]
mod dice;
mod simulation;
mod study;
#[path = "../support/mod.rs"]
mod support;
