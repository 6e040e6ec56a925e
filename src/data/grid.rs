//! Reads what a grid needs of the reference, and holds each reference and inputs file to the grid.

use std::path::Path;

use common::diagnostic::{Diagnostic, sentence};
use common::{Optional, ReadError, ReadResult, bail, ensure, file_error};
use itertools::Itertools;
use lang::check::{GridRequest, GridValues};
use lang::contract::{Axis, AxisId, CIRCLE, Field, Layout, Schema, Slot, Spacing};
use ndarray::ArrayD;
use store::{Dataset, Indices, Store, StoreFormat};

use super::catalogue::Catalogue;
use super::contents::{Contents, groups};
use super::coordinates::{read_grid, read_labels};
use super::fit::{FileKind, Fit};
use super::mesh::StoredMesh;
use super::reference_labels::ReferenceLabels;
use super::retry::retried;
use super::scan::{bad_inputs, bad_reference};
use super::seen::SeenFiles;
use super::series::Series;
use super::starts::Clock;
use super::units::{FoundUnit, WantedUnit};
use super::view::View;

/// What a request asks of one of a reference's files, and the conversion of its unit in words.
/// `{sample}` stands for the file's first sample.
pub(crate) fn read_request(
    path: &Path,
    request: GridRequest,
    seen: &SeenFiles,
) -> Result<(GridValues, Option<String>), Diagnostic> {
    let read = || {
        // The one array of an .npy file is a field, and never the grid.
        let is_field = matches!(request, GridRequest::FirstFrame(..));
        let mut contents = Contents::named(path, if is_field { request.dataset() } else { "" });
        let store = &*contents.location.open()?;
        let mut paths = vec![request.dataset()];
        if let GridRequest::Map(_, schema) | GridRequest::FirstFrame(_, schema) = request {
            paths.extend(schema.axes.iter().filter_map(|axis| axis.dataset.as_deref()));
        }
        if let Some(template) = paths.iter().find(|path| path.contains(Layout::SAMPLE)) {
            contents.groups = groups(store, template)?;
        }
        if let GridRequest::Mesh(axis) = request {
            let mesh =
                StoredMesh { axis, store, contents: &contents, row: 0, is_first: true }.read();
            let first =
                contents.groups.first().map_or(String::new(), |id| format!("sample {id}: "));
            let mesh = mesh.map_err(|error| error.reworded(|why| format!("{first}{why}")))?;
            return Ok((mesh.kind().into(), None));
        }
        seen.note(contents.folder_of(request.dataset(), 0).as_deref().into_iter());
        let mut dataset = store.dataset(&contents.dataset_path(request.dataset(), 0))?;
        if let GridRequest::FirstFrame(field, schema) = request
            && !field.layout.looked_up.is_empty()
        {
            dataset = Series::new([path.to_owned()]).dataset(field, schema, None)?;
        }
        seen.note_links(path, &dataset.other_files);
        match request {
            GridRequest::Points(axis) | GridRequest::Mesh(axis) => points(axis, dataset),
            GridRequest::Map(field, schema) => {
                on_grid(store, &contents, field, schema, dataset, false)
            }
            GridRequest::FirstFrame(field, schema) => {
                on_grid(store, &contents, field, schema, dataset, true)
            }
        }
    };
    retried(read).map_err(|error| bad_reference(path, error))
}

/// The dates that a dataset lists.
pub(crate) fn read_dates(path: &Path, dataset: &str, clock: &Clock) -> ReadResult<Vec<i64>> {
    let store = &*retried(|| Contents::named(path, dataset).location.open())?;
    let Some(labels) = read_labels(store, dataset, "")? else {
        store.dataset(dataset)?;
        bail!("`{dataset}` is empty");
    };
    let times = clock.times(&labels)?;
    let no_dates = || file_error!("`{dataset}` has {}, which are no dates", labels.outline());
    Ok(times.ok_or_else(no_dates)?.into_iter().flatten().collect())
}

