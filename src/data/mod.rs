//! A study's data held against its schema: which samples it holds, and each field's values.

mod artifact;
mod catalogue;
mod contents;
mod coordinates;
mod file_set;
mod files;
mod fit;
mod folder;
mod grid;
mod labels;
mod misfit;
mod pairing;
mod read_plan;
mod unequal_samples;
mod units;

pub(crate) use catalogue::{Catalogue, Grouping, SampleList, bad_inputs, bad_reference};
pub(crate) use file_set::FileSet;
pub(crate) use files::Files;
pub(crate) use grid::{read_dataset, verify_grid, verify_inputs_grid, verify_maps};
pub(crate) use labels::{AxisLabels, LabelKind, axis_named};
pub(crate) use unequal_samples::unequal_samples;
pub(crate) use units::{check_unit, parse_unit};
