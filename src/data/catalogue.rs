//! Which samples a reference holds, in its order, and where each lies.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use common::diagnostic::{Diagnostic, sentence};
use lang::contract::{FileLabel, Layout, Schema, Slot, Windows};
use store::{Container, Fault, Format};

use super::locate::{Contents, IDS, MOST_SAMPLES, find_slot, label, subset_without_ids};
use super::shape::{Fit, Kind};
use super::{FileSet, SampleList};

/// Which samples of a reference are not independent.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Grouping {
    /// The windows of one trajectory.
    #[default]
    Trajectory,
    File,
    /// The trajectories at the same place in each file, which may share an initial condition.
    Index,
    Label(FileLabel),
}

#[derive(Clone, Copy, Hash)]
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
    /// A dataset `sample` in the reference that differs from its ids, which are row numbers.
    pub(super) unused_ids: Option<Vec<String>>,
    /// Two of its files that come in one order by number, and in the other by spelling.
    pub(super) disorder: Option<(String, String)>,
    /// The file that it stands in for, if it has none of its own.
    absent: Option<PathBuf>,
    positions: HashMap<String, usize>,
    windowed: bool,
    lists_ids: bool,
}

impl Catalogue {
    pub fn new(set: &FileSet, schema: &Schema, grouping: &Grouping) -> Result<Self, Diagnostic> {
        let answers = stored_layouts(schema, false);
        // Where the answer is a label of the whole file, the inputs tell which samples it has.
        let layouts = if answers.is_empty() { stored_layouts(schema, true) } else { answers };
        let listing =
            Listing { schema, layouts, grouping, kind: Kind::Reference, by_listed_ids: false };
        listing.catalogue(set).map_err(|(path, fault)| bad_reference(path, &fault))
    }

    /// Input files hold the input fields, or else the given frames of the predicted ones. Like an
    /// artifact, one may list its ids; if not, it has the reference's samples.
    pub fn of_inputs(
        set: &FileSet,
        schema: &Schema,
        reference: &Catalogue,
    ) -> Result<Self, Diagnostic> {
        let inputs = stored_layouts(schema, true);
        let layouts = if inputs.is_empty() { stored_layouts(schema, false) } else { inputs };
        let by_listed_ids = reference.unused_ids.is_none();
        let listing = Listing {
            schema,
            layouts,
            grouping: &Grouping::Trajectory,
            kind: Kind::Inputs,
            by_listed_ids,
        };
        let own = listing.catalogue(set).map_err(|(path, fault)| bad_inputs(path, &fault))?;
        let by_row = own.files.iter().all(|file| file.groups.is_empty()) && !own.lists_ids;
        let fault = if own.unused_ids.is_some() && own.unused_ids != reference.unused_ids {
            format!("its dataset `{IDS}` differs from the reference's")
        } else if by_row && own.ids.len() != reference.ids.len() {
            subset_without_ids(own.ids.len(), reference.ids.len())
        } else if by_row && own.ids != reference.ids {
            format!(
                "its rows are not numbered as the reference's samples are, so it needs \
                 a dataset `{IDS}` of their ids"
            )
        } else {
            return Ok(own);
        };
        Err(bad_inputs(own.path_of(0), &fault))
    }

    /// One that artifacts and inputs can be paired with, but that cannot be read.
    pub fn standing_in(roster: SampleList, path: &Path, schema: &Schema) -> Self {
        let SampleList { ids, groups, unused_ids, disorder } = roster;
        Self {
            positions: ids.iter().cloned().zip(0..).collect(),
            windowed: schema.windows.is_some(),
            absent: Some(path.to_owned()),
            ids,
            groups,
            unused_ids,
            disorder,
            ..Self::default()
        }
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.positions.get(id).copied()
    }

    /// Where it has a sample of the reference. Mostly that is the same place, and needs no search.
    pub fn position_of(&self, reference: &Catalogue, sample: usize) -> Option<usize> {
        let id = &reference.ids[sample];
        if self.ids.get(sample) == Some(id) { Some(sample) } else { self.position(id) }
    }

    /// The sample with this id, or else the windows of the trajectory with it.
    pub fn positions(&self, id: &str) -> std::ops::Range<usize> {
        if let Some(position) = self.position(id) {
            return position..position + 1;
        }
        let is_window = |other: &&String| {
            other.rsplit_once('/').is_some_and(|(trajectory, _)| trajectory == id)
        };
        match self.position(&format!("{id}/0")) {
            Some(first) if self.windowed => {
                first..first + self.ids[first..].iter().take_while(is_window).count()
            }
            _ => 0..0,
        }
    }

    /// Whether it has a dataset `sample` that differs from its ids, which are row numbers.
    pub fn has_other_ids(&self) -> bool {
        self.unused_ids.is_some()
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|contents| contents.path.as_path())
    }

    pub fn path_of(&self, sample: usize) -> &Path {
        self.absent.as_deref().unwrap_or_else(|| &self.files[self.addresses[sample].file].path)
    }
}

