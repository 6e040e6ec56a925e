//! Walks a file, and takes numbered groups such as `0000` to `9999` as one.

use std::path::{Path, PathBuf};

use common::diagnostic::Diagnostic;
use itertools::Itertools;
use lang::contract::Layout;
use store::{Container, Dataset, Fault};

use super::unreadable;
use crate::data::FileSet;

/// What an .npy file's array is called here. Any name would do in a layout.
const LONE: &str = "u";

/// Links can make a file's groups endless.
const MOST_DEPTH: usize = 12;
const MOST_VISITS: usize = 500;

/// Fewer names like `u1` and `u2` are more likely fields than samples.
const SHORTEST_SERIES: usize = 5;

pub(super) struct Survey {
    pub path: PathBuf,
    pub file: Box<dyn Container>,
    /// How many files there are, if the path was a folder's or a glob.
    pub files: Option<usize>,
    pub entries: Vec<Entry>,
    pub series: Vec<Series>,
    visits: usize,
}

pub(super) struct Entry {
    /// With `{sample}` for the number of a series, and `*` for that of a series within it.
    pub template: String,
    /// Of the series' first member.
    pub path: String,
    pub shape: Vec<usize>,
    pub dataset: Result<Dataset, Fault>,
}

/// Members of a group whose names differ in a number alone.
pub(super) struct Series {
    pub template: String,
    /// In the order of their numbers.
    pub names: Vec<String>,
}

impl Survey {
    pub fn of(path: &Path) -> Result<Self, Diagnostic> {
        let mut set = match path.to_str() {
            Some(pattern) => FileSet::find(Path::new(""), pattern, &[])?.files,
            None => vec![(path.to_owned(), None)],
        };
        let files = set[0].1.is_some().then_some(set.len());
        let (path, _) = set.swap_remove(0);
        let file = store::open(&path, LONE).map_err(|fault| unreadable(&path, &fault))?;
        let members = file.members("").map_err(|fault| unreadable(&path, &fault))?;
        let mut survey = Self { path, file, files, entries: vec![], series: vec![], visits: 0 };
        survey.walk("", "", members);
        Ok(survey)
    }

    /// Whether the file has more than was looked at.
    pub fn is_partial(&self) -> bool {
        self.visits > MOST_VISITS
    }

    pub fn entry(&self, path: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.path == path)
    }

    /// Both paths are the group's: empty, or with a `/` at the end.
    fn walk(&mut self, path: &str, template: &str, members: Vec<String>) {
        let number = if template.contains(Layout::SAMPLE) { "*" } else { Layout::SAMPLE };
        let alike = members.into_iter().into_group_map_by(|name| without_number(name, number));
        for (pattern, mut names) in alike.into_iter().sorted() {
            names.sort_by(|a, b| natord::compare(a, b));
            if names.len() >= if pattern == number { 2 } else { SHORTEST_SERIES } {
                let (first, template) =
                    (format!("{path}{}", names[0]), format!("{template}{pattern}"));
                self.series.push(Series { template: template.clone(), names });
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
        let shape = self.file.shape(&path);
        if shape.is_none()
            && let Ok(members) = self.file.members(&path)
        {
            return self.walk(&format!("{path}/"), &format!("{template}/"), members);
        }
        let dataset = self.file.dataset(&path);
        // netCDF keeps a dataset for each dimension, even where it has no coordinates.
        if !dataset.as_ref().is_err_and(|fault| fault.contains("only a dimension")) {
            self.entries.push(Entry { template, path, shape: shape.unwrap_or_default(), dataset });
        }
    }
}

impl Entry {
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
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
