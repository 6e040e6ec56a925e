//! The datasets that describe the grid: coordinates, masks and weights.

use std::path::Path;

use common::diagnostic::{Diagnostic, sentence};
use lang::contract::{Axis, GridTable, Layout, Schema, Spacing};
use ndarray::ArrayD;
use store::{Container, Dataset, Fault, Format, Run, format};

use super::locate::{Contents, groups};
use super::naming::names_of;
use super::units::check_unit;
use super::{Catalogue, bad_inputs, bad_reference};

/// A whole dataset of a reference. `{sample}` stands for its first sample.
pub(crate) fn read_dataset(path: &Path, dataset: &str) -> Result<ArrayD<f64>, Diagnostic> {
    let read = || {
        let file = format::open(path, "")?;
        let mut layout = Layout { dataset: dataset.to_owned(), slots: vec![] };
        if layout.is_grouped() {
            layout.dataset = dataset.replace(Layout::SAMPLE, &groups(file.as_ref(), &layout)?[0]);
        }
        let dataset = file.dataset(&layout.dataset)?;
        let values = read_box(&dataset, &dataset.shape)?;
        ArrayD::from_shape_vec(dataset.shape.clone(), values).map_err(|error| error.to_string())
    };
    read().map_err(|fault| bad_reference(path, &fault))
}

/// The first `shape` entries along each dimension.
fn read_box(dataset: &Dataset, shape: &[usize]) -> Result<Vec<f64>, Fault> {
    let size = shape.iter().copied().fold(1, usize::saturating_mul);
    if !(1..=GridTable::MOST_POINTS).contains(&size) {
        return Err(format!(
            "`{}` has {size} values; a grid's dataset has 1 to {}",
            dataset.path,
            GridTable::MOST_POINTS
        ));
    }
    let runs: Vec<_> = shape.iter().map(|&len| Run::over(0..len)).collect();
    let values = if dataset.is_single {
        let mut values = vec![0.0_f32; size];
        dataset.read(&runs, &mut values)?;
        values.into_iter().map(f64::from).collect()
    } else {
        let mut values = vec![0.0; size];
        dataset.read(&runs, &mut values)?;
        values
    };
    dataset.check_written(|| runs)?;
    Ok(values)
}

