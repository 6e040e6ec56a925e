//! Drafts the schema of a file of The Well, whose groups and attributes say what everything is.

use itertools::Itertools;
use lang::contract::{MOST_AXES, Metric};

use super::coordinates::{Coordinates, MOST_POINTS, unknown_grid};
use super::draft::{Draft, FieldRole, Place, is_plain_text};
use super::overview::{DatasetEntry, Overview};
use super::{seam, sphere};

/// The groups of fields, each with how many directions its fields have.
const GROUPS: [(&str, usize); 3] = [("t0_fields", 0), ("t1_fields", 1), ("t2_fields", 2)];

/// The Well's baselines are given this many frames.
const GIVEN: usize = 4;

/// The values of the attribute `grid_type` for a grid on or in a sphere.
const SPHERICAL: [&str; 2] = ["spherical", "equiangular"];

struct Well<'a> {
    overview: &'a Overview,
    draft: Draft,
    /// The space axes: each one's name in the draft, and its length.
    space: Vec<(String, usize)>,
    /// The time axis's name and length, once a field has it.
    time: Option<(String, usize)>,
}

/// Nothing if the file is not one of The Well's.
pub(super) fn draft(overview: &Overview) -> Option<Draft> {
    let store = &overview.store;
    let fields =
        GROUPS.map(|(group, order)| members(overview, group).map(move |entry| (entry, order)));
    let fields = fields.into_iter().flatten().collect_vec();
    let in_space = |all: Vec<String>| all.into_iter().filter(|name| name != "time").collect();
    let listed = |_| store.list("dimensions").map(in_space);
    let names = store.attribute("dimensions/spatial_dims").or_else(listed).ok()?;
    if fields.is_empty() || !(1..MOST_AXES).contains(&names.len()) {
        return None;
    }
    let name = store.attribute("dataset_name").map_or(overview.name(), |name| name.concat());
    let draft = Draft::new(&name, Metric::Vrmse);
    let mut well = Well { overview, draft, space: vec![], time: None };
    if let Some(&(entry, _)) =
        fields.iter().find(|(entry, order)| well.varies(entry, names.len() + order)[1])
    {
        let by_sample = well.flag(entry, "sample_varying").unwrap_or(true);
        well.add_time(*entry.shape.get(usize::from(by_sample))?)?;
    }
    for (at, name) in names.iter().enumerate() {
        // Only a field with every axis shows by its shape where this one lies.
        let dimension = |entry: &DatasetEntry, order: usize| {
            let outer =
                well.varies(entry, names.len() + order).into_iter().filter(|&is| is).count();
            (entry.shape.len() == outer + names.len() + order).then_some(outer + at)
        };
        let along =
            fields.iter().filter_map(|&(entry, order)| Some((entry, dimension(entry, order)?)));
        let along = along.collect_vec();
        well.add_space(name, &along)?;
    }
    for (entry, order) in fields {
        if well.add_field(entry, order).is_none() {
            well.draft.leave_out(entry, "whose shape is not what its attributes say");
        }
    }
    members(overview, "scalars").for_each(|entry| well.add_scalar(entry));
    Some(well.draft)
}

/// A group's datasets, in the order of its `field_names`.
fn members<'a>(overview: &'a Overview, group: &'a str) -> impl Iterator<Item = &'a DatasetEntry> {
    let order = overview.store.attribute(&format!("{group}/field_names")).unwrap_or_default();
    let inside = |entry: &&DatasetEntry| entry.template == format!("{group}/{}", entry.name());
    let entries = overview.entries.iter().filter(inside).filter(|entry| entry.dataset.is_ok());
    entries.sorted_by_key(|entry| order.iter().position(|name| name == entry.name()))
}

impl<'a> Well<'a> {
    fn flags(&self, entry: &DatasetEntry, name: &str) -> Option<Vec<bool>> {
        let flags = self.overview.store.attribute(&format!("{}/{name}", entry.path)).ok()?;
        Some(flags.iter().map(|flag| flag == "true" || flag == "1").collect())
    }

    fn flag(&self, entry: &DatasetEntry, name: &str) -> Option<bool> {
        self.flags(entry, name)?.pop()
    }

    /// Whether an entry varies by sample, and in time. Without attributes, that shows in the
    /// dimensions before the `inner` ones.
    fn varies(&self, entry: &DatasetEntry, inner: usize) -> [bool; 2] {
        let outer = entry.shape.len().saturating_sub(inner);
        [
            self.flag(entry, "sample_varying").unwrap_or(outer >= 1),
            self.flag(entry, "time_varying").unwrap_or(outer >= 2),
        ]
    }

