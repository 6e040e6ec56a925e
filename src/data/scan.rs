//! Opens a reference's or its inputs' stores, and finds the samples in them.

use std::path::Path;

use common::diagnostic::{Diagnostic, sentence};
use common::{Optional, ReadResult, bail, ensure, file_error};
use itertools::Itertools;
use lang::contract::{Field, Layout, Schema, Slot, Windows};
use store::{Store, StoreFormat};

use super::catalogue::{Catalogue, Grouping, trajectory_of};
use super::contents::{Address, Contents, label, subset_without_ids};
use super::file_set::FileSet;
use super::fit::{FileKind, Fit, IDS, MOST_SAMPLES};
use super::ids::Ids;
use super::labels::Labels;
use super::retry::retried;
use super::sample_labels;
use super::series::Series;

impl Catalogue {
    /// With `by_listed_ids`, its dataset `sample` gives the ids. Otherwise they are row numbers.
    pub fn new(
        set: &FileSet,
        schema: &Schema,
        grouping: &Grouping,
        by_listed_ids: bool,
    ) -> Result<Self, Diagnostic> {
        Scanner {
            schema,
            kind: FileKind::Reference,
            grouping,
            by_listed_ids,
            reference: None,
            file: None,
        }
        .scan(set)
    }

    /// Input files hold the input fields, or else the given frames of the predicted ones. Like an
    /// artifact, one may list its ids; if not, it has the reference's samples. So does a named `file`.
    pub fn of_inputs(
        set: &FileSet,
        file: Option<&str>,
        schema: &Schema,
        reference: &Catalogue,
    ) -> Result<Self, Diagnostic> {
        let by_listed_ids = reference.unused_ids.is_none();
        let (kind, grouping) = (FileKind::Inputs, &Grouping::Trajectory);
        reference.seen.note(set.paths());
        let mut looked_up =
            Fit::all(schema, kind, file).into_iter().filter(|it| !it.layout.looked_up.is_empty());
        if let Some((fit, starts)) = looked_up.next_back().zip(reference.starts.as_ref()) {
            let series = Series::new(set.paths().map(Path::to_owned));
            // An inputs file need not have the truths, which come first.
            if fit.field.is_input || file.is_some() {
                series
                    .stamps(fit.field, schema, Some(&starts.clock))
                    .map_err(|it| bad_inputs(&series.paths()[0], it))?;
            }
            return Ok(Self::of_series(&series, starts, schema));
        }
        let inputs =
            Scanner { schema, kind, grouping, by_listed_ids, reference: Some(reference), file }
                .scan(set)?;
        // A lone file of one mesh serves every sample, unless each might have been meant to have one.
        let is_stacked = Fit::all(schema, FileKind::Reference, None)
            .iter()
            .any(|it| *it.layout == it.layout.stacked());
        if let ([(_, None)], [only]) = (&set.files[..], &inputs.stores[..])
            && schema.has_items()
            && !stored(schema, kind, file)
                .iter()
                .any(|it| it.is_input && it.layout == it.layout.stacked())
            && (file.is_some() || is_stacked || reference.ids.len() == 1)
            && only.rows == 1
        {
            return Ok(inputs.for_all_of(reference));
        }
        let by_row = inputs.stores.iter().all(|store| store.groups.is_empty()) && !inputs.lists_ids;
        let is_per_trajectory = reference.has_windows && !inputs.has_windows;
        let ids = match is_per_trajectory {
            true => &reference.ids.iter().map(|id| trajectory_of(id)).dedup().map_into().collect(),
            false => &reference.ids,
        };
        let are_numbers = ids.are_row_numbers() && inputs.ids.are_row_numbers();
        let error = if inputs.unused_ids.is_some() && inputs.unused_ids != reference.unused_ids {
            file_error!("its dataset `{IDS}` differs from the reference's")
        } else if by_row && inputs.ids.len() != ids.len() {
            subset_without_ids(inputs.ids.len(), ids.len())
        } else if by_row && !are_numbers && inputs.ids.iter().ne(ids.iter()) {
            file_error!(
                "its rows are not numbered as the reference's samples are, so it needs \
                 a dataset `{IDS}` of their ids"
            )
        } else {
            return Ok(inputs);
        };
        Err(bad_inputs(inputs.path_of(0), error))
    }
}

