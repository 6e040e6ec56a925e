//! Winner sets that allow for the luck of calibration, and the levels that are resampled.

mod cases;
mod simulation;
mod study;
