//! The commands that look at the claims rather than at the methods.

mod controls;
mod design;

pub(crate) use controls::controls;
pub(crate) use design::design;