/// Refuses a reference whose own coordinates contradict the schema. Where each sample has its own
/// group, the first of each file is looked at.
pub(crate) fn verify_grid(catalogue: &Catalogue, schema: &Schema) -> Result<(), Diagnostic> {
    let named: Vec<_> =
        comparable_axes(schema).filter_map(|axis| Some((axis, axis.dataset.as_ref()?))).collect();
    // With no coordinates to compare, a glob's other files are not worth opening.
    let files = if named.is_empty() { 1 } else { catalogue.files.len() };
    for contents in catalogue.files.iter().take(files) {
        let unreadable = |fault: Fault| bad_reference(&contents.path, &fault);
        let file = contents.open().map_err(unreadable)?;
        if matches!(file.format(), Format::Npy | Format::Csv) {
            continue;
        }
        for &(axis, dataset) in &named {
            let dataset = file.dataset(&contents.dataset_path(dataset, 0)).map_err(unreadable)?;
            check_unit(&dataset, &axis.name, &axis.unit).map_err(unreadable)?;
            let found = contradiction(axis, &dataset, axis.stored_len, axis.stride);
            if let Some(found) = found.map_err(unreadable)? {
                return Err(wrong_grid(catalogue, &contents.path, axis, &found));
            }
        }
        for axis in comparable_axes(schema).filter(|axis| axis.dataset.is_none()) {
            if let Some(found) = rearranged(file.as_ref(), axis) {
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
            contents.open().and_then(|file| verify_recorded(file.as_ref(), contents, space));
        verified.map_err(|fault| bad_inputs(&contents.path, &fault))?;
    }
    Ok(())
}

/// The same for an artifact that records coordinates under the reference's names. They may be
/// those of the stored grid, of the study's, or of the predicted frames alone.
pub(super) fn verify_artifact_grid(
    file: &dyn Container,
    contents: &Contents,
    schema: &Schema,
) -> Result<(), Fault> {
    verify_recorded(file, contents, comparable_axes(schema))
}

fn verify_recorded<'a>(
    file: &dyn Container,
    contents: &Contents,
    axes: impl Iterator<Item = &'a Axis>,
) -> Result<(), Fault> {
    for axis in axes {
        let path = axis.dataset.as_ref().map(|path| contents.dataset_path(path, 0));
        let Some(dataset) = path.and_then(|path| file.dataset(&path).ok()) else {
            match rearranged(file, axis) {
                Some(found) => return Err(format!("its grid contradicts the schema: {found}")),
                None => continue,
            }
        };
        check_unit(&dataset, &axis.name, &axis.unit)?;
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

/// A dataset that merely has an axis's name may hold anything, such as indices. But if it holds
/// places on the axis in another arrangement, the fields are arranged so too.
fn rearranged(file: &dyn Container, axis: &Axis) -> Option<String> {
    let lengths = [axis.len(), axis.stored_len, axis.predicted().len()];
    let is_its_own = |name: &String| {
        file.shape(name).is_some_and(|shape| lengths.iter().any(|&len| shape == [len]))
    };
    let capitalised =
        |name: &str| name.split_at_checked(1).map_or(String::new(), |(a, b)| a.to_uppercase() + b);
    let mut spellings = names_of(axis)
        .chain(axis.is_time.then_some("time"))
        .flat_map(|own| [own.to_owned(), capitalised(own), own.to_uppercase()]);
    let name = spellings.find(is_its_own)?;
    let dataset = file.dataset(&name).ok()?;
    let values = read_box(&dataset, &dataset.shape).ok()?;
    let how = arrangement(axis, &values, dataset.rounding)?;
    let (own, first, last) = (&axis.name, axis.show(0), axis.show(axis.len() - 1));
    Some(format!("the axis `{own}` runs from {first} to {last}, and the file's `{name}` {how}"))
}

/// How `values` run, if not as the axis does. Packing them may have cost up to `rounding`.
fn arrangement(axis: &Axis, values: &[f64], rounding: f64) -> Option<&'static str> {
    let is_index = values.iter().enumerate().all(|(i, &value)| value == i as f64);
    let stride = if values.len() == axis.len() { 1 } else { axis.stride };
    let mut backwards = values.iter().rev().step_by(stride).enumerate();
    let is_mirrored = backwards.all(|(i, &own)| i < axis.len() && agrees(axis, i, own, rounding));
    if values.len() < 2 || is_index && !is_mirrored {
        return None;
    }
    let (first, last, cell) = (axis.points[0], axis.points[axis.len() - 1], axis.cell_size(0));
    let reach = first.min(last) - cell..=first.max(last) + cell;
    let is_on_axis = values.iter().all(|value| reach.contains(value));
    let against = values.array_windows().filter(|[a, b]| (b - a) * (last - first) < 0.0).count();
    let span = values[values.len() - 1] - values[0];
    if against > 0 && (is_on_axis || axis.periodic && against == 1) {
        Some(if against == values.len() - 1 { "runs backwards" } else { "is in another order" })
    } else if axis.periodic && !is_on_axis && (span - (last - first)).abs() < cell {
        Some("starts elsewhere on the period")
    } else {
        let starts_at = |&start: &usize| are_points(axis, start, values, rounding);
        match (0..axis.given).find(starts_at).filter(|_| values.len() < axis.len())? {
            0 => Some("holds the first frames, not the predicted ones"),
            _ => Some("holds earlier frames than the predicted ones"),
        }
    }
}

/// Whether `values` are the axis's points from `start` on.
pub(crate) fn are_points(axis: &Axis, start: usize, values: &[f64], rounding: f64) -> bool {
    start + values.len() <= axis.len()
        && (start..).zip(values).all(|(i, &own)| agrees(axis, i, own, rounding))
}

/// Coordinates are often stored in single precision, and sometimes packed into integers.
fn agrees(axis: &Axis, i: usize, value: f64, rounding: f64) -> bool {
    let packing = rounding.min(axis.cell_size(i) / 4.0);
    let single = 4.0 * f64::from(f32::EPSILON) * value.abs();
    (value - axis.points[i]).abs() <= axis.tolerance(i) + single + packing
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
    let Some(i) = (0..axis.len()).find(|&i| !agrees(axis, i, values[i], dataset.rounding)) else {
        return Ok(None);
    };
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
