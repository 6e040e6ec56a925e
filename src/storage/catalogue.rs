//! Which samples a reference holds, in its order, and where each lies.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::Fault;
use super::hdf5::File;
use super::locate::{Contents, MOST_SAMPLES, label};
use crate::contract::{Label, Layout, Schema, Slot, Windows};
use crate::diagnostic::{Diagnostic, sentence};

/// An id in its one spelling: `7`, `0007` and pandas' `7.0` are the same.
pub(crate) fn sample_id(text: &str) -> String {
    fn plain(part: &str) -> &str {
        let digits = part
            .split_once('.')
            .filter(|(_, zeros)| zeros.bytes().all(|b| b == b'0'))
            .map_or(part, |(whole, _)| whole);
        match digits.trim_start_matches('0') {
            _ if digits.is_empty() || !digits.bytes().all(|b| b.is_ascii_digit()) => part,
            "" => "0",
            number => number,
        }
    }
    text.trim().split('/').map(plain).join("/")
}

/// A file, or the files that a pattern matches.
pub(crate) struct FileSet {
    /// Each path with its name in sample ids. A lone file has none.
    pub files: Vec<(PathBuf, Option<String>)>,
}

impl FileSet {
    pub fn find(folder: &Path, pattern: &str, exclude: &[String]) -> Result<Self, Diagnostic> {
        let whole = folder.join(pattern);
        let Some(wild) = pattern.find(['*', '?', '[']).filter(|_| !whole.exists()) else {
            return Ok(Self { files: vec![(whole, None)] });
        };
        let (fixed, rest) =
            pattern.split_at(pattern[..wild].rfind('/').map_or(0, |slash| slash + 1));
        let root = folder.join(fixed);
        let unreadable = |cause: &dyn std::fmt::Display| Diagnostic::cannot_read(&whole, cause);
        let escaped = Path::new(&glob::Pattern::escape(&root.to_string_lossy())).join(rest);
        let exclude: Vec<_> = exclude
            .iter()
            .map(|name| glob::Pattern::new(name))
            .try_collect()
            .map_err(|error| unreadable(&error))?;
        let mut files = vec![];
        for path in glob::glob(&escaped.to_string_lossy()).map_err(|error| unreadable(&error))? {
            let path = path.map_err(|error| unreadable(&error))?;
            let depth = path
                .components()
                .count()
                .saturating_sub(root.components().filter(|part| part.as_os_str() != ".").count());
            let relative: PathBuf = path.components().tail(depth.max(1)).collect();
            if !exclude.iter().any(|pattern| pattern.matches_path(&relative)) {
                let name = sample_id(
                    &relative
                        .with_extension("")
                        .iter()
                        .map(|part| part.to_string_lossy())
                        .join("/"),
                );
                files.push((path, Some(name)));
            }
        }
        files.sort_by(|a, b| {
            natord::compare(a.1.as_deref().unwrap_or_default(), b.1.as_deref().unwrap_or_default())
        });
        match files.array_windows().find(|[a, b]| a.1 == b.1) {
            Some([a, b]) => Err(unreadable(&format!(
                "{} and {} would give their samples the same ids.",
                a.0.display(),
                b.0.display()
            ))),
            None if files.is_empty() => Err(unreadable(&"No file matches this pattern.")),
            None => Ok(Self { files }),
        }
    }
}

/// Which samples of a reference are not independent.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Grouping {
    /// The windows of one trajectory.
    #[default]
    Trajectory,
    File,
    /// The trajectories at the same place in each file, which may share an initial condition.
    Index,
    Label(Label),
}

#[derive(Clone, Copy)]
pub(super) struct Address {
    pub file: usize,
    pub row: usize,
    /// Where the sample's window starts.
    pub frame: usize,
}

#[derive(Default)]
pub(crate) struct Catalogue {
    pub ids: Vec<String>,
    /// Each sample's group. Empty if each is its own.
    pub groups: Vec<String>,
    pub(super) files: Vec<Contents>,
    pub(super) addresses: Vec<Address>,
    positions: HashMap<String, usize>,
    windowed: bool,
}

impl Catalogue {
    pub fn new(set: &FileSet, schema: &Schema, grouping: &Grouping) -> Result<Self, Diagnostic> {
        let answers = stored_layouts(schema, false);
        // Where the answer is a label of the whole file, the inputs tell which samples it has.
        let layouts = if answers.is_empty() { stored_layouts(schema, true) } else { answers };
        Self::list(set, schema, &layouts, grouping)
    }

    /// Input files hold the input fields, or else the given frames of the predicted ones.
    pub fn of_inputs(set: &FileSet, schema: &Schema) -> Result<Self, Diagnostic> {
        let inputs = stored_layouts(schema, true);
        let layouts = if inputs.is_empty() { stored_layouts(schema, false) } else { inputs };
        Self::list(set, schema, &layouts, &Grouping::Trajectory)
    }