    fn coordinates(&self, name: &str) -> Option<Coordinates<'a>> {
        Coordinates::of(&*self.overview.store, self.overview.entry(&format!("dimensions/{name}"))?)
    }

    fn add_time(&mut self, len: usize) -> Option<()> {
        (1..=MOST_POINTS).contains(&len).then_some(())?;
        let recorded =
            self.coordinates("time").filter(|times| times.ascend() && times.points.len() == len);
        let grid = recorded.and_then(|times| times.grid(len, true, "")).map(|grid| grid.text);
        let mut comments = vec![];
        if grid.is_none() {
            comments.push("A guess: the file has no usable times, so these count frames.".into());
        }
        let mut grid = grid.unwrap_or_else(|| unknown_grid(len, true));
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

    /// `fields` are those on this axis, each with the dimension that it is.
    fn add_space(&mut self, called: &str, fields: &[(&DatasetEntry, usize)]) -> Option<()> {
        let recorded = self.coordinates(called)?;
        let (len, name) = (recorded.points.len(), self.draft.name(called));
        let kind = self.overview.store.attribute("grid_type").unwrap_or_default().concat();
        let is_spherical = SPHERICAL.contains(&kind.to_lowercase().as_str());
        let is_periodic = self.is_periodic(called)
            || is_spherical && called == "phi" && sphere::spans_circle(&recorded.points);
        let grid = recorded.grid(len, false, if is_periodic { " periodic" } else { "" })?;
        let mut comments = vec![];
        if is_periodic && grid.is_even {
            comments.extend(self.drop_repeated_end(&name, &recorded, fields));
        } else if is_periodic {
            comments.push("It is periodic, but `points` cannot be: nothing crosses its ends.");
        }
        if is_spherical && called != "phi" {
            comments.extend(self.weigh(called, &name, &recorded));
        }
        let comments = comments.into_iter().map(str::to_owned).collect_vec();
        self.draft.axis(format!("axis {name} = {}", grid.text), &comments);
        self.space.push((name, len));
        Some(())
    }

    /// Masks a periodic axis's last point if it repeats the first. Gives a comment for the axis.
    fn drop_repeated_end(
        &mut self,
        name: &str,
        axis: &Coordinates,
        fields: &[(&DatasetEntry, usize)],
    ) -> Option<&'static str> {
        let fields = fields
            .iter()
            .filter(|(entry, at)| entry.size() > 0 && entry.shape[*at] == axis.points.len());
        let distances =
            fields.filter_map(|(entry, at)| seam::distances(entry.dataset.as_ref().ok()?, *at));
        match seam::is_repeated(&distances.collect_vec()) {
            Some(true) => {
                self.draft.dropped.push(axis.at_last_point(name));
                Some(
                    "A guess, from the values: its last point repeats its first, so the mask drops it.",
                )
            }
            Some(false) => None,
            None => Some("A guess: its last point does not repeat its first. If it does, mask it."),
        }
    }

    /// Weighs cells by their size along a spherical axis. Gives a comment for the axis.
    fn weigh(&mut self, called: &str, name: &str, axis: &Coordinates) -> Option<&'static str> {
        let is_plain = called == "r" || axis.unit().is_none();
        let Some((factor, meaning)) =
            sphere::size_factor(called, name, &axis.points).filter(|_| is_plain)
        else {
            return Some(
                "The grid is spherical, but this axis is not understood. Give it a `weight`.",
            );
        };
        self.draft.weight.push((factor, format!("{name} is {meaning}")));
        None
    }

    fn is_periodic(&self, axis: &str) -> bool {
        let store = &self.overview.store;
        store.list("boundary_conditions").unwrap_or_default().iter().any(|boundary| {
            let path = |name: &str| format!("boundary_conditions/{boundary}/{name}");
            let has = |name, value: &str| {
                let values = store.attribute(&path(name)).unwrap_or_default();
                values.iter().any(|found| found.eq_ignore_ascii_case(value))
            };
            has("bc_type", "periodic") && has("associated_dims", axis)
        })
    }

    /// The leading dimensions, and what a field with them is.
    fn outer(&self, entry: &DatasetEntry, inner: usize) -> Option<(Vec<Place>, FieldRole)> {
        let [by_sample, in_time] = self.varies(entry, inner);
        let mut places = Vec::from_iter(by_sample.then_some(Place::Sample));
        if in_time {
            let (name, len) = self.time.as_ref()?;
            (entry.shape.get(places.len()) == Some(len)).then_some(())?;
            places.push(Place::Axis(name.clone()));
        }
        let role = match (by_sample, in_time) {
            (true, true) => FieldRole::Field,
            (true, false) => FieldRole::Input,
            (false, _) => FieldRole::Map,
        };
        Some((places, role))
    }

    fn add_field(&mut self, entry: &DatasetEntry, order: usize) -> Option<()> {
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
        if order == 1 && role != FieldRole::Map {
            places.push(Place::Component(directions));
            self.draft.field(role, entry.name(), entry, &places);
            return Some(());
        }
        let all = (0..order).map(|_| 0..directions.len()).multi_cartesian_product();
        for (flat, indices) in all.enumerate() {
            let suffix = indices.iter().map(|&index| &directions[index]).join("");
            let indices = if is_flat { vec![flat] } else { indices };
            let places = places.iter().cloned().chain(indices.into_iter().map(Place::Index));
            let name = format!("{}_{suffix}", entry.name());
            self.draft.field(role, &name, entry, &places.collect_vec());
        }
        Some(())
    }

    /// The Well scores no scalar. One that a whole file shares is among its attributes too.
    fn add_scalar(&mut self, entry: &DatasetEntry) {
        let name = entry.name();
        let is_label = self.overview.store.attribute(name).is_ok_and(|values| values.len() == 1);
        match self.outer(entry, 0) {
            Some((places, role)) if role != FieldRole::Map && places.len() == entry.shape.len() => {
                self.draft.field(FieldRole::Input, name, entry, &places);
            }
            _ if entry.size() == 1 && is_label && is_plain_text(name) => self.draft.label(name),
            _ => self.draft.leave_out(entry, "which all samples share"),
        }
    }
}
