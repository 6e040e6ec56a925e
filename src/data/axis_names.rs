//! What files and arrays call a schema's axes, and their other dimensions.

use itertools::Itertools;
use lang::contract::{Axis, AxisId};

const SYNONYMS: [[&str; 2]; 2] = [["lat", "latitude"], ["lon", "longitude"]];

pub(crate) const LEAD_LISTS: [&str; 5] =
    ["lead_time", "lead", "step", "prediction_timedelta", "forecast_period"];

pub(crate) const MEMBER_LISTS: [&str; 9] = [
    "number",
    "member",
    "members",
    "member_id",
    "realization",
    "ensemble",
    "ensemble_member",
    "ens",
    "M",
];

#[rustfmt::skip]
pub(super) const LEVEL_LISTS: [&str; 9] = [
    "level", "levels", "lev", "plev", "pressure_level", "isobaricInhPa", "heightAboveGround", "height", "depth",
];

pub(super) const CHANNEL_LISTS: [&str; 5] =
    ["channel", "channels", "channel_names", "variable", "variables"];

pub(super) fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// What a file may call an axis.
pub(super) fn names_of(axis: &Axis) -> impl Iterator<Item = &str> {
    let name = axis.name.as_str();
    let synonyms = SYNONYMS.into_iter().filter(move |pair| pair.contains(&name)).flatten();
    [name].into_iter().chain(synonyms).unique()
}

/// The axis that a dimension with this name must be.
pub(crate) fn axis_named(axes: &[Axis], name: &str) -> Option<AxisId> {
    let only = |is_it: &dyn Fn(&Axis) -> bool| axes.iter().positions(is_it).exactly_one().ok();
    // The schema's word on where an axis is recorded outweighs the axis's own name.
    let recorded = |axis: &Axis| axis.dataset.as_ref().is_some_and(|path| last_part(path) == name);
    only(&recorded)
        .or_else(|| only(&|axis| axis.name == name))
        .or_else(|| only(&|axis| names_of(axis).any(|known| known.eq_ignore_ascii_case(name))))
}
