//! Walks a file, and takes numbered groups such as `0000` to `9999` as one.

use std::path::{Path, PathBuf};

use common::diagnostic::{Diagnostic, printable, sentence};
use common::{ReadError, ReadResult};
use itertools::Itertools;
use lang::contract::Layout;
use store::{Dataset, Location, Store, StoreFormat};

use crate::data::FileSet;

/// What an .npy file's array is called here. Any name would do in a layout.
const ARRAY_NAME: &str = "u";

/// Links can make a file's groups endless.
const MOST_DEPTH: usize = 12;
const MOST_VISITS: usize = 500;

/// Fewer names like `u1` and `u2` are more likely fields than samples.
const SHORTEST_SERIES: usize = 5;

/// How many members of a series are compared in size.
const MOST_COMPARED: usize = 200;

pub(super) struct Overview {
    pub path: PathBuf,
    pub store: Box<dyn Store>,
    /// How many files there are, if the path was a folder's or a glob.
    pub files: Option<usize>,
    pub entries: Vec<DatasetEntry>,
    pub series: Vec<NumberedSeries>,
    visits: usize,
}

pub(super) struct DatasetEntry {
    /// The path, with `{sample}` for the number of a series and `*` for a series within it.
    pub template: String,
    /// The path of the series' first member.
    pub path: String,
    pub shape: Vec<usize>,
    pub dataset: ReadResult<Dataset>,
}

/// Members of a group whose names differ in a number alone.
pub(super) struct NumberedSeries {
    pub template: String,
    /// The members' names, in the order of their numbers.
    pub names: Vec<String>,
}

impl Overview {
    /// The file's name, or the folder's if each sample has a file.
    pub fn name(&self) -> String {
        let whole = self.path.parent().filter(|_| self.files.is_some()).unwrap_or(&self.path);
        whole.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn of(path: &Path) -> Result<Self, Diagnostic> {
        let mut set = match path.to_str() {
            Some(pattern) => FileSet::find(Path::new(""), pattern, &[])?.files,
            None => vec![(path.to_owned(), None)],
        };
        let files = set[0].1.is_some().then_some(set.len());
        let (path, _) = set.swap_remove(0);
        let unreadable = |error| Diagnostic::cannot_read(&path, sentence(error));
        let store = Location::new(&path, ARRAY_NAME).open().map_err(unreadable)?;
        let members = store.list("").map_err(unreadable)?;
        let mut overview = Self { path, store, files, entries: vec![], series: vec![], visits: 0 };
        if overview.store.format() != StoreFormat::Vtk {
            overview.walk("", "", members);
            return Ok(overview);
        }
        overview.visit("Points".into(), "Points".into());
        for section in ["PointData", "CellData", "FieldData"] {
            for name in overview.store.list(section).unwrap_or_default() {
                overview.visit(format!("{section}/{name}"), format!("{section}/{name}"));
            }
        }
        Ok(overview)
    }

    /// Whether the file has more than was looked at.
    pub fn is_partial(&self) -> bool {
        self.visits > MOST_VISITS
    }

    pub fn entry(&self, path: &str) -> Option<&DatasetEntry> {
        self.entries.iter().find(|entry| entry.path == path)
    }

    /// A sentence on two members of a series that differ in size, if some of them show that.
    pub fn unequal_groups(&self) -> Option<String> {
        self.series.iter().cartesian_product(&self.entries).find_map(|(series, entry)| {
            entry.template.starts_with(&series.template).then_some(())?;
            let parent = &series.template[..series.template.rfind('/').map_or(0, |at| at + 1)];
            let rest = entry.path.strip_prefix(parent)?.strip_prefix(&series.names[0])?;
            let names = series.names.iter().step_by(series.names.len().div_ceil(MOST_COMPARED));
            names.map(|name| format!("{parent}{name}{rest}")).find_map(|path| {
                let shape = self.store.shape(&path).ok()?.filter(|shape| *shape != entry.shape)?;
                let [first, other] = [&entry.shape, &shape].map(|shape| shape.iter().join(", "));
                Some(format!(
                    "The groups differ in size: `{}` has the shape ({first}), and `{path}` ({other}).",
                    entry.path
                ))
            })
        })
    }

    /// Both paths are the group's: empty, or with a `/` at the end.
    fn walk(&mut self, path: &str, template: &str, members: Vec<String>) {
        let number = if template.contains(Layout::SAMPLE) { "*" } else { Layout::SAMPLE };
        let alike = members.into_iter().into_group_map_by(|name| without_number(name, number));
        for (pattern, mut names) in alike.into_iter().sorted() {
            names.sort_by(|a, b| natord::compare(a, b));
            if names.len() >= if pattern == number { 2 } else { SHORTEST_SERIES } {
                let first = format!("{path}{}", names[0]);
                let template = format!("{template}{pattern}");
                self.series.push(NumberedSeries { template: template.clone(), names });
                self.visit(first, template);
            } else {
                for name in names {
                    self.visit(format!("{path}{name}"), format!("{template}{name}"));
                }
            }
        }
    }

    fn visit(&mut self, path: String, template: String) {
        self.visits += 1;
        if self.is_partial() || path.matches('/').count() > MOST_DEPTH {
            return;
        }
        let shape = self.store.shape(&path).unwrap_or_default();
        if shape.is_none()
            && let Ok(members) = self.store.list(&path)
        {
            return self.walk(&format!("{path}/"), &format!("{template}/"), members);
        }
        let dataset = self.store.dataset(&path);
        // netCDF lists a name for each dimension, even where there is no dataset of coordinates.
        if !dataset.as_ref().is_err_and(ReadError::is_misfit) {
            let shape = shape.unwrap_or_default();
            self.entries.push(DatasetEntry { template, path, shape, dataset });
        }
    }
}

impl DatasetEntry {
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    pub fn dimensions(&self) -> &[String] {
        self.dataset.as_ref().map_or(&[], |dataset| &dataset.dimensions)
    }

    pub fn size(&self) -> usize {
        self.shape.iter().copied().fold(1, usize::saturating_mul)
    }

    pub fn is_grouped(&self) -> bool {
        self.template != self.path
    }
}

/// A name with a placeholder for its last number.
fn without_number(name: &str, placeholder: &str) -> String {
    let Some(last) = name.rfind(|c: char| c.is_ascii_digit()) else { return name.to_owned() };
    let start = name[..last].trim_end_matches(|c: char| c.is_ascii_digit());
    format!("{start}{placeholder}{}", &name[last + 1..])
}

/// Text from a file, made unable to steer the terminal or to end a comment.
pub(super) fn one_line(text: &str) -> String {
    const LONGEST: usize = 200;
    let line = printable(text).replace(['\n', '\t', '\u{2028}', '\u{2029}'], " ");
    match line.char_indices().nth(LONGEST) {
        Some((cut, _)) => format!("{}…", &line[..cut]),
        None => line,
    }
}
