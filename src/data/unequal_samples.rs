//! Tells when groups or files differ in size, which is one fault and not one for each sample.

use std::path::Path;

use common::{ReadError, Remedy};
use itertools::Itertools;
use lang::contract::{Layout, Schema, Slot};
use store::Location;

use super::contents::groups;

/// What to say in place of `fault`, if two samples in these files differ along an axis. The
/// fields have the schema's layouts, unless a method has its `own`.
pub(crate) fn unequal_samples<'a>(
    fault: &ReadError,
    paths: impl Iterator<Item = &'a Path>,
    own: Option<&[Layout]>,
    schema: &Schema,
) -> Option<String> {
    if fault.remedy != Some(Remedy::Layout) || own.is_none() && schema.is_dated() {
        return None;
    }
    let paths = paths.collect_vec();
    // Trajectories that are cut into windows may have any length.
    let free = schema.windows.and(schema.time()).map(Slot::Axis);
    schema.fields.iter().enumerate().find_map(|(id, field)| {
        let layout = own.map_or(&field.layout, |own| &own[id]);
        let is_fixed = |slot: Slot| {
            matches!(slot, Slot::Axis(axis) if !schema.axes[axis].is_items()) && Some(slot) != free
        };
        let mut all = paths.iter().flat_map(|&path| {
            shapes(path, layout).into_iter().map(move |(name, shape)| (path, name, shape))
        });
        let first = all.next()?;
        let other = all.find(|(.., shape)| {
            itertools::izip!(&layout.slots, shape, &first.2)
                .any(|(&at, a, b)| is_fixed(at) && a != b)
        })?;
        let is_one_file = first.0 == other.0;
        let [first, other] = [first, other].map(|(path, name, shape)| {
            let file = if is_one_file { String::new() } else { format!(" in {}", path.display()) };
            format!("`{name}`{file} has the shape ({})", shape.iter().join(", "))
        });
        let kind = if is_one_file { "groups" } else { "files" };
        Some(format!("the {kind} differ in size, but must share one grid: {first}, and {other}"))
    })
}

/// Each of a layout's datasets in a file that has its rank, with its shape.
fn shapes(path: &Path, layout: &Layout) -> Vec<(String, Vec<usize>)> {
    common::interrupt::checkpoint();
    let Ok(store) = Location::new(path, &layout.dataset).open() else { return vec![] };
    let groups = match layout.is_grouped() {
        true => groups(&*store, &layout.dataset).unwrap_or_default(),
        false => vec![String::new()],
    };
    let names = groups.iter().map(|group| layout.dataset.replace(Layout::SAMPLE, group));
    let shapes = names.filter_map(|name| store.shape(&name).ok()?.map(|shape| (name, shape)));
    shapes.filter(|(_, shape)| shape.len() == layout.slots.len()).collect()
}
