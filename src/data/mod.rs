//! A study's data held against its schema: which samples it holds, and each field's values.

mod alignment;
mod artifact;
mod axis_names;
mod catalogue;
mod contents;
mod coordinates;
mod file_set;
mod files;
mod fit;
mod folder;
mod grid;
mod ids;
mod labels;
mod leads;
mod mesh;
mod misfit;
mod pairing;
mod read_plan;
mod reference_labels;
mod retry;
mod sample_labels;
mod scan;
mod seen;
mod series;
mod starts;
mod unequal_samples;
mod unit_text;
mod units;
mod view;

pub(crate) use alignment::Alignment;
pub(crate) use axis_names::{LEAD_LISTS, MEMBER_LISTS, axis_named};
pub(crate) use catalogue::{Catalogue, Grouping, SampleList};
pub(crate) use file_set::FileSet;
pub(crate) use files::Files;
pub(crate) use grid::{learn_labels, read_dates, read_request, verify_inputs_grid, verify_map};
pub(crate) use ids::Ids;
pub use labels::Labels;
pub use reference_labels::ReferenceLabels;
pub(crate) use scan::{bad_inputs, bad_reference};
pub(crate) use seen::SeenFiles;
pub(crate) use series::{Series, Stamps};
pub(crate) use starts::{Clock, Starts};
pub(crate) use unequal_samples::unequal_samples;
pub(crate) use unit_text::parse_unit;
pub(crate) use units::{
    FoundUnit, WantedUnit, converted_units, duration, is_known_unit, stated_conversion,
};
