//! Finds the samples of one run: in one store, or in a folder with a store for each.

use std::path::Path;

use common::{Optional, ReadResult, Remedy, bail, file_error};
use itertools::Itertools;
use lang::contract::{Field, Layout, Schema, Slot};
use store::{Store, StoreFormat, sample_id};

use super::catalogue::{Catalogue, SampleList};
use super::contents::{Address, Contents, length_as_list};
use super::fit::{Fit, IDS};
use super::folder::NamedPaths;
use super::ids::Ids;
use super::pairing::{SamplePairing, by_id, pair};
use super::view::View;
use super::{folder, misfit, sample_labels};

pub(super) struct ArtifactContents {
    /// Each field's layout, as it applies to these stores.
    pub layouts: Vec<Layout>,
    pub stores: Vec<Contents>,
    /// The open store, unless each sample has one.
    pub only: Option<Box<dyn Store>>,
    pub pairing: SamplePairing,
}

impl ArtifactContents {
    pub fn open(
        path: &Path,
        layouts: &[Layout],
        reference: &Catalogue,
        schema: &Schema,
    ) -> ReadResult<Self> {
        if let Some(files) = file_per_sample(path, layouts, &reference.ids, schema)? {
            let layouts =
                still_distinct(layouts, layouts.iter().map(of_one_sample).collect(), schema)?;
            let fits = Fit::of_artifact(schema, &layouts);
            let (paths, ids): (Vec<_>, Vec<_>) = files.into_iter().unzip();
            reference.seen.note(paths.iter().map(|path| path.as_path()));
            let pairing = by_id(&ids, reference, |store| Address { store, row: 0, frame: 0 })?;
            let stores = paths.iter().map(|path| Contents::single(path, &fits)).collect_vec();
            check_dates(&stores, &ids, fits[0], reference)?;
            let stores = stores.into_iter().zip(ids);
            let stores =
                stores.map(|(store, id)| Contents { id_by_name: Some(id), ..store }).collect();
            return Ok(Self { layouts, stores, only: None, pairing });
        }
        reference.seen.note([path].into_iter());
        let (store, layouts) = open_store(path, layouts, schema)?;
        let fits = Fit::of_artifact(schema, &layouts);
        // A layout that is wrong may be wrong about the samples too, so they are counted apart.
        let listed = store.shape(IDS)?.and_then(|shape| length_as_list(&shape));
        let likely = listed.or(Some(reference.in_use().len()));
        let stacked = fits.iter().filter(|fit| !fit.layout.is_grouped());
        let datasets: Vec<_> = stacked
            .clone()
            .map(|&fit| misfit::find(&*store, fit, &layouts, likely))
            .try_collect()?;
        let contents = Contents::of(&*store, path, &fits)?;
        let view = |fit| View {
            fit,
            store: &*store,
            contents: &contents,
            row: 0,
            reference: &reference.labels,
        };
        for (&fit, dataset) in stacked.zip(datasets) {
            view(fit).open(dataset, likely)?;
        }
        // What is wrong with the labels of one group is most likely wrong with all.
        for &fit in fits.iter().filter(|fit| fit.layout.is_grouped()) {
            view(fit).check_labels()?;
        }
        let pairing = pair(&*store, &contents, fits[0], reference)?;
        Ok(Self { layouts, stores: vec![contents], only: Some(store), pairing })
    }
}

/// Each file with its id, if each holds one sample. A lone file on items may be one design too.
fn file_per_sample(
    path: &Path,
    layouts: &[Layout],
    known_ids: &Ids,
    schema: &Schema,
) -> ReadResult<Option<NamedPaths>> {
    if folder::is_per_sample(path) {
        return folder::samples(path, known_ids).map(Some);
    }
    let on_items =
        |(_, field): &(_, &Field)| field.axes.iter().any(|&it| schema.axes[it].is_items());
    let Some((field, _)) = schema.answers().find(on_items).filter(|_| known_ids.len() < 2) else {
        return Ok(None);
    };
    let one = of_one_sample(&layouts[field]);
    let shape = Contents::named(path, &one.dataset).location.open()?.shape(&one.dataset)?;
    let id = sample_id(&path.file_stem().unwrap_or_default().to_string_lossy());
    Ok(shape.filter(|shape| shape.len() == one.slots.len()).map(|_| vec![(path.to_owned(), id)]))
}

