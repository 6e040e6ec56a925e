//! Inference that allows for the luck of calibration and of seeds. docs/ranking.md has the recipe.

mod estimates;
mod expected;
mod fixed;
mod pool;
mod swap;
mod winners;

pub(crate) use estimates::Shortfall;
pub(super) use estimates::{Estimates, RISK};
pub(super) use expected::ExpectedSupport;
pub(super) use winners::PairTests;
