//! The table of a file's datasets.

use common::ReadResult;
use common::diagnostic::{count, decimal};
use itertools::Itertools;
use store::{Dataset, Indices, StoreFormat};

use super::overview::{DatasetEntry, Overview, one_line};

/// A list of texts, such as ids, is read only if it is no longer than this.
const MOST_TEXTS: usize = 1 << 20;

/// A larger dataset is looked at in [`PLACES`] regions, which together have this many values.
const MOST_VALUES: usize = 1 << 20;
const PLACES: usize = 4;

/// No more than this is inflated for the sake of a range.
const MOST_INFLATED_BYTES: usize = 1 << 28;

pub(super) fn rows(overview: &Overview) -> Vec<[String; 4]> {
    overview.entries.iter().map(|entry| row(overview, entry).map(|cell| one_line(&cell))).collect()
}

pub(super) fn text(overview: &Overview, rows: &[[String; 4]]) -> String {
    let format = match overview.store.format() {
        StoreFormat::Hdf5 => "HDF5",
        StoreFormat::Netcdf3 => "netCDF-3",
        StoreFormat::Npy => "one NumPy array, with no name of its own",
        StoreFormat::Npz => "NumPy arrays",
        StoreFormat::Table => "a table",
        StoreFormat::Vtk => "a VTK mesh",
        StoreFormat::Zarr => "Zarr",
        StoreFormat::ZarrArray => "one Zarr array, with no name of its own",
    };
    let among = overview.files.map(|files| format!(", the first of {}", count(files, "file")));
    let path = one_line(&overview.path.to_string_lossy());
    let mut lines = vec![format!("{path}{}: {format}", among.unwrap_or_default()), String::new()];

    let header = ["dataset", "shape", "type", "values"].map(str::to_owned);
    let rows = [&header].into_iter().chain(rows).collect_vec();
    let width = |at: usize| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0);
    let [a, b, c] = [0, 1, 2].map(width);
    for [name, shape, scalar, values] in rows {
        lines.push(format!("{name:a$}  {shape:b$}  {scalar:c$}  {values}"));
    }
    if !overview.series.is_empty() || overview.is_partial() {
        lines.push(String::new());
    }
    for series in &overview.series {
        let (names, first) = (series.names.len(), &series.names[0]);
        lines.push(one_line(&format!(
            "{} stands for {names} names, from {first} to {}. Only the first was looked at.",
            series.template,
            series.names[names - 1]
        )));
    }
    lines.extend(overview.unequal_groups().as_deref().map(one_line));
    if overview.is_partial() {
        lines.push("The file has more datasets than are listed.".to_owned());
    }
    lines.join("\n") + "\n"
}

fn row(overview: &Overview, entry: &DatasetEntry) -> [String; 4] {
    let names = entry.dataset.as_ref().map(|dataset| dataset.dimensions.as_slice());
    let dimension = |(at, len): (usize, &usize)| match names.unwrap_or_default().get(at) {
        Some(name) if !name.is_empty() => format!("{name}: {len}"),
        _ => len.to_string(),
    };
    let shape = format!("({})", entry.shape.iter().enumerate().map(dimension).join(", "));
    let numbers = entry.dataset.as_ref().map_err(Clone::clone);
    let numbers = numbers.and_then(|dataset| Ok((dataset.scalar.to_string(), values(dataset)?)));
    let (scalar, values) = numbers.unwrap_or_else(|error| match texts(overview, entry) {
        Some(texts) => ("text".to_owned(), texts),
        None => ("?".to_owned(), error.to_string()),
    });
    [entry.template.clone(), shape, scalar, values]
}

fn values(dataset: &Dataset) -> ReadResult<String> {
    let size: usize = dataset.shape.iter().product();
    if dataset.is_deflated_whole && size * dataset.scalar.width() > MOST_INFLATED_BYTES {
        return Ok("not read, since all of it would have to be inflated".to_owned());
    }
    let mut values = vec![];
    for region in sampled_regions(dataset) {
        values.extend(dataset.values(&region)?);
    }
    let seen = values.len();
    values.retain(|value| value.is_finite());
    let [low, high] = [f64::min, f64::max].map(|pick| values.iter().copied().reduce(pick));
    let show = |value: f64| match value.fract() == 0.0 {
        true => decimal(value),
        false => decimal(format!("{value:.4e}").parse().unwrap_or(value)),
    };
    let unit = dataset.unit.as_ref().map_or(String::new(), |unit| format!(" {unit}"));
    let mut parts = vec![match low.zip(high) {
        Some((low, high)) if low == high => format!("{}{unit}", show(low)),
        Some((low, high)) => format!("{} to {}{unit}", show(low), show(high)),
        None => "none".to_owned(),
    }];
    if values.len() < seen {
        parts.push(format!("{} missing or not finite", seen - values.len()));
    }
    if seen < size {
        parts.push(format!("from a part: {seen} of {size} values"));
    }
    Ok(parts.join("; "))
}

/// The first and last text, if the entry holds text.
fn texts(overview: &Overview, entry: &DatasetEntry) -> Option<String> {
    let may_be_text = entry.dataset.is_err() || overview.store.format() == StoreFormat::Table;
    let is_short = entry.size() <= MOST_TEXTS;
    match (may_be_text && is_short).then(|| overview.store.texts(&entry.path))?.ok()?.as_slice() {
        [] => None,
        [only] => Some(format!("\"{only:.60}\"")),
        [first, .., last] => Some(format!("\"{first:.30}\" … \"{last:.30}\"")),
    }
}

/// The whole, or regions that are cheap to read, from the first corner to the last.
fn sampled_regions(dataset: &Dataset) -> Vec<Vec<Indices>> {
    let shape = &dataset.shape;
    match shape.iter().product::<usize>() {
        0 => return vec![],
        1..=MOST_VALUES => return vec![Indices::whole(shape)],
        _ => {}
    }
    // A region grows from the fastest dimension outwards: to one chunk, and then beyond it.
    let mut counts = vec![1; shape.len()];
    for limits in dataset.chunk.iter().chain([shape]) {
        for at in (0..shape.len()).rev() {
            let others = counts.iter().product::<usize>() / counts[at];
            counts[at] = (MOST_VALUES / PLACES / others).min(limits[at]).min(shape[at]).max(1);
        }
    }
    let place = |place: usize| {
        let indices = |(&len, &count): (&usize, &usize)| {
            let start = (len - count) * place / (PLACES - 1);
            Indices::over(start..start + count)
        };
        shape.iter().zip(&counts).map(indices).collect_vec()
    };
    (0..PLACES).map(place).collect()
}
