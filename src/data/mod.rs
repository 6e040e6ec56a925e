//! A study's data files held against their schema: which samples they hold, and each field's values.

mod artifact;
mod catalogue;
mod cut;
mod file_set;
mod files;
mod folder;
mod grid;
mod identity;
mod locate;
mod maps;
mod misfit;
mod naming;
mod pairing;
mod roster;
mod rows;
mod shape;
mod units;

pub(crate) use catalogue::{Catalogue, Grouping, bad_inputs, bad_reference};
pub(crate) use file_set::FileSet;
pub(crate) use files::Files;
pub(crate) use grid::{are_points, read_dataset, verify_grid, verify_inputs_grid};
pub(crate) use maps::verify_maps;
pub(crate) use naming::axis_named;
pub(crate) use roster::SampleList;
pub(crate) use units::{check_unit_of, parse_unit};
