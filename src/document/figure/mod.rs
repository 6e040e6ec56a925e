//! Figures as lists of shapes and labels, and the kinds of chart that several results share.

pub(crate) mod bars;
mod dots;
mod drawing;
pub(crate) mod ink;
mod panels;
mod scale;
pub(crate) mod text;

pub(crate) use dots::{DotRow, Dots};
pub(crate) use drawing::{Drawing, Font, SvgPath};
pub(crate) use panels::{Figure, KeyMark, PANEL};
pub(crate) use scale::{PixelScale, extent};
