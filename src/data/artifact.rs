//! Finds the samples of one run: in one file, or in a folder with a file for each.

use std::path::Path;

use itertools::Itertools;
use lang::contract::{Field, Layout, Schema, Slot};
use store::{Container, Fault, Format, format};

use super::catalogue::Address;
use super::grid::verify_artifact_grid;
use super::locate::{Contents, IDS, length_as_list};
use super::pairing::{Pairing, by_id, pair};
use super::shape::{Fit, Kind};
use super::{Catalogue, folder, misfit};

pub(super) struct Artifact {
    /// By field, as they apply to these files.
    pub layouts: Vec<Layout>,
    pub files: Vec<Contents>,
    /// The open file, unless the artifact is a folder.
    pub only: Option<Box<dyn Container>>,
    pub pairing: Pairing,
}

impl Artifact {
    pub fn open(
        path: &Path,
        layouts: &[Layout],
        reference: &Catalogue,
        schema: &Schema,
    ) -> Result<Self, Fault> {
        if folder::is_one(path) {
            return Self::of_folder(path, layouts, reference, schema);
        }
        let (file, layouts) = open_file(path, layouts, schema)?;
        let predicted = predicted(&layouts, schema);
        // A layout that is wrong may be wrong about the samples too, so they are counted apart.
        let listed = file.shape(IDS).and_then(|shape| length_as_list(&shape));
        let likely = listed.or(Some(reference.ids.len()));
        let whole = schema.answers().filter(|&(field, _)| !layouts[field].is_grouped());
        let fit = |layout| Fit { schema, kind: Kind::Artifact, layout, is_predicted: true };
        let whole = whole.map(|(id, field)| (fit(&layouts[id]), field)).collect_vec();
        let datasets: Vec<_> = whole
            .iter()
            .map(|&(fit, field)| misfit::find(file.as_ref(), fit, field, likely))
            .try_collect()?;
        let contents = Contents::of(file.as_ref(), path, &predicted, schema, Kind::Artifact)?;
        verify_artifact_grid(file.as_ref(), &contents, schema)?;
        for ((fit, field), dataset) in whole.into_iter().zip(datasets) {
            misfit::verify(fit, field, dataset, contents.rows, likely)?;
        }
        let pairing = pair(file.as_ref(), &contents, predicted[0], reference)?;
        Ok(Self { layouts, files: vec![contents], only: Some(file), pairing })
    }

    fn of_folder(
        path: &Path,
        layouts: &[Layout],
        reference: &Catalogue,
        schema: &Schema,
    ) -> Result<Self, Fault> {
        let layouts = still_distinct(layouts, layouts.iter().map(of_one_sample).collect(), schema)?;
        let predicted = predicted(&layouts, schema);
        let (paths, ids): (Vec<_>, Vec<_>) = folder::samples(path, reference)?.into_iter().unzip();
        let pairing = by_id(&ids, reference, |file| Address { file, row: 0, frame: 0 })?;
        let part = |(path, id): (&Path, String)| Contents {
            named: Some(id),
            ..Contents::single(path, &predicted)
        };
        let files = paths.iter().map(|path| path.as_path()).zip(ids).map(part).collect();
        Ok(Self { layouts, files, only: None, pairing })
    }
}

/// The ids of an artifact's samples, where there is no reference to pair them with.
pub(super) fn own_ids(
    path: &Path,
    layouts: &[Layout],
    schema: &Schema,
) -> Result<Vec<String>, Fault> {
    if folder::is_one(path) {
        let files = folder::samples(path, &Catalogue::default())?;
        return Ok(files.into_iter().map(|(_, id)| id).collect());
    }
    let (file, layouts) = open_file(path, layouts, schema)?;
    let predicted = predicted(&layouts, schema);
    let contents = Contents::of(file.as_ref(), path, &predicted, schema, Kind::Artifact)?;
    let rows = || (0..contents.rows).map(|row| contents.id(row)).collect();
    Ok(contents.listed_ids(file.as_ref())?.unwrap_or_else(rows))
}

