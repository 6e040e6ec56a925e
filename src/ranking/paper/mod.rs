//! The paper's inference: simultaneous intervals and winner sets from a bootstrap with fixed radii.

mod bootstrap;
mod draw;
mod intervals;

pub(super) use bootstrap::estimate;
pub(super) use intervals::Draws;