/// Holds the date in each sample's own store to the reference's. The first store tells whether there
/// are dates, and one that cannot be read spoils only its sample, later on.
fn check_dates(
    stores: &[Contents],
    ids: &[String],
    fit: Fit,
    reference: &Catalogue,
) -> ReadResult<()> {
    let (mut dated, mut all) = (vec![], vec![]);
    for (contents, id) in stores
        .iter()
        .zip(ids)
        .filter(|_| reference.sample_labels.as_ref().is_some_and(|it| !it.are_plain_index()))
    {
        common::interrupt::checkpoint();
        let dates = contents
            .location
            .open()
            .and_then(|store| sample_labels::lone_dates(&*store, &fit.layout.dataset, fit));
        match dates.optional()? {
            Some(dates) if !dates.is_empty() => {
                dated.push(id.clone());
                all.push(dates);
            }
            Some(_) if all.is_empty() => break,
            _ => {}
        }
    }
    if !all.is_empty() {
        let dates = sample_labels::joined(all.len(), |at| Ok(std::mem::take(&mut all[at])))?;
        reference.ids_by_dates(&dates, Some(&dated))?;
    }
    Ok(())
}

impl SampleList {
    /// The samples of an artifact that has no reference: the ids that it lists, or its rows.
    pub fn of_artifact(path: &Path, layouts: &[Layout], schema: &Schema) -> ReadResult<Self> {
        let mut labels = vec![];
        let ids = if let Some(files) = file_per_sample(path, layouts, &Ids::default(), schema)? {
            files.into_iter().map(|(_, id)| id).collect()
        } else {
            let (store, layouts) = open_store(path, layouts, schema)?;
            let fits = Fit::of_artifact(schema, &layouts);
            let contents = Contents::of(&*store, path, &fits)?;
            labels = sample_labels::of_store(&*store, &contents, fits[0])?;
            let rows = || (0..contents.rows).map(|row| contents.id(row)).collect();
            contents.listed_ids(&*store)?.unwrap_or_else(rows)
        };
        let mut list = Self::of_ids(ids.into_iter().unique().collect());
        list.sample_labels =
            labels.into_iter().find(|labels| labels.len() == list.ids.len() && labels.are_finite());
        Ok(list)
    }
}

/// An artifact's one store, and the layouts as they apply to its format.
fn open_store(
    path: &Path,
    layouts: &[Layout],
    schema: &Schema,
) -> ReadResult<(Box<dyn Store>, Vec<Layout>)> {
    let flat = layouts.iter().map(without_groups).collect_vec();
    let store = Contents::single(path, &Fit::of_artifact(schema, &flat)).location.open()?;
    let layouts = match store.format() {
        format if format.is_one_array() => still_distinct(layouts, flat, schema)?,
        StoreFormat::Table => {
            let fields = schema.fields.iter().zip(layouts);
            fields.map(|(field, layout)| column(&*store, field, layout)).try_collect()?
        }
        _ => layouts.to_vec(),
    };
    Ok((store, layouts))
}

/// The layout of a store that is one sample: `{sample}/u[x]` and `u[sample, x]` become `u[x]`.
fn of_one_sample(layout: &Layout) -> Layout {
    let path = layout.dataset.split('/').filter(|part| !part.contains(Layout::SAMPLE)).join("/");
    let slots = layout.slots.iter().copied().filter(|&slot| slot != Slot::Sample);
    let dataset = if path.is_empty() { layout.dataset.replace(['{', '}'], "") } else { path };
    Layout { dataset, slots: slots.collect(), ..layout.clone() }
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
) -> ReadResult<Vec<Layout>> {
    let datasets = |all: &[Layout]| schema.answers().unique_by(|&(id, _)| &all[id].dataset).count();
    if datasets(&after) < datasets(before) {
        let error = file_error!(
            "it has no groups, and only those tell the fields' layouts apart; \
             give each field a dataset of its own in `stored`"
        );
        return Err(error.with(Remedy::Layout));
    }
    Ok(after)
}

/// In a table, a field's column has the field's name, unless the method says otherwise.
fn column(store: &dyn Store, field: &Field, layout: &Layout) -> ReadResult<Layout> {
    if !field.is_input && !field.axes.is_empty() {
        bail!(
            "a table holds one number per sample, and `{}` has axes; save it with `np.savez`",
            field.name
        );
    }
    let is_a_column = layout.slots == [Slot::Sample] && store.has(&layout.dataset)?;
    let is_default =
        (&layout.dataset, &layout.slots) == (&field.layout.dataset, &field.layout.stacked().slots);
    match is_default && (store.has(&field.name)? || !is_a_column) {
        true => {
            Ok(Layout { dataset: field.name.clone(), slots: vec![Slot::Sample], ..layout.clone() })
        }
        false => Ok(layout.clone()),
    }
}