    fn list(
        set: &FileSet,
        schema: &Schema,
        layouts: &[&Layout],
        grouping: &Grouping,
    ) -> Result<Self, Diagnostic> {
        let mut catalogue = Self { windowed: schema.windows.is_some(), ..Self::default() };
        for (path, name) in &set.files {
            catalogue
                .add_file(path, name.as_deref(), schema, layouts, grouping)
                .map_err(|fault| bad_reference(path, &fault))?;
        }
        catalogue.positions = catalogue.ids.iter().cloned().zip(0..).collect();
        Ok(catalogue)
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.positions.get(id).copied()
    }

    /// The sample with this id, or else the windows of the trajectory with it.
    pub fn positions(&self, id: &str) -> std::ops::Range<usize> {
        let window = |position: &usize| {
            self.ids[*position].rsplit_once('/').is_some_and(|(trajectory, _)| trajectory == id)
        };
        match self
            .position(id)
            .ok_or_else(|| self.position(&format!("{id}/0")).filter(|_| self.windowed))
        {
            Ok(position) => position..position + 1,
            Err(Some(first)) => first..first + (first..self.ids.len()).take_while(window).count(),
            Err(None) => 0..0,
        }
    }

    pub fn path_of(&self, sample: usize) -> &Path {
        &self.files[self.addresses[sample].file].path
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|file| file.path.as_path())
    }

    fn add_file(
        &mut self,
        path: &Path,
        name: Option<&str>,
        schema: &Schema,
        layouts: &[&Layout],
        grouping: &Grouping,
    ) -> Result<(), Fault> {
        let file = File::open(path)?;
        let contents = Contents::of(&file, path, layouts)?;
        let alone = layouts.iter().all(|layout| **layout != layout.stacked());
        let file_group = match grouping {
            Grouping::Label(source) => Some(label(&file, path, source)?),
            Grouping::File => Some(name.unwrap_or("file").to_owned()),
            _ => None,
        };
        for row in 0..contents.rows {
            let trajectory = match name {
                Some(name) if alone => name.to_owned(),
                Some(name) => format!("{name}/{}", contents.id(row)),
                None => contents.id(row),
            };
            let starts = schema
                .windows
                .map(|windows| window_starts(&file, &contents, row, windows, schema))
                .transpose()?;
            for (window, &frame) in starts.as_deref().unwrap_or(&[0]).iter().enumerate() {
                self.addresses.push(Address { file: self.files.len(), row, frame });
                self.ids.push(if starts.is_some() {
                    format!("{trajectory}/{window}")
                } else {
                    trajectory.clone()
                });
                self.groups.extend(match grouping {
                    Grouping::Trajectory => starts.is_some().then(|| trajectory.clone()),
                    Grouping::Index => Some(contents.id(row)),
                    _ => file_group.clone(),
                });
            }
            if self.ids.len() > MOST_SAMPLES {
                return Err(format!(
                    "it brings the samples to more than {MOST_SAMPLES}, which is the limit"
                ));
            }
        }
        self.files.push(contents);
        Ok(())
    }
}

fn stored_layouts(schema: &Schema, inputs: bool) -> Vec<&Layout> {
    schema
        .fields
        .iter()
        .filter(|field| field.label.is_none() && field.is_input == inputs)
        .map(|field| &field.layout)
        .collect()
}

fn window_starts(
    file: &File,
    contents: &Contents,
    row: usize,
    windows: Windows,
    schema: &Schema,
) -> Result<Vec<usize>, Fault> {
    let time = schema.time().expect("windows need a time axis");
    let stored = schema
        .fields
        .iter()
        .filter(|field| field.label.is_none())
        .sorted_by_key(|field| field.is_input);
    let found = stored.into_iter().find_map(|field| {
        Some((&field.layout, field.layout.slots.iter().position(|&slot| slot == Slot::Axis(time))?))
    });
    let (layout, dimension) =
        found.ok_or("no field varies over time, so there is nothing to cut into windows")?;
    let frames = file
        .dataset(&contents.dataset_path(&layout.dataset, row))?
        .shape
        .get(dimension)
        .copied()
        .unwrap_or(0);
    let length = schema.axes[time].stored_len;
    let room = frames
        .checked_sub(windows.first.saturating_add(length))
        .map_or(0, |spare| spare / windows.every + 1);
    match windows.count.unwrap_or(room.max(1)) {
        count if count <= room.min(MOST_SAMPLES) => {
            Ok((0..count).map(|window| windows.first + window * windows.every).collect())
        }
        count => {
            Err(format!("its {frames} frames hold {room} windows of {length} frames, not {count}"))
        }
    }
}

pub(crate) fn bad_reference(path: &Path, fault: &str) -> Diagnostic {
    Diagnostic::error("bad-reference", format!("the reference {} cannot be used", path.display()))
        .note(sentence(fault))
}
