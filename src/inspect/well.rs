//! Drafts the schema of a file of The Well, whose groups and attributes say what everything is.

use itertools::Itertools;
use lang::contract::{MOST_AXES, Metric};

use super::draft::{Draft, Place, Role, is_plain_text};
use super::grid::{self, Coordinates, MOST_POINTS};
use super::survey::{Entry, Survey};

/// Each with how many directions its fields have: scalars, vectors and tensors.
const GROUPS: [(&str, usize); 3] = [("t0_fields", 0), ("t1_fields", 1), ("t2_fields", 2)];

/// The Well's baselines are given this many frames.
const GIVEN: usize = 4;

struct Well<'a> {
    survey: &'a Survey,
    draft: Draft,
    /// The space axes: each one's name in the draft, and its length.
    space: Vec<(String, usize)>,
    /// The same for time, once a field has it.
    time: Option<(String, usize)>,
}

/// Nothing if the file is not one of The Well's.
pub(super) fn draft(survey: &Survey) -> Option<Draft> {
    let file = &survey.file;
    let fields =
        GROUPS.map(|(group, order)| members(survey, group).map(move |entry| (entry, order)));
    let fields = fields.into_iter().flatten().collect_vec();
    let listed = || {
        file.members("dimensions")
            .map(|all| all.into_iter().filter(|name| name != "time").collect())
    };
    let names: Vec<String> =
        file.attribute("dimensions/spatial_dims").or_else(|_| listed()).ok()?;
    if fields.is_empty() || !(1..MOST_AXES).contains(&names.len()) {
        return None;
    }
    let stem = survey.path.file_stem().unwrap_or_default().to_string_lossy();
    let name = file.attribute("dataset_name").map_or(stem.into_owned(), |name| name.concat());
    let draft = Draft::new(&name, Metric::Vrmse);
    let mut well = Well { survey, draft, space: vec![], time: None };
    if let Some(&(entry, _)) =
        fields.iter().find(|(entry, order)| well.varies(entry, names.len() + order)[1])
    {
        let by_sample = well.flag(entry, "sample_varying").unwrap_or(true);
        well.add_time(*entry.shape.get(usize::from(by_sample))?)?;
    }
    for name in &names {
        well.add_space(name)?;
    }
    for (entry, order) in fields {
        if well.add_field(entry, order).is_none() {
            well.draft.leave_out(entry, "whose shape is not what its attributes say");
        }
    }
    members(survey, "scalars").for_each(|entry| well.add_scalar(entry));
    Some(well.draft)
}

/// A group's datasets, in the order of its `field_names`.
fn members<'a>(survey: &'a Survey, group: &'a str) -> impl Iterator<Item = &'a Entry> {
    let order = survey.file.attribute(&format!("{group}/field_names")).unwrap_or_default();
    let inside = |entry: &&Entry| entry.template == format!("{group}/{}", entry.name());
    let entries = survey.entries.iter().filter(inside).filter(|entry| entry.dataset.is_ok());
    entries.sorted_by_key(|entry| order.iter().position(|name| name == entry.name()))
}