/// What tells the samples of a file apart: its fields, and then its lists and meshes as inputs.
fn stored(schema: &Schema, kind: FileKind, file: Option<&str>) -> Vec<Field> {
    let mut fields = Fit::all(schema, kind, file).iter().map(|it| it.field.clone()).collect_vec();
    let lists = schema.fields.iter().filter(|it| it.is_list() && it.layout.file.as_deref() == file);
    let meshes = schema.axes.iter().filter(|it| it.file.as_deref() == file).flat_map(|it| &it.mesh);
    let points = meshes.map(|mesh| mesh.datasets.as_ref().map_or("Points", |[points, _]| points));
    for path in lists.map(|list| list.layout.dataset.as_str()).chain(points) {
        let layout = Layout { dataset: path.to_owned(), ..Layout::default() };
        fields.push(Field { is_input: true, layout, ..Field::default() });
    }
    fields
}

/// Finds the samples of some stores.
struct Scanner<'a> {
    schema: &'a Schema,
    kind: FileKind,
    grouping: &'a Grouping,
    /// Whether a dataset `sample` gives the ids. A table's column always does.
    by_listed_ids: bool,
    /// What inputs are paired with.
    reference: Option<&'a Catalogue>,
    /// Which of the object's `files` the stores are, if any.
    file: Option<&'a str>,
}

