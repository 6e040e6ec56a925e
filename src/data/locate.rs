//! Finds the samples of one file, and the labels that the file carries.

use std::path::{Path, PathBuf};

use common::diagnostic::listing;
use itertools::Itertools;
use lang::contract::{FileLabel, Layout, Schema, Slot};
use store::{Container, Fault, format, sample_id};

use super::shape::{Fit, Kind};

/// Far beyond real use. A header that claims more is refused before anything is allocated.
pub(super) const MOST_SAMPLES: usize = 50_000_000;

/// The dataset in which an artifact or an inputs file may list its samples' ids.
pub(super) const IDS: &str = "sample";

/// One file, and how its samples are told apart.
#[derive(Clone)]
pub(super) struct Contents {
    pub path: PathBuf,
    /// The dataset that the file stands for, if it is an .npy.
    pub lone: String,
    pub rows: usize,
    /// What stands for `{sample}` in each row's path. Empty unless each sample has a group.
    pub groups: Vec<String>,
    /// The id that the file has by its name, if it is one of an artifact's folder.
    pub named: Option<String>,
}

impl Contents {
    pub fn of(
        file: &dyn Container,
        path: &Path,
        layouts: &[&Layout],
        schema: &Schema,
        kind: Kind,
    ) -> Result<Self, Fault> {
        let mut contents = Self::single(path, layouts);
        if let Some(layout) = layouts.iter().find(|layout| layout.is_grouped()) {
            contents.groups = groups(file, layout)?;
            contents.rows = contents.groups.len();
        } else if let Some((layout, _)) = find_slot(layouts, Slot::Sample) {
            let fit = Fit { schema, kind, layout, is_predicted: true };
            contents.rows = fit.rows(&file.dataset(&layout.dataset)?.shape);
        }
        match contents.rows {
            0 => Err("it holds no sample".to_owned()),
            1..=MOST_SAMPLES => Ok(contents),
            rows => Err(format!("it claims {rows} samples, and the limit is {MOST_SAMPLES}")),
        }
    }

    /// A file that is one sample.
    pub fn single(path: &Path, layouts: &[&Layout]) -> Self {
        let lone = layouts.first().map(|layout| layout.dataset.clone()).unwrap_or_default();
        Self { path: path.to_owned(), lone, rows: 1, groups: vec![], named: None }
    }

    pub fn open(&self) -> Result<Box<dyn Container>, Fault> {
        format::open(&self.path, &self.lone)
    }

    /// A row's number, or its group's name.
    pub fn id(&self, row: usize) -> String {
        self.groups.get(row).map_or_else(|| row.to_string(), |group| sample_id(group))
    }

    /// The id that the file lists for each row, if it does.
    pub fn listed_ids(&self, file: &dyn Container) -> Result<Option<Vec<String>>, Fault> {
        let Some(shape) = file.shape(IDS).filter(|_| self.groups.is_empty()) else {
            return Ok(None);
        };
        let Some(listed) = length_as_list(&shape) else {
            return Err(format!("`{IDS}` must be one-dimensional, with one id for each sample"));
        };
        let rows = self.rows;
        // An array that cannot be read has no shape, and its own fault says more.
        if shape.is_empty() {
            file.list(IDS)?;
        }
        if listed != rows {
            return Err(format!("it holds {rows} samples, but `{IDS}` lists {listed} ids"));
        }
        Ok(Some(file.list(IDS)?.iter().map(|id| sample_id(id)).collect()))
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

/// The first layout that has this slot, and the slot's dimension there.
pub(super) fn find_slot<'a>(layouts: &[&'a Layout], slot: Slot) -> Option<(&'a Layout, usize)> {
    layouts.iter().find_map(|&layout| {
        let dimension = layout.slots.iter().position(|&own| own == slot)?;
        Some((layout, dimension))
    })
}

pub(super) fn subset_without_ids(rows: usize, in_reference: usize) -> Fault {
    format!(
        "it holds {rows} samples and the reference {in_reference}; \
         a subset needs a dataset `{IDS}` of their ids"
    )
}

/// The names that `{sample}` takes, in numeric order.
pub(super) fn groups(file: &dyn Container, layout: &Layout) -> Result<Vec<String>, Fault> {
    let (before, after) = layout.dataset.split_once(Layout::SAMPLE).unwrap_or_default();
    let (parent, prefix) = before.rsplit_once('/').unwrap_or(("", before));
    let suffix = after.split('/').next().unwrap_or_default();
    let members = file.members(parent)?;
    let names =
        members.iter().filter_map(|member| member.strip_prefix(prefix)?.strip_suffix(suffix));
    // A numbered group that lacks its dataset is still a sample: skipping it would shift the rest.
    let is_sample = |name: &&str| {
        name.parse::<u64>().is_ok() || file.has(&layout.dataset.replace(Layout::SAMPLE, name))
    };
    let mut names: Vec<_> =
        names.filter(is_sample).map(|name| (sample_id(name), name.to_owned())).collect();
    names.sort_by(|a, b| natord::compare(&a.0, &b.0));
    if let Some([a, b]) = names.array_windows().find(|[a, b]| a.0 == b.0) {
        return Err(format!("the groups `{}` and `{}` have the same id", a.1, b.1));
    }
    if names.is_empty() {
        let members = listing(members.iter().take(8).map(|name| format!("`{name}`")));
        return Err(format!("no group matches `{}`; the file holds {members}", layout.dataset));
    }
    Ok(names.into_iter().map(|(_, name)| name).collect())
}

pub(super) fn label(file: &dyn Container, path: &Path, label: &FileLabel) -> Result<String, Fault> {
    match label {
        FileLabel::Attribute(name) => {
            let only = file.attribute(name)?.into_iter().exactly_one();
            only.map_err(|_| format!("the attribute `{name}` is not one number or text"))
        }
        FileLabel::Name(pattern) => part_of_name(path, pattern),
    }
}

/// What `{}` matches in the file's name, where `*` matches anything.
fn part_of_name(path: &Path, pattern: &str) -> Result<String, Fault> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let (before, after) =
        pattern.split_once("{}").ok_or("the pattern needs `{}` where the value stands")?;
    let wild = |part: &str| part.split('*').map(regex_lite::escape).join(".*?");
    let regex = format!("^{}(.+?){}$", wild(before), wild(after));
    let regex = regex_lite::Regex::new(&regex).map_err(|error| error.to_string())?;
    match regex.captures(&name) {
        Some(found) => Ok(found[1].to_owned()),
        None => Err(format!("its name does not match \"{pattern}\"")),
    }
}