/// An artifact's one file, and the layouts as they apply to its format.
fn open_file(
    path: &Path,
    layouts: &[Layout],
    schema: &Schema,
) -> Result<(Box<dyn Container>, Vec<Layout>), Fault> {
    let flat = layouts.iter().map(without_groups).collect_vec();
    let file = format::open(path, &predicted(&flat, schema)[0].dataset)?;
    let layouts = match file.format() {
        Format::Hdf5 | Format::Npz => layouts.to_vec(),
        Format::Npy => still_distinct(layouts, flat, schema)?,
        Format::Csv => {
            let fields = schema.fields.iter().zip(layouts);
            fields.map(|(field, layout)| column(file.as_ref(), field, layout)).try_collect()?
        }
    };
    Ok((file, layouts))
}

fn predicted<'a>(layouts: &'a [Layout], schema: &Schema) -> Vec<&'a Layout> {
    schema.answers().map(|(field, _)| &layouts[field]).collect()
}

/// The same axes in a file that is one sample: `{sample}/u[x]` and `u[sample, x]` become `u[x]`.
fn of_one_sample(layout: &Layout) -> Layout {
    let path = layout.dataset.split('/').filter(|part| !part.contains(Layout::SAMPLE)).join("/");
    let slots = layout.slots.iter().copied().filter(|&slot| slot != Slot::Sample);
    let dataset = if path.is_empty() { layout.dataset.replace(['{', '}'], "") } else { path };
    Layout { dataset, slots: slots.collect() }
}

/// `{sample}/u[x]` becomes `u[sample, x]`.
fn without_groups(layout: &Layout) -> Layout {
    if layout.is_grouped() { of_one_sample(layout).stacked() } else { layout.clone() }
}

/// Without their groups, `a_{sample}/u` and `b_{sample}/u` would be one dataset.
fn still_distinct(
    before: &[Layout],
    after: Vec<Layout>,
    schema: &Schema,
) -> Result<Vec<Layout>, Fault> {
    let datasets = |layouts: &[Layout]| {
        predicted(layouts, schema).iter().map(|own| &own.dataset).unique().count()
    };
    if datasets(&after) < datasets(before) {
        return Err("it has no groups, and only those tell the fields' layouts apart; \
                    give each field a dataset of its own in `stored`"
            .to_owned());
    }
    Ok(after)
}

/// In a table, a field's column has the field's name, unless the method says otherwise.
fn column(file: &dyn Container, field: &Field, layout: &Layout) -> Result<Layout, Fault> {
    if !field.is_input && !field.axes.is_empty() {
        return Err(format!(
            "a CSV file holds one number per sample, and `{}` has axes; save it with `np.savez`",
            field.name
        ));
    }
    let is_a_column = layout.slots == [Slot::Sample] && file.has(&layout.dataset);
    match *layout == field.layout.stacked() && (file.has(&field.name) || !is_a_column) {
        true => Ok(Layout { dataset: field.name.clone(), slots: vec![Slot::Sample] }),
        false => Ok(layout.clone()),
    }
}

/// Holds a file against the grid and against the id that its name gives it, if it is one of a
/// folder. Any other file was verified when its samples were listed.
pub(super) fn verify_part(
    file: &dyn Container,
    contents: &Contents,
    schema: &Schema,
) -> Result<(), Fault> {
    let Some(named) = &contents.named else { return Ok(()) };
    verify_artifact_grid(file, contents, schema)?;
    match contents.listed_ids(file) {
        Ok(Some(listed)) if listed[0] != *named => {
            Err(format!("its name makes it sample {named}, but its `{IDS}` says {}", listed[0]))
        }
        // A file that lists many samples has a wrong shape, and that says more.
        _ => Ok(()),
    }
}
