//! Finds the samples of one store, and the labels that the store carries.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use common::diagnostic::listing;
use common::{Optional, ReadError, ReadResult, Remedy, Sparse, bail, ensure, file_error};
use itertools::Itertools;
use lang::contract::{FileLabel, Layout, Slot};
use store::{Location, Store, sample_id};

use super::coordinates::read_labels;
use super::fit::{Fit, IDS, MOST_SAMPLES};
use super::series::Series;
use super::starts::Starts;

/// Where a sample lies among some stores.
#[derive(Clone, Copy)]
pub(super) struct Address {
    pub store: usize,
    pub row: usize,
    /// The frame at which the sample's window starts.
    pub frame: usize,
}

impl Address {
    pub fn of_row(row: usize) -> Self {
        Self { store: 0, row, frame: 0 }
    }
}

/// Where some files have each sample of the reference.
pub(super) enum Addresses {
    /// In that row of the first store.
    InOrder,
    Listed(Sparse<ReadResult<Address>>),
}

impl Addresses {
    pub fn get(&self, sample: usize) -> ReadResult<Address> {
        match self {
            Self::InOrder => Ok(Address::of_row(sample)),
            Self::Listed(all) => all[sample].clone(),
        }
    }

    /// Those that were listed, with their samples. Of rows in order, the first stands for all.
    pub fn listed(&self) -> Box<dyn Iterator<Item = (usize, Address)> + '_> {
        match self {
            Self::InOrder => Box::new([(0, Address::of_row(0))].into_iter()),
            Self::Listed(all) => {
                Box::new(all.written().filter_map(|(at, it)| Some((at, *it.as_ref().ok()?))))
            }
        }
    }
}

/// One store, and how its samples are told apart.
#[derive(Clone)]
pub(super) struct Contents {
    pub location: Location,
    pub rows: usize,
    /// What stands for `{sample}` in each row's path. Empty unless each sample has a group.
    pub groups: Vec<String>,
    /// The id that the store's name gives it, if it is in an artifact's folder.
    pub id_by_name: Option<String>,
    /// The series that it is a part of, and the starts that are its rows.
    pub series: Option<(Arc<Series>, Option<Arc<Starts>>)>,
}

impl Contents {
    /// A store that is one sample.
    pub fn single(path: &Path, fits: &[Fit]) -> Self {
        Self::named(path, fits.first().map_or("", |fit| &fit.layout.dataset))
    }

    /// A store whose array has this name, if it has none of its own.
    pub fn named(path: &Path, array_name: &str) -> Self {
        Self {
            location: Location::new(path, array_name),
            rows: 1,
            groups: vec![],
            id_by_name: None,
            series: None,
        }
    }

    /// Counts the samples of the store at `path`, which is open.
    pub fn of(store: &dyn Store, path: &Path, fits: &[Fit]) -> ReadResult<Self> {
        let mut contents = Self::single(path, fits);
        if let Some(fit) = fits.iter().find(|fit| fit.layout.is_grouped()) {
            contents.groups = groups(store, &fit.layout.dataset)?;
            contents.rows = contents.groups.len();
        } else if let Some(fit) = fits.iter().find(|fit| fit.layout.slots.contains(&Slot::Sample)) {
            let shape = store.dataset(&fit.layout.dataset)?.shape;
            contents.rows = fit.len_of(Slot::Sample, &shape).unwrap_or(1);
        }
        match contents.rows {
            0 => bail!("it holds no sample"),
            1..=MOST_SAMPLES => Ok(contents),
            rows => bail!("it claims {rows} samples, and the limit is {MOST_SAMPLES}"),
        }
    }

    /// A row's number, or its group's name.
    pub fn id(&self, row: usize) -> String {
        self.groups.get(row).map_or_else(|| row.to_string(), |group| sample_id(group))
    }

    /// The id that the store lists for each row, if it does.
    pub fn listed_ids(&self, store: &dyn Store) -> ReadResult<Option<Vec<String>>> {
        let Some(shape) = store.shape(IDS)?.filter(|_| self.groups.is_empty()) else {
            return Ok(None);
        };
        let Some(listed) = length_as_list(&shape) else {
            bail!("`{IDS}` must be one-dimensional, with one id for each sample");
        };
        // An array that cannot be read has no shape, and the error of reading it says more.
        if shape.is_empty() {
            store.texts(IDS)?;
        }
        ensure!(
            listed == self.rows,
            "it holds {} samples, but `{IDS}` lists {listed} ids",
            self.rows
        );
        if let Some(dates) = self.dated_ids(store)? {
            return Ok(Some(dates));
        }
        Ok(Some(store.texts(IDS)?.iter().map(|id| sample_id(id)).collect()))
    }