impl Scanner<'_> {
    fn scan(&self, set: &FileSet) -> Result<Catalogue, Diagnostic> {
        let (schema, kind, fields) =
            (self.schema, self.kind, stored(self.schema, self.kind, self.file));
        let mut fits = fields
            .iter()
            .map(|field| Fit { schema, kind, field, layout: &field.layout })
            .collect_vec();
        // Where the answer is a label of the whole file, the inputs tell which samples it has.
        let tells_samples = |fit: &Fit| fit.field.is_input == (self.kind == FileKind::Inputs);
        if fits.iter().any(tells_samples) {
            fits.retain(tells_samples);
        }
        let refuse = if self.kind == FileKind::Inputs { bad_inputs } else { bad_reference };
        let mut catalogue = Catalogue::default();
        for (path, name) in &set.files {
            let added = self.add(&mut catalogue, &fits, path, name.as_deref());
            added.map_err(|error| refuse(path, error))?;
        }
        if let Some(at) = catalogue.ids.repeated() {
            let error = file_error!("it lists the sample {} twice", catalogue.ids[at]);
            return Err(refuse(catalogue.path_of(at), error));
        }
        let disorder = set.files.array_windows().find(|[a, b]| a.0.as_os_str() > b.0.as_os_str());
        catalogue.disorder = disorder.and_then(|[a, b]| a.1.clone().zip(b.1.clone()));
        Ok(catalogue)
    }

    /// `name` is the store's part of its samples' ids.
    fn add(
        &self,
        catalogue: &mut Catalogue,
        fits: &[Fit],
        path: &Path,
        name: Option<&str>,
    ) -> ReadResult<()> {
        common::interrupt::checkpoint();
        let store = &*retried(|| Contents::single(path, fits).location.open())?;
        let contents = Contents::of(store, path, fits)?;
        let labels =
            fits.first().map(|&fit| sample_labels::of_store(store, &contents, fit)).transpose()?;
        let (labels, mut listed) = (labels.unwrap_or_default(), None);
        if self.by_listed_ids
            || self.kind == FileKind::Reference && store.format() == StoreFormat::Table
        {
            listed = contents.listed_ids(store)?;
            let is_needed = self.by_listed_ids && self.kind == FileKind::Reference;
            ensure!(
                listed.is_some() || !is_needed,
                "it has no dataset `{IDS}`, which `ids = \"listed\"` needs"
            );
        } else if name.is_none() && labels.iter().all(|labels| labels.name != IDS) {
            let differs =
                |ids: &Vec<String>| (0..ids.len()).any(|row| ids[row] != contents.id(row));
            catalogue.unused_ids = contents.listed_ids(store).optional()?.flatten().filter(differs);
        }
        if let Some(reference) = self.reference {
            listed = reference.ids_by_dates(&labels, listed.as_deref())?.or(listed);
        }
        catalogue.lists_ids |= listed.is_some();
        let labels = labels.into_iter().find(Labels::are_finite);
        catalogue.sample_labels = match catalogue.stores.is_empty() {
            true => labels,
            false => catalogue
                .sample_labels
                .take()
                .zip(labels)
                .and_then(|(all, more)| all.followed_by(&more)),
        };
        let is_one_sample = fits.iter().all(|fit| *fit.layout != fit.layout.stacked());
        catalogue.lists_ids |= is_one_sample && name.is_some();
        let file_group = match self.grouping {
            Grouping::Label(source) => Some(label(store, path, source)?),
            Grouping::File => Some(name.unwrap_or("file").to_owned()),
            _ => None,
        };
        // Inputs that do not vary over time belong to whole trajectories, or to windows by their ids.
        let is_over_time = |fit: &Fit| {
            self.schema.time().is_some_and(|time| fit.field.axes.contains(&time))
                && store.has(&contents.dataset_path(&fit.layout.dataset, 0)).unwrap_or(true)
        };
        let is_cut = self.kind == FileKind::Reference
            || Fit::all(self.schema, self.kind, self.file).iter().any(is_over_time);
        let windows = self.schema.windows.filter(|_| is_cut);
        catalogue.has_windows = windows.is_some();
        let is_plain =
            listed.is_none() && name.is_none() && windows.is_none() && contents.groups.is_empty();
        if is_plain && *self.grouping == Grouping::Trajectory && catalogue.stores.is_empty() {
            (catalogue.ids, catalogue.stores) = (Ids::of_rows(contents.rows), vec![contents]);
            return Ok(());
        }
        for row in 0..contents.rows {
            let trajectory = match (&listed, name) {
                (Some(ids), _) => ids[row].clone(),
                (None, Some(name)) if is_one_sample => name.to_owned(),
                (None, Some(name)) => format!("{name}/{}", contents.id(row)),
                (None, None) => contents.id(row),
            };
            let path_of = |template: &str| contents.dataset_path(template, row);
            let starts = windows.map(|all| self.window_starts(all, store, path_of)).transpose()?;
            for (window, &frame) in starts.as_deref().unwrap_or(&[0]).iter().enumerate() {
                catalogue.addresses.push(Address { store: catalogue.stores.len(), row, frame });
                catalogue.ids.push(match starts {
                    Some(_) => format!("{trajectory}/{window}"),
                    None => trajectory.clone(),
                });
                catalogue.groups.extend(match self.grouping {
                    Grouping::Trajectory => starts.is_some().then(|| trajectory.clone()),
                    Grouping::Index => Some(contents.id(row)),
                    _ => file_group.clone(),
                });
            }
            let is_within_limit = catalogue.ids.len() <= MOST_SAMPLES;
            ensure!(is_within_limit, "it brings the samples to over {MOST_SAMPLES}, the limit");
        }
        catalogue.stores.push(contents);
        Ok(())
    }

    /// The frame at which each window of one row starts.
    fn window_starts(
        &self,
        windows: Windows,
        store: &dyn Store,
        path_of: impl Fn(&str) -> String,
    ) -> ReadResult<Vec<usize>> {
        let time = self.schema.time().expect("windows need a time axis");
        let mut fits = Fit::all(self.schema, self.kind, self.file);
        fits.sort_by_key(|fit| fit.field.is_input != (self.kind == FileKind::Inputs));
        let Some(fit) = fits.iter().find(|fit| fit.layout.slots.contains(&Slot::Axis(time))) else {
            bail!("no field varies over time, so there is nothing to cut into windows");
        };
        let shape = store.dataset(&path_of(&fit.layout.dataset))?.shape;
        let frames = fit.len_of(Slot::Axis(time), &shape).unwrap_or(0);
        let length = self.schema.axes[time].stored_len;
        let spare = frames.checked_sub(windows.first.saturating_add(length));
        let room = spare.map_or(0, |spare| spare / windows.every + 1);
        let count = windows.count.unwrap_or(room.max(1));
        if count > room.min(MOST_SAMPLES) {
            bail!("its {frames} frames hold {room} windows of {length} frames, not {count}");
        }
        Ok((0..count).map(|window| windows.first + window * windows.every).collect())
    }
}

pub(crate) fn bad_reference(path: &Path, why: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error("bad-reference", format!("the reference {} cannot be used", path.display()))
        .note(sentence(why))
}

pub(crate) fn bad_inputs(path: &Path, why: impl std::fmt::Display) -> Diagnostic {
    let title = format!("the inputs in {} cannot be used", path.display());
    Diagnostic::error("bad-reference", title).note(sentence(why))
}