impl Well<'_> {
    fn flags(&self, entry: &Entry, name: &str) -> Option<Vec<bool>> {
        let flags = self.survey.file.attribute(&format!("{}/{name}", entry.path)).ok()?;
        Some(flags.iter().map(|flag| flag == "true" || flag == "1").collect())
    }

    fn flag(&self, entry: &Entry, name: &str) -> Option<bool> {
        self.flags(entry, name)?.pop()
    }

    /// Whether it varies by sample, and in time. Failing attributes, that shows in the dimensions
    /// before the `inner` ones.
    fn varies(&self, entry: &Entry, inner: usize) -> [bool; 2] {
        let outer = entry.shape.len().saturating_sub(inner);
        [
            self.flag(entry, "sample_varying").unwrap_or(outer >= 1),
            self.flag(entry, "time_varying").unwrap_or(outer >= 2),
        ]
    }

    fn coordinates(&self, name: &str) -> Option<Coordinates<'_>> {
        Coordinates::of(self.survey.entry(&format!("dimensions/{name}"))?)
    }

    fn add_time(&mut self, len: usize) -> Option<()> {
        (1..=MOST_POINTS).contains(&len).then_some(())?;
        let recorded =
            self.coordinates("time").filter(|own| own.ascend() && own.points.len() == len);
        let grid = recorded.and_then(|own| own.grid(len, true, "")).map(|grid| grid.text);
        let mut comments = vec![];
        if grid.is_none() {
            comments.push("A guess: the file has no usable times, so these count frames.".into());
        }
        let mut grid = grid.unwrap_or_else(|| grid::unknown(len, true));
        if len > GIVEN {
            comments.push(format!("The Well's baselines are given {GIVEN} frames."));
            grid = match grid.split_once(" stored ") {
                Some((grid, path)) => format!("{grid} given {GIVEN} stored {path}"),
                None => format!("{grid} given {GIVEN}"),
            };
        }
        let name = self.draft.name("t");
        self.draft.axis(format!("time {name} = {grid}"), &comments);
        self.time = Some((name, len));
        Some(())
    }

    fn add_space(&mut self, called: &str) -> Option<()> {
        let words = if self.is_periodic(called) { " periodic" } else { "" };
        let recorded = self.coordinates(called)?;
        let len = recorded.points.len();
        let grid = recorded.grid(len, false, words)?.text;
        let name = self.draft.name(called);
        self.draft.axis(format!("axis {name} = {grid}"), &[]);
        self.space.push((name, len));
        Some(())
    }

    fn is_periodic(&self, axis: &str) -> bool {
        let file = &self.survey.file;
        file.members("boundary_conditions").unwrap_or_default().iter().any(|boundary| {
            let path = |name: &str| format!("boundary_conditions/{boundary}/{name}");
            let has = |name, value: &str| {
                let values = file.attribute(&path(name)).unwrap_or_default();
                values.iter().any(|own| own.eq_ignore_ascii_case(value))
            };
            has("bc_type", "periodic") && has("associated_dims", axis)
        })
    }

    /// The leading dimensions, and what a field with them is.
    fn outer(&self, entry: &Entry, inner: usize) -> Option<(Vec<Place>, Role)> {
        let [by_sample, in_time] = self.varies(entry, inner);
        let mut places = Vec::from_iter(by_sample.then_some(Place::Sample));
        if in_time {
            let (name, len) = self.time.as_ref()?;
            (entry.shape.get(places.len()) == Some(len)).then_some(())?;
            places.push(Place::Axis(name.clone()));
        }
        let role = match (by_sample, in_time) {
            (true, true) => Role::Field,
            (true, false) => Role::Input,
            (false, _) => Role::Map,
        };
        Some((places, role))
    }

    fn add_field(&mut self, entry: &Entry, order: usize) -> Option<()> {
        let directions = self.space.iter().map(|(name, _)| name.clone()).collect_vec();
        let (mut places, role) = self.outer(entry, directions.len() + order)?;
        let varying = self.flags(entry, "dim_varying").unwrap_or_default();
        for (at, (name, len)) in self.space.iter().enumerate() {
            // Along an axis where a field is constant, it has one point or no dimension at all.
            match entry.shape.get(places.len()) {
                Some(1) => places.push(Place::Index(0)),
                _ if varying.get(at) == Some(&false) => {}
                found if found == Some(len) => places.push(Place::Axis(name.clone())),
                _ => return None,
            }
        }
        let rest = entry.shape.get(places.len()..)?;
        let is_flat = order == 2 && rest == [directions.len().pow(2)];
        (is_flat || rest == vec![directions.len(); order]).then_some(())?;
        if order == 1 && role != Role::Map {
            places.push(Place::Component(directions));
            self.draft.field(role, entry.name(), entry, &places);
            return Some(());
        }
        let all = (0..order).map(|_| 0..directions.len()).multi_cartesian_product();
        for (flat, indices) in all.enumerate() {
            let suffix = indices.iter().map(|&index| &directions[index]).join("");
            let indices = if is_flat { vec![flat] } else { indices };
            let places = places.iter().cloned().chain(indices.into_iter().map(Place::Index));
            self.draft.field(
                role,
                &format!("{}_{suffix}", entry.name()),
                entry,
                &places.collect_vec(),
            );
        }
        Some(())
    }

    /// The Well scores none of these. One that a whole file shares is among its attributes too.
    fn add_scalar(&mut self, entry: &Entry) {
        let name = entry.name();
        let is_label = self.survey.file.attribute(name).is_ok_and(|values| values.len() == 1);
        match self.outer(entry, 0) {
            Some((places, role)) if role != Role::Map && places.len() == entry.shape.len() => {
                self.draft.field(Role::Input, name, entry, &places);
            }
            _ if entry.size() == 1 && is_label && is_plain_text(name) => self.draft.label(name),
            _ => self.draft.leave_out(entry, "which all samples share"),
        }
    }
}
