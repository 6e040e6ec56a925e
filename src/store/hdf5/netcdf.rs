//! What netCDF means by the HDF5 files that it writes.

use itertools::Itertools;

use super::attributes::{Attributes, MOST_NEIGHBOURS};

/// It comes before the name of a variable that is named like a dimension, but does not label it.
const HIDING_PREFIX: &str = "_nc4_non_coord_";

pub fn hidden_name(path: &str) -> String {
    let (group, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    format!("{group}{HIDING_PREFIX}{name}")
}

pub fn plain_name(name: &str) -> &str {
    name.strip_prefix(HIDING_PREFIX).unwrap_or(name)
}

/// Older files lack the root's mark, but have one on their variables.
pub fn is_variable(file: &hdf5::File, attributes: &Attributes) -> bool {
    ["_Netcdf4Coordinates", "_Netcdf4Dimid"].iter().any(|name| attributes.has(name))
        || file.attr_names().is_ok_and(|names| names.iter().any(|name| name == "_NCProperties"))
}

/// The length of an unlimited dimension of the variable at `path`. Each variable is stored only as
/// far as it was written, so this is the length of its coordinates, or else of the longest.
pub fn unlimited_len(file: &hdf5::File, path: &str, dimension: &str) -> Option<usize> {
    let parent = path.trim_start_matches('/').rsplit_once('/').map_or("", |(group, _)| group);
    let groups = [parent, ""].into_iter().dedup();
    let mut scales = groups.flat_map(|group| file.dataset(&format!("{group}/{dimension}")));
    if let Some(scale) = scales.next().filter(|it| !Attributes::of(it).mark_a_bare_dimension()) {
        return scale.shape().first().copied();
    }
    let group = file.group(&format!("{parent}/")).ok().filter(|it| it.len() <= MOST_NEIGHBOURS)?;
    let len_in = |neighbour: &hdf5::Dataset| {
        let names = Attributes::of(neighbour).dimensions(neighbour.ndim(), path);
        Some(neighbour.shape()[names.iter().position(|name| name == dimension)?])
    };
    group.datasets().ok()?.iter().filter_map(len_in).max()
}
