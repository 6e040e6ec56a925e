//! The table of a file's datasets.

use common::diagnostic::{count, decimal};
use itertools::Itertools;
use store::{Dataset, Format};

use super::survey::{Entry, Survey};
use super::{one_line, range};

/// A list of texts, such as ids, is read only if it is no longer than this.
const MOST_TEXTS: usize = 1 << 20;

/// No more than this is inflated for the sake of a range.
const MOST_INFLATED_BYTES: usize = 1 << 28;

pub(super) fn text(survey: &Survey) -> String {
    let format = match survey.file.format() {
        Format::Hdf5 => "HDF5",
        Format::Npy => "one NumPy array, with no name of its own",
        Format::Npz => "NumPy arrays",
        Format::Csv => "a table",
    };
    let among = survey.files.map(|files| format!(", the first of {}", count(files, "file")));
    let path = one_line(&survey.path.to_string_lossy());
    let mut lines = vec![format!("{path}{}: {format}", among.unwrap_or_default()), String::new()];

    let header = ["dataset", "shape", "type", "values"].map(str::to_owned);
    let rows = survey.entries.iter().map(|entry| row(survey, entry).map(|cell| one_line(&cell)));
    let rows = [header].into_iter().chain(rows).collect_vec();
    let width = |at: usize| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0);
    let [a, b, c] = [0, 1, 2].map(width);
    for [name, shape, scalar, values] in &rows {
        lines.push(format!("{name:a$}  {shape:b$}  {scalar:c$}  {values}"));
    }
    if !survey.series.is_empty() || survey.is_partial() {
        lines.push(String::new());
    }
    for series in &survey.series {
        let (names, first) = (series.names.len(), &series.names[0]);
        lines.push(one_line(&format!(
            "{} stands for {names} names, from {first} to {}. Only the first was looked at.",
            series.template,
            series.names[names - 1]
        )));
    }
    if survey.is_partial() {
        lines.push("The file has more datasets than are listed.".to_owned());
    }
    lines.join("\n") + "\n"
}

fn row(survey: &Survey, entry: &Entry) -> [String; 4] {
    let names = entry.dataset.as_ref().map(|dataset| dataset.dimensions.as_slice());
    let dimension = |(at, len): (usize, &usize)| match names.unwrap_or_default().get(at) {
        Some(name) if !name.is_empty() => format!("{name}: {len}"),
        _ => len.to_string(),
    };
    let shape = format!("({})", entry.shape.iter().enumerate().map(dimension).join(", "));
    let numbers = entry.dataset.as_ref().map_err(Clone::clone);
    let numbers = numbers.and_then(|dataset| Ok((dataset.scalar.to_string(), values(dataset)?)));
    let (scalar, values) = numbers.unwrap_or_else(|fault| match texts(survey, entry) {
        Some(texts) => ("text".to_owned(), texts),
        None => ("?".to_owned(), fault),
    });
    [entry.template.clone(), shape, scalar, values]
}

fn values(dataset: &Dataset) -> Result<String, String> {
    let size: usize = dataset.shape.iter().product();
    if dataset.is_deflated_whole && size * dataset.scalar.width() > MOST_INFLATED_BYTES {
        return Ok("not read, since all of it would have to be inflated".to_owned());
    }
    let range = range::of(dataset)?;
    let show = |value: f64| match value.fract() == 0.0 {
        true => decimal(value),
        false => decimal(format!("{value:.4e}").parse().unwrap_or(value)),
    };
    let unit = dataset.unit.as_ref().map_or(String::new(), |unit| format!(" {unit}"));
    let mut parts = vec![match range.ends {
        Some((low, high)) if low == high => format!("{}{unit}", show(low)),
        Some((low, high)) => format!("{} to {}{unit}", show(low), show(high)),
        None => "none".to_owned(),
    }];
    if range.not_finite > 0 {
        parts.push(format!("{} missing or not finite", range.not_finite));
    }
    if range.seen < size {
        parts.push(format!("from a part: {} of {size} values", range.seen));
    }
    Ok(parts.join("; "))
}

/// The first and last, if the entry holds text.
fn texts(survey: &Survey, entry: &Entry) -> Option<String> {
    let may_be_text = entry.dataset.is_err() || survey.file.format() == Format::Csv;
    let is_short = entry.size() <= MOST_TEXTS;
    match (may_be_text && is_short).then(|| survey.file.list(&entry.path))?.ok()?.as_slice() {
        [] => None,
        [only] => Some(format!("\"{only:.60}\"")),
        [first, .., last] => Some(format!("\"{first:.30}\" … \"{last:.30}\"")),
    }
}
