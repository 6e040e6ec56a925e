//! Finds the samples of one file, and the labels that the file carries.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::hdf5::File;
use super::{Fault, sample_id};
use crate::contract::{Label, Layout, Slot};
use crate::diagnostic::listing;

/// Far beyond real use. A header that claims more is refused before anything is allocated.
pub(super) const MOST_SAMPLES: usize = 50_000_000;

/// The dataset in which an artifact or an inputs file may list its samples' ids.
pub(super) const IDS: &str = "sample";

/// One file, and how its samples are told apart.
#[derive(Clone)]
pub(super) struct Contents {
    pub path: PathBuf,
    pub rows: usize,
    /// What stands for `{sample}` in each row's path. Empty unless each sample has a group.
    pub groups: Vec<String>,
}

impl Contents {
    pub fn of(file: &File, path: &Path, layouts: &[&Layout]) -> Result<Self, Fault> {
        let mut contents = Self { path: path.to_owned(), rows: 1, groups: vec![] };
        if let Some(layout) = layouts.iter().find(|layout| layout.is_grouped()) {
            contents.groups = groups(file, layout)?;
            contents.rows = contents.groups.len();
        } else if let Some((layout, dimension)) = find_slot(layouts, Slot::Sample) {
            // Too few dimensions are reported with the rest of the shape.
            contents.rows =
                file.dataset(&layout.dataset)?.shape.get(dimension).copied().unwrap_or(1);
        }
        match contents.rows {
            0 => Err("it holds no sample".to_owned()),
            1..=MOST_SAMPLES => Ok(contents),
            rows => Err(format!("it claims {rows} samples, and the limit is {MOST_SAMPLES}")),
        }
    }

    /// A row's number, or its group's name.
    pub fn id(&self, row: usize) -> String {
        self.groups.get(row).map_or_else(|| row.to_string(), |group| sample_id(group))
    }

    /// The id that the file lists for each row, if it does.
    pub fn listed_ids(&self, file: &File) -> Result<Option<Vec<String>>, Fault> {
        if !self.groups.is_empty() || !file.has(IDS) {
            return Ok(None);
        }
        let ids = file.list(IDS, MOST_SAMPLES)?;
        let (rows, listed) = (self.rows, ids.len());
        if listed != rows {
            return Err(format!("it holds {rows} samples, but `{IDS}` lists {listed} ids"));
        }
        Ok(Some(ids.iter().map(|id| sample_id(id)).collect()))
    }

    pub fn dataset_path(&self, template: &str, row: usize) -> String {
        match self.groups.get(row) {
            Some(group) => template.replace(Layout::SAMPLE, group),
            None => template.to_owned(),
        }
    }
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
fn groups(file: &File, layout: &Layout) -> Result<Vec<String>, Fault> {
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

pub(super) fn label(file: &File, path: &Path, label: &Label) -> Result<String, Fault> {
    match label {
        Label::Attribute(name) => file.attribute(name),
        Label::Name(pattern) => part_of_name(path, pattern),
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