fn points(axis: &Axis, dataset: Dataset) -> ReadResult<(GridValues, Option<String>)> {
    let mut dataset = dataset.without_valid_range();
    let (attribute, stated) = (dataset.unit.as_deref(), axis.stated_unit.as_deref());
    let wanted = if axis.unit.is_plain() {
        WantedUnit::OfReference(None)
    } else {
        WantedUnit::Declared(&axis.unit)
    };
    let conversion = FoundUnit { owner: &dataset.path, name: &axis.name, attribute, stated }
        .convert_to(wanted)?;
    let east =
        attribute.map(|unit| unit.to_lowercase().replace('_', "").replace("degrees", "degree"));
    let is_longitude = matches!(east.as_deref(), Some("degreeeast" | "degreee"))
        || dataset.text("standard_name").is_some_and(|name| name == "longitude");
    dataset.convert(conversion.linear);
    let mut values = whole(&dataset, Indices::whole(&dataset.shape))?;
    dataset.check_written(|| Indices::whole(&dataset.shape))?;
    // Points in no order are sorted, and the fields then follow their labels.
    if let (1, Some(points)) = (values.ndim(), values.as_slice_mut()) {
        let goes_round = is_longitude || axis.is_called_longitude();
        let step = |[a, b]: &[f64; 2]| {
            if goes_round {
                (b - a + CIRCLE / 2.0).rem_euclid(CIRCLE) - CIRCLE / 2.0
            } else {
                b - a
            }
        };
        let steps = points.array_windows().map(step).collect_vec();
        let is_one_way = steps.iter().all(|&step| step > 0.0)
            || !axis.is_time && steps.iter().all(|&step| step < 0.0);
        let is_sorted = points.is_sorted() || !axis.is_time && points.iter().rev().is_sorted();
        if !(is_sorted || is_one_way && steps.iter().sum::<f64>().abs() <= CIRCLE) {
            points.sort_by(f64::total_cmp);
        }
    }
    Ok((GridValues { values, encoding: dataset.encoding(), is_longitude }, conversion.account))
}

/// A map whole, or a field's first predicted frame. The checker refuses a shape that does not fit.
fn on_grid(
    store: &dyn Store,
    contents: &Contents,
    field: &Field,
    schema: &Schema,
    dataset: Dataset,
    is_frame: bool,
) -> ReadResult<(GridValues, Option<String>)> {
    let fit = Fit { schema, kind: FileKind::Reference, field, layout: &field.layout };
    let (none, mut learnt) = Default::default();
    let view = View { fit, store, contents, row: 0, reference: &none };
    // Labels that contradict the grid are reported when the fields are held to it.
    let _ = view.learn(&dataset, &mut learnt);
    let (mut dataset, _) = View { reference: &learnt, ..view }.aligned(dataset)?;
    let conversion = view.convert(&mut dataset)?;
    if let Some(spare) = fit.spare_dimensions(&dataset.shape) {
        dataset = dataset.without(spare);
    }
    let mut region = Indices::whole(&dataset.shape);
    for (indices, &slot) in region.iter_mut().zip(&field.layout.slots).filter(|_| is_frame) {
        let first = match slot {
            Slot::Axis(axis) if !schema.axes[axis].is_time => continue,
            Slot::Axis(time) => {
                schema.axes[time].given * schema.axes[time].stride
                    + schema.windows.map_or(0, |all| all.first)
            }
            Slot::Index(index) => index,
            Slot::Sample => 0,
        };
        ensure!(
            first < indices.count,
            "`{}` does not fit {}",
            dataset.path,
            field.layout.show(&schema.axes)
        );
        *indices = Indices::over(first..first + 1);
    }
    let values = whole(&dataset, region.clone())?;
    if !is_frame {
        dataset.check_written(|| region.clone())?;
    }
    Ok((
        GridValues { values, encoding: dataset.encoding(), is_longitude: false },
        conversion.filter(|_| !is_frame),
    ))
}

fn whole(dataset: &Dataset, region: Vec<Indices>) -> ReadResult<ArrayD<f64>> {
    let shape = region.iter().map(|indices| indices.count).collect_vec();
    ArrayD::from_shape_vec(shape, read_grid(dataset, &region)?).map_err(ReadError::of_file)
}

