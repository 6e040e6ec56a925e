//! The charts that only the page draws.

pub(super) mod paired;
pub(super) mod regions;
pub(super) mod sweep;