    /// Ids that are dates, which each file may count from an origin of its own.
    fn dated_ids(&self, store: &dyn Store) -> ReadResult<Option<Vec<String>>> {
        let unit = store.dataset(IDS).optional()?.and_then(|list| list.unit);
        let dates = unit.map(|_| read_labels(store, IDS, "")).transpose()?.flatten();
        Ok(dates.filter(|it| it.are_dates() && it.len() == self.rows).map(|it| it.spellings()))
    }

    /// The folder of a row's dataset, if the store is one of folders.
    pub fn folder_of(&self, template: &str, row: usize) -> Option<PathBuf> {
        let folder = self.location.path.join(self.dataset_path(template, row).trim_matches('/'));
        folder.is_dir().then_some(folder)
    }

    pub fn dataset_path(&self, template: &str, row: usize) -> String {
        match self.groups.get(row) {
            Some(group) => template.replace(Layout::SAMPLE, group),
            None => template.to_owned(),
        }
    }
}

/// How many entries a shape has, if all its dimensions but one have length 1.
pub(super) fn length_as_list(shape: &[usize]) -> Option<usize> {
    Some(*shape.iter().filter(|&&len| len != 1).at_most_one().ok()?.unwrap_or(&1))
}

pub(super) fn subset_without_ids(rows: usize, in_reference: usize) -> ReadError {
    file_error!(
        "it holds {rows} samples and the reference {in_reference}; \
         a subset needs a dataset `{IDS}` of their ids"
    )
}

/// The names that `{sample}` takes in a dataset's path, in numeric order.
pub(super) fn groups(store: &dyn Store, template: &str) -> ReadResult<Vec<String>> {
    let (before, after) = template.split_once(Layout::SAMPLE).unwrap_or_default();
    let (parent, prefix) = before.rsplit_once('/').unwrap_or(("", before));
    let suffix = after.split('/').next().unwrap_or_default();
    let (members, mut names) = (store.list(parent)?, vec![]);
    for name in members.iter().filter_map(|name| name.strip_prefix(prefix)?.strip_suffix(suffix)) {
        // A numbered group without its dataset is still a sample: skipping it would shift the rest.
        if name.parse::<u64>().is_ok() || store.has(&template.replace(Layout::SAMPLE, name))? {
            names.push((sample_id(name), name.to_owned()));
        }
    }
    names.sort_by(|a, b| natord::compare(&a.0, &b.0));
    if let Some([a, b]) = names.array_windows().find(|[a, b]| a.0 == b.0) {
        bail!("the groups `{}` and `{}` have the same id", a.1, b.1);
    }
    if names.is_empty() {
        let members = listing(members.iter().take(8).map(|name| format!("`{name}`")));
        let error = file_error!("no group matches `{template}`; the file holds {members}");
        return Err(error.with(Remedy::Layout));
    }
    Ok(names.into_iter().map(|(_, name)| name).collect())
}

/// The text of a label that the store at `path` has for all its samples.
pub(super) fn label(store: &dyn Store, path: &Path, label: &FileLabel) -> ReadResult<String> {
    match label {
        FileLabel::Attribute(name) => {
            let only = store.attribute(name)?.into_iter().exactly_one();
            only.map_err(|_| file_error!("the attribute `{name}` is not one number or text"))
        }
        FileLabel::Name(pattern) => part_of_name(path, pattern),
        FileLabel::Column(_) | FileLabel::List(_) => {
            Err(file_error!("{label} is no label of a file"))
        }
    }
}

/// What `{}` matches in the file's name, where `*` matches anything.
fn part_of_name(path: &Path, pattern: &str) -> ReadResult<String> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let Some((before, after)) = pattern.split_once("{}") else {
        bail!("the pattern needs `{{}}` where the value stands");
    };
    let wild = |part: &str| part.split('*').map(regex_lite::escape).join(".*?");
    let regex = regex_lite::Regex::new(&format!("^{}(.+?){}$", wild(before), wild(after)));
    let found = regex.map_err(ReadError::of_file)?.captures(&name).map(|found| found[1].to_owned());
    found.ok_or_else(|| file_error!("its name does not match \"{pattern}\""))
}
