//! Reads the datasets that describe the grid, and holds each reference and inputs file to them.

use std::collections::BTreeMap;
use std::path::Path;

use common::ReadError;
use common::diagnostic::{Diagnostic, sentence};
use lang::contract::{Axis, Layout, Schema, Spacing};
use ndarray::ArrayD;
use store::{Location, StoreFormat};

use super::catalogue::{Catalogue, bad_inputs, bad_reference};
use super::contents::groups;
use super::coordinates::{StoredGrid, read_corner};
use super::file_set::FileSet;
use super::fit::{FileKind, Fit};

/// A whole dataset of a reference. `{sample}` stands for its first sample.
pub(crate) fn read_dataset(path: &Path, name: &str) -> Result<ArrayD<f64>, Diagnostic> {
    let read = || {
        let store = Location::new(path, "").open()?;
        let dataset = match name.contains(Layout::SAMPLE) {
            true => store.dataset(&name.replace(Layout::SAMPLE, &groups(&*store, name)?[0]))?,
            false => store.dataset(name)?,
        };
        let values = read_corner(&dataset, &dataset.shape)?;
        ArrayD::from_shape_vec(dataset.shape, values).map_err(ReadError::of_file)
    };
    read().map_err(|error| bad_reference(path, error))
}

/// Holds a reference's other files to the maps in `grid`, which were read from its first.
pub(crate) fn verify_maps(
    set: &FileSet,
    grid: &BTreeMap<String, ArrayD<f64>>,
    schema: &Schema,
) -> Result<(), Diagnostic> {
    // One file may have in single precision what another has in double.
    let agree = |(a, b): (&f64, &f64)| {
        a == b || a.is_nan() && b.is_nan() || (a / b - 1.0).abs() <= f64::from(f32::EPSILON)
    };
    let is_axis = |name: &String| schema.axes.iter().any(|a| a.dataset.as_ref() == Some(name));
    for (name, first) in grid.iter().filter(|(name, _)| !is_axis(name)) {
        for (path, _) in set.files.iter().skip(1) {
            let other = read_dataset(path, name)?;
            if other.shape() != first.shape() || !other.iter().zip(first).all(agree) {
                let why = format!("its `{name}` differs from that of {}", set.files[0].0.display());
                return Err(bad_reference(path, &why)
                    .help("all samples share a `map`; what differs between them is an `input`"));
            }
        }
    }
    Ok(())
}

/// Refuses a reference whose coordinates contradict the schema.
pub(crate) fn verify_grid(reference: &Catalogue, schema: &Schema) -> Result<(), Diagnostic> {
    let kind = FileKind::Reference;
    // With no recorded coordinates to compare, a glob's other files are not worth opening.
    let is_recorded = StoredGrid::axes(schema, kind).any(|(_, axis)| axis.dataset.is_some());
    for contents in reference.stores.iter().take(if is_recorded { usize::MAX } else { 1 }) {
        let path = &contents.location.path;
        let store = &*contents.location.open().map_err(|error| bad_reference(path, error))?;
        if matches!(store.format(), StoreFormat::Npy | StoreFormat::Csv) {
            continue;
        }
        let found =
            StoredGrid { store, contents, schema, kind }.contradiction(&Fit::all(schema, kind));
        let Some((axis, why)) = found.map_err(|error| bad_reference(path, error))? else {
            continue;
        };
        let Axis { name, spacing, .. } = &schema.axes[axis];
        let first = reference.path_of(0).display();
        let help = match spacing {
            Spacing::Uneven => {
                format!("all files need the same grid, and `{name}` was read from {first}")
            }
            _ => format!(
                "if the file is right, restate the axis in the study: `axes = {{ {name} = \"…\" }}`"
            ),
        };
        let title = format!("the grid of {} contradicts the schema", path.display());
        return Err(Diagnostic::error("wrong-grid", title).note(sentence(why)).help(help));
    }
    Ok(())
}

/// Refuses inputs whose coordinates in space contradict the schema.
pub(crate) fn verify_inputs_grid(inputs: &Catalogue, schema: &Schema) -> Result<(), Diagnostic> {
    let kind = FileKind::Inputs;
    inputs.stores.iter().try_for_each(|contents| {
        let refuse = |error| bad_inputs(&contents.location.path, error);
        let store = &*contents.location.open().map_err(refuse)?;
        StoredGrid { store, contents, schema, kind }.verify(&Fit::all(schema, kind)).map_err(refuse)
    })
}