/// Holds another of a reference's files to a map that was read from the `first`.
pub(crate) fn verify_map(
    path: &Path,
    first: &Path,
    map: GridRequest,
    values: &ArrayD<f64>,
    seen: &SeenFiles,
) -> Result<(), Diagnostic> {
    // One file may have in single precision what another has in double.
    let agree = |(a, b): (&f64, &f64)| {
        a == b || a.is_nan() && b.is_nan() || (a / b - 1.0).abs() <= f64::from(f32::EPSILON)
    };
    let other = read_request(path, map, seen)?.0.values;
    if other.shape() == values.shape() && other.iter().zip(values).all(agree) {
        return Ok(());
    }
    let why = format!("its `{}` differs from that of {}", map.dataset(), first.display());
    Err(bad_reference(path, &why)
        .help("all samples share a `map`; what differs between them is an `input`"))
}

/// What a reference's first file says of its data. It is refused if that contradicts the schema.
pub(crate) fn learn_labels(
    reference: &Catalogue,
    schema: &Schema,
) -> Result<ReferenceLabels, Diagnostic> {
    let mut learnt = ReferenceLabels::default();
    for (file, catalogue) in reference.with_others() {
        learn_from(catalogue, file, schema, &mut learnt)?;
    }
    // Files or groups may each cover a time of their own.
    let is_one_table = matches!(&reference.stores[..], [only] if only.groups.is_empty());
    Ok(if is_one_table { learnt } else { learnt.without_dates() })
}

/// Of a named `file`, only the truths are learnt from. Its inputs are held to the rest.
fn learn_from(
    reference: &Catalogue,
    file: Option<&str>,
    schema: &Schema,
    learnt: &mut ReferenceLabels,
) -> Result<(), Diagnostic> {
    let (none, mut fits) =
        (ReferenceLabels::default(), Fit::all(schema, FileKind::Reference, file));
    fits.retain(|fit| file.is_none() || !fit.field.is_input);
    let is_cut = schema.windows.is_some() || schema.is_dated();
    let recorded =
        schema.axes.iter().filter(|axis| !(axis.is_time && is_cut) && axis.file.as_deref() == file);
    let recorded = recorded.filter_map(|axis| axis.dataset.as_ref()).collect_vec();
    // With no recorded coordinates to compare, a glob's other files wait until they are read.
    let stores = if recorded.is_empty() || reference.is_series() { 1 } else { usize::MAX };
    for (index, contents) in reference.stores.iter().enumerate().take(stores) {
        let path = &contents.location.path;
        let unusable = |error| bad_reference(path, error);
        let store = &*retried(|| contents.location.open()).map_err(unusable)?;
        if !store.format().is_one_array() && store.format() != StoreFormat::Table {
            recorded
                .iter()
                .try_for_each(|it| store.dataset(&contents.dataset_path(it, 0)).map(drop))
                .map_err(unusable)?;
        }
        for &fit in &fits {
            let (first, mut unused) = (learnt.without_dates(), ReferenceLabels::default());
            let (against, into) =
                if index == 0 { (&none, &mut *learnt) } else { (&first, &mut unused) };
            let view = View { fit, store, contents, row: 0, reference: against };
            // A field that is absent or has a wrong shape is reported when it is read.
            let Some(dataset) = view.stored().optional().map_err(unusable)? else { continue };
            view.learn(&dataset, into).map_err(|(axis, error)| match axis {
                Some(axis) if !error.is_of_machine() => {
                    wrong_grid(reference, path, schema, axis, &error)
                }
                _ => unusable(error),
            })?;
        }
    }
    Ok(())
}

fn wrong_grid(
    reference: &Catalogue,
    path: &Path,
    schema: &Schema,
    axis: AxisId,
    why: &ReadError,
) -> Diagnostic {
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
    Diagnostic::error("wrong-grid", title).note(sentence(why)).help(help)
}

/// Refuses inputs whose coordinates contradict the schema or the reference.
pub(crate) fn verify_inputs_grid(
    inputs: &Catalogue,
    file: Option<&str>,
    reference: &Catalogue,
    schema: &Schema,
) -> Result<(), Diagnostic> {
    let stores = if inputs.is_series() { 1 } else { usize::MAX };
    inputs.stores.iter().take(stores).try_for_each(|contents| {
        let verify = || {
            let store = &*contents.location.open()?;
            Fit::all(schema, FileKind::Inputs, file).into_iter().try_for_each(|fit| {
                View { fit, store, contents, row: 0, reference: &reference.labels }.check_labels()
            })
        };
        retried(verify).map_err(|error| bad_inputs(&contents.location.path, error))
    })
}