/// How to find the samples of some files.
struct Listing<'a> {
    schema: &'a Schema,
    layouts: Vec<&'a Layout>,
    grouping: &'a Grouping,
    kind: Kind,
    /// Whether a dataset `sample` gives the ids. In a reference, only a CSV's column does.
    by_listed_ids: bool,
}

impl Listing<'_> {
    fn catalogue<'s>(&self, set: &'s FileSet) -> Result<Catalogue, (&'s Path, Fault)> {
        let mut catalogue =
            Catalogue { windowed: self.schema.windows.is_some(), ..Catalogue::default() };
        for (path, name) in &set.files {
            self.add_file(&mut catalogue, path, name.as_deref())
                .map_err(|fault| (path.as_path(), fault))?;
        }
        catalogue.positions = catalogue.ids.iter().cloned().zip(0..).collect();
        let ids = &catalogue.ids;
        if catalogue.positions.len() < ids.len()
            && let Some(at) = (0..ids.len()).find(|&at| catalogue.positions[&ids[at]] != at)
        {
            let path = &set.files[catalogue.addresses[at].file].0;
            return Err((path, format!("it lists the sample {} twice", ids[at])));
        }
        let disorder = set.files.array_windows().find(|[a, b]| a.0.as_os_str() > b.0.as_os_str());
        catalogue.disorder = disorder.and_then(|[a, b]| a.1.clone().zip(b.1.clone()));
        Ok(catalogue)
    }

    /// `name` is the file's part of its samples' ids.
    fn add_file(
        &self,
        catalogue: &mut Catalogue,
        path: &Path,
        name: Option<&str>,
    ) -> Result<(), Fault> {
        common::interrupt::checkpoint();
        let file = Contents::single(path, &self.layouts).open()?;
        let file = file.as_ref();
        let contents = Contents::of(file, path, &self.layouts, self.schema, self.kind)?;
        let mut listed = None;
        if self.by_listed_ids || self.kind == Kind::Reference && file.format() == Format::Csv {
            listed = contents.listed_ids(file)?;
            catalogue.lists_ids |= listed.is_some();
        } else if name.is_none() {
            let differs =
                |ids: &Vec<String>| (0..ids.len()).any(|row| ids[row] != contents.id(row));
            catalogue.unused_ids = contents.listed_ids(file).unwrap_or_default().filter(differs);
        }
        let alone = self.layouts.iter().all(|layout| **layout != layout.stacked());
        let file_group = match self.grouping {
            Grouping::Label(source) => Some(label(file, path, source)?),
            Grouping::File => Some(name.unwrap_or("file").to_owned()),
            _ => None,
        };
        for row in 0..contents.rows {
            let trajectory = match (&listed, name) {
                (Some(ids), _) => ids[row].clone(),
                (None, Some(name)) if alone => name.to_owned(),
                (None, Some(name)) => format!("{name}/{}", contents.id(row)),
                (None, None) => contents.id(row),
            };
            let starts = match self.schema.windows {
                Some(windows) => Some(window_starts(file, &contents, row, windows, self)?),
                None => None,
            };
            for (window, &frame) in starts.as_deref().unwrap_or(&[0]).iter().enumerate() {
                catalogue.addresses.push(Address { file: catalogue.files.len(), row, frame });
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
            if catalogue.ids.len() > MOST_SAMPLES {
                return Err(format!("it brings the samples to over {MOST_SAMPLES}, the limit"));
            }
        }
        catalogue.files.push(contents);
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
    file: &dyn Container,
    contents: &Contents,
    row: usize,
    windows: Windows,
    listing: &Listing,
) -> Result<Vec<usize>, Fault> {
    let schema = listing.schema;
    let time = schema.time().expect("windows need a time axis");
    let layouts =
        [listing.layouts.clone(), stored_layouts(schema, false), stored_layouts(schema, true)];
    let (layout, dimension) = find_slot(&layouts.concat(), Slot::Axis(time))
        .ok_or("no field varies over time, so there is nothing to cut into windows")?;
    let dataset = file.dataset(&contents.dataset_path(&layout.dataset, row))?;
    let fit = Fit { schema, kind: listing.kind, layout, is_predicted: true };
    let spare = fit.spare_dimensions(&dataset.shape).unwrap_or_default();
    let frames = dataset.without(spare).shape.get(dimension).copied().unwrap_or(0);
    let length = schema.axes[time].stored_len;
    let room = frames
        .checked_sub(windows.first.saturating_add(length))
        .map_or(0, |spare| spare / windows.every + 1);
    let count = windows.count.unwrap_or(room.max(1));
    if count > room.min(MOST_SAMPLES) {
        return Err(format!(
            "its {frames} frames hold {room} windows of {length} frames, not {count}"
        ));
    }
    Ok((0..count).map(|window| windows.first + window * windows.every).collect())
}

pub(crate) fn bad_reference(path: &Path, fault: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error("bad-reference", format!("the reference {} cannot be used", path.display()))
        .note(sentence(fault))
}

pub(crate) fn bad_inputs(path: &Path, fault: impl std::fmt::Display) -> Diagnostic {
    let title = format!("the inputs in {} cannot be used", path.display());
    Diagnostic::error("bad-reference", title).note(sentence(fault))
}
