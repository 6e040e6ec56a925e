//! The datasets that describe the grid: coordinates, masks and weights.

use std::path::Path;

use ndarray::ArrayD;

use super::hdf5::{Dataset, File, Run};
use super::locate::Contents;
use super::{Catalogue, Fault, bad_inputs, bad_reference};
use crate::contract::{Axis, Layout, Schema, Spacing, Table};
use crate::diagnostic::{Diagnostic, sentence};

/// A whole dataset of a reference. `{sample}` stands for its first sample.
pub(crate) fn read_dataset(path: &Path, dataset: &str) -> Result<ArrayD<f64>, Diagnostic> {
    let read = || {
        let file = File::open(path)?;
        let layout = Layout { dataset: dataset.to_owned(), slots: vec![] };
        let contents = Contents::of(&file, path, &[&layout])?;
        let dataset = file.dataset(&contents.dataset_path(dataset, 0))?;
        let values = read_box(&dataset, &dataset.shape)?;
        ArrayD::from_shape_vec(dataset.shape.clone(), values).map_err(|error| error.to_string())
    };
    read().map_err(|fault| bad_reference(path, &fault))
}

/// The first `shape` entries along each dimension.
fn read_box(dataset: &Dataset, shape: &[usize]) -> Result<Vec<f64>, Fault> {
    let size = shape.iter().copied().fold(1, usize::saturating_mul);
    if !(1..=Table::MOST_POINTS).contains(&size) {
        return Err(format!(
            "`{}` has {size} values; a grid's dataset has 1 to {}",
            dataset.path,
            Table::MOST_POINTS
        ));
    }
    let runs: Vec<_> = shape.iter().map(|&len| Run::over(0..len)).collect();
    if dataset.is_single {
        let mut values = vec![0.0_f32; size];
        dataset.read(&runs, &mut values)?;
        return Ok(values.into_iter().map(f64::from).collect());
    }
    let mut values = vec![0.0; size];
    dataset.read(&runs, &mut values)?;
    Ok(values)
}

/// Refuses a reference whose own coordinates contradict the schema. Where each sample has its own
/// group, the first of each file is looked at.
pub(crate) fn verify_grid(catalogue: &Catalogue, schema: &Schema) -> Result<(), Diagnostic> {
    let named: Vec<_> =
        comparable_axes(schema).filter_map(|axis| Some((axis, axis.dataset.as_ref()?))).collect();
    if named.is_empty() {
        return Ok(());
    }
    for contents in &catalogue.files {
        let unreadable = |fault: Fault| bad_reference(&contents.path, &fault);
        let file = File::open(&contents.path).map_err(unreadable)?;
        for &(axis, dataset) in &named {
            let dataset = file.dataset(&contents.dataset_path(dataset, 0)).map_err(unreadable)?;
            let found = contradiction(axis, &dataset, axis.stored_len, axis.stride);
            if let Some(found) = found.map_err(unreadable)? {
                return Err(wrong_grid(catalogue, &contents.path, axis, &found));
            }
        }
    }
    Ok(())
}

/// A window's times are counted from its own start, so no file's times can be held against them.
fn comparable_axes(schema: &Schema) -> impl Iterator<Item = &Axis> {
    schema.axes.iter().filter(|axis| !(axis.is_time && schema.windows.is_some()))
}

fn wrong_grid(catalogue: &Catalogue, path: &Path, axis: &Axis, found: &str) -> Diagnostic {
    let title = format!("the grid of {} contradicts the schema", path.display());
    let help = match axis.spacing {
        Spacing::Uneven => format!(
            "all files need the same grid, and `{}` was read from {}",
            axis.name,
            catalogue.path_of(0).display()
        ),
        _ => format!(
            "if the file is right, restate the axis in the study: `axes = {{ {} = \"…\" }}`",
            axis.name
        ),
    };
    Diagnostic::error("wrong-grid", title).note(sentence(found)).help(help)
}

/// The same for those space axes whose coordinates an inputs file records.
pub(crate) fn verify_inputs_grid(inputs: &Catalogue, schema: &Schema) -> Result<(), Diagnostic> {
    for contents in &inputs.files {
        let space = schema.axes.iter().filter(|axis| !axis.is_time);
        let verified =
            File::open(&contents.path).and_then(|file| verify_recorded(&file, contents, space));
        verified.map_err(|fault| bad_inputs(&contents.path, &fault))?;
    }
    Ok(())
}

/// The same for an artifact that records coordinates under the reference's names. They may be
/// those of the stored grid, of the study's, or of the predicted frames alone.
pub(super) fn verify_artifact_grid(
    file: &File,
    contents: &Contents,
    schema: &Schema,
) -> Result<(), Fault> {
    verify_recorded(file, contents, comparable_axes(schema))
}

fn verify_recorded<'a>(
    file: &File,
    contents: &Contents,
    axes: impl Iterator<Item = &'a Axis>,
) -> Result<(), Fault> {
    for axis in axes {
        let Some(path) = &axis.dataset else { continue };
        let Ok(dataset) = file.dataset(&contents.dataset_path(path, 0)) else { continue };
        let predicted = Axis { points: axis.points[axis.predicted()].to_vec(), ..axis.clone() };
        let as_stored = contradiction(axis, &dataset, axis.stored_len, axis.stride)?;
        let as_predicted = contradiction(&predicted, &dataset, predicted.len(), 1)?;
        let as_studied = contradiction(axis, &dataset, axis.len(), 1)?;
        if let (Some(_), Some(_), Some(found)) = (as_stored, as_predicted, as_studied) {
            return Err(format!("its grid contradicts the schema: {found}"));
        }
    }
    Ok(())
}

fn contradiction(
    axis: &Axis,
    dataset: &Dataset,
    len: usize,
    stride: usize,
) -> Result<Option<String>, Fault> {
    let (name, path) = (&axis.name, &dataset.path);
    let found = dataset.shape.last().copied().unwrap_or(1);
    // PDEBench's generators write one time more than there are frames.
    if found != len && !(axis.is_time && found == len + 1) {
        return Ok(Some(format!(
            "the file's `{path}` has {found} entries, but the axis `{name}` has {len} points"
        )));
    }
    let mut first_row = vec![1; dataset.shape.len()];
    if let Some(last) = first_row.last_mut() {
        *last = len;
    }
    let values: Vec<f64> = read_box(dataset, &first_row)?.into_iter().step_by(stride).collect();
    // Coordinates are often stored in single precision.
    let agrees = |i: usize| {
        (values[i] - axis.points[i]).abs()
            <= axis.tolerance(i) + 4.0 * f64::from(f32::EPSILON) * values[i].abs()
    };
    let Some(i) = (0..axis.len()).find(|&i| !agrees(i)) else { return Ok(None) };
    let [first, last, there] = [0, axis.len() - 1, i].map(|i| axis.unit.show(values[i]));
    let thinned = if stride > 1 { format!("at a stride of {stride}, ") } else { String::new() };
    let mut found = format!(
        "{thinned}the file's `{path}` runs from {first} to {last}, and the axis `{name}` \
         from {} to {}",
        axis.show(0),
        axis.show(axis.len() - 1)
    );
    if i > 0 {
        found += &format!("; point {i} is {there}, not {}", axis.show(i));
    }
    Ok(Some(found))
}
